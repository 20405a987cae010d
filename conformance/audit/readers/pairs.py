"""Read the lines of a log that name their figures: JSON records, summaries and class-per-line listings."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, takewhile

from segcert.conformance.audit.classes import is_class_name
from segcert.conformance.audit.headings import read_heading
from segcert.conformance.audit.table import Row, Table, row_of

Pair = tuple[str, str]

_NUMBER = r"-?(?:\d{1,20}+\.\d*+|\.\d++)(?:e[-+]?\d+)?|-?\bnan\b"
# A whole number is a value only where it cannot be a class's number, as in "mIoU: 52" or "IoU 52".
_WHOLE = r"(?:(?<=[:=])|(?<=[:=] )|(?<=iou )|(?<=dice )|(?<=acc ))\d+(?= ?%? *(?:$|[,;|\t]|\w+[:=]))"
_VALUE = re.compile(rf"(?<![\w.@])({_NUMBER}|{_WHOLE})(?![\w.:/]\d|\w)( ?%)?", re.I)
_QUOTED = re.compile(rf"""["']([^"']++)["']\s*+[:,]\s*+(?:[\w.]++\()?({_NUMBER}|\d+|null)""", re.I)
_ARRAY = re.compile(
    rf"""([\w ()%-]{{1,40}})["']?[:=]\s*(?:\w+\()?\[([\s"']*+(?:(?>{_NUMBER})[\s,"']*+){{2,}}+)\]""", re.I
)
# HRNet's code and its descendants print the classes as a bare array under their mean.
_BARE_ARRAY = re.compile(r"(\bMean ?Io?U\b.{0,300}+\n) *\[(?=\d\.)", re.I)
_LOOP = re.compile(r"loss\W{1,4}\d", re.I)
_TRAINING = re.compile(r"\W*+train(?:ing)?\W++(?:epoch|iter|step|loss)(?!.*val)", re.I)
_BANNER = re.compile(r".*(?:\*{3}|>{3})")
_SLASHED = re.compile(rf"\b(\w++(?:/\w++){{1,12}}+)[:= ]++((?:{_NUMBER})(?:/(?:{_NUMBER}))+)", re.I)
_PROGRESS = re.compile(r"\b(?:epoch|iter\w*|step)\b(?:\(\w+\))?[\s:=\[]*\d++(?!\.)[\d/\[\]]*", re.I)
_COCO = re.compile(r"\((A[PR])\) *@\[ *IoU=([\d.:]+) *\| *area= *(\w+) *\| *maxDets= *(\d+).*\] *= *(\S+)")


@dataclass
class _Line:
    number: int
    pairs: list[Pair]
    bullet: bool

    @cached_property
    def lists_classes(self) -> bool:
        """Whether the line is about classes, and not a summary."""
        headings = (read_heading(key) for key, _ in self.pairs)
        return any(not each.summarises and (not each.plain or each.rest.isdigit()) for each in headings)

    def follows(self, other: "_Line") -> bool:
        """The items of a list belong together, in whatever order they give means and classes."""
        if self.bullet and other.bullet and self.number <= other.number + 4:
            return True
        return self.number <= other.number + 3 and self.lists_classes == other.lists_classes


def _coco_key(kind: str, thresholds: str, area: str, cap: str) -> str:
    if area != "all":
        return f"{kind} {area}"
    if ":" in thresholds:
        return f"AR@{cap}" if kind == "AR" else "AP"
    return f"{kind}{thresholds.removeprefix('0.')}"


def _unslashed(found: re.Match[str]) -> str:
    keys, values = found[1].split("/"), found[2].split("/")
    return " ".join(map(" ".join, zip(keys, values, strict=True))) if len(keys) == len(values) else found[0]


def _pairs(line: str) -> list[Pair]:
    if coco := _COCO.search(line):
        return [(_coco_key(*coco.groups()[:4]), coco[5])]
    if quoted := _QUOTED.findall(line):
        return quoted
    split = "training " if _TRAINING.match(line) else ""
    line = _SLASHED.sub(_unslashed, _PROGRESS.sub("", line))
    pairs: list[Pair] = []
    end = 0
    for value in _VALUE.finditer(line):
        key = line[end : value.start()].removeprefix("# =").strip(" \t:=,;|*>-")
        key = key[banner.end() :].strip() if (banner := _BANNER.match(key)) else key
        # In "road: IoU 0.9, Acc 0.95" the class is named once.
        if pairs and read_heading(key).plain and not read_heading(key).rest:
            first = read_heading(pairs[0][0])
            name = f"class {first.rest}" if first.rest.isdigit() and not first.summarises else first.rest
            if first.other and pairs[0][0].lower().startswith("class "):
                key = f"{pairs[0][0].rpartition(' ')[0]} {key}"
            elif first.metric and not first.other:
                key = f"{name} {key}".strip()
        pairs.append((key, value[0]))
        end = value.end()
    # A key before a run of figures names them all, and not the first.
    return [
        (split + key, value) for (key, value), (following, _) in pairwise([*pairs, ("end", "")]) if following
    ]


def is_score(key: str, alone: bool) -> bool:
    """Whether a key may name a metric or a class. Any short key may, if it has the line to itself."""
    heading = read_heading(key)
    if heading.other or not key or len(heading.rest.split()) > 6:
        return False
    return alone or bool(heading.metric) or heading.mean or is_class_name(heading.rest)


def _arrays(lines: list[str]) -> Iterator[Table]:
    """Class values printed as one array, which may run over several lines."""
    text = _BARE_ARRAY.sub(r"\1IoU: [", "\n".join(lines))
    line, counted = 1, 0
    for found in _ARRAY.finditer(text) if re.search(r"\[[\s\"']*+-?(?:\d*+\.|nan)", text) else ():
        heading = read_heading(found[1])
        if heading.metric and not heading.other:
            line, counted = line + text.count("\n", counted, found.start(2)), found.start(2)
            values = re.findall(_NUMBER, found[2], re.I)
            last = line + found[2].count("\n")
            rows = [row_of([f"class {at}", value], last) for at, value in enumerate(values)]
            yield Table([row_of(["class", heading.metric], line), *rows], found[1].strip(), logged=True)
            rest = "\n".join(lines[line - 1 : last]).replace(found[2], "\n" * (last - line))
            lines[line - 1 : last] = rest.split("\n")


def _blocks(found: list[_Line]) -> Iterator[list[_Line]]:
    """Neighbouring lines of one kind, until a key comes again."""
    block: list[_Line] = []
    seen: set[str] = set()
    for line in found:
        keys = {key for key, _ in line.pairs}
        if block and (keys & seen or not line.follows(block[-1])):
            yield block
            block, seen = [], set()
        block.append(line)
        seen |= keys
    if block:
        yield block


def _table(block: list[_Line], lines: list[str]) -> Table:
    keys = [key.split() for line in block for key, _ in line.pairs]
    # Words that open every line of a listing are a logger's, unless they name the metric.
    shared = takewhile(lambda column: len(set(column)) == 1, zip(*keys, strict=False))
    prefix = [word for word, *_ in shared] if len(block) > 2 else []
    noise = {word for word in prefix if not read_heading(word).metric and read_heading(word).rest}
    rows = [
        row_of([" ".join(word for word in key.split() if word not in noise), value], line.number)
        for line in block
        for key, value in line.pairs
    ]
    above = lines[block[0].number - 2].strip() if block[0].number > 1 else ""
    table = keyed_table(rows, "" if _VALUE.search(above) else above[:200], one_record=len(block) == 1)
    table.training = all(_LOOP.search(lines[line.number - 1]) for line in block)
    return table


def keyed_table(rows: list[Row], title: str, *, one_record: bool) -> Table:
    # mmsegmentation and detectron2 write every class into one record, as "IoU.road" or "IoU-road".
    pooled = one_record and sum(bool(re.search(r"(?:^|/)IoU[.-]", row[0].text)) for row in rows) > 1
    return Table(rows, title, logged=True, pooled=pooled)


def read_pairs(lines: list[str]) -> list[Table]:
    tables = list(_arrays(lines))
    found = []
    for number, line in enumerate(lines, 1):
        pairs = _pairs(line) if line else []
        if scores := [pair for pair in pairs if is_score(pair[0], alone=len(pairs) == 1)]:
            found.append(_Line(number, scores, line.startswith(("- ", "* "))))
    for block in _blocks(found):
        headings = [read_heading(key) for line in block for key, _ in line.pairs]
        named = sum(bool(each.metric) or is_class_name(each.rest) for each in headings)
        if len(block) > 2 or named > 1 or any(each.plain or (each.metric and each.mean) for each in headings):
            tables.append(_table(block, lines))
    return tables
