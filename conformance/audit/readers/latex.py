"""Read the tabulars of a LaTeX source, with the macros that it defines."""

import re
from bisect import bisect
from collections.abc import Iterator
from functools import cache
from itertools import accumulate
from typing import Any, TypeAlias

from pylatexenc import latex2text, latexwalker
from pylatexenc.macrospec import MacroSpec

from segcert.conformance.audit import limits
from segcert.conformance.audit.limits import Unreadable, hold
from segcert.conformance.audit.readers.spans import Span, lay_out
from segcert.conformance.audit.table import Table, row_of

Node: TypeAlias = Any

# Macros whose last argument is their text, and macros that print nothing, by their arguments.
_WRAPPERS = {
    "{{{": "multicolumn",
    "[{[{[{": "multirow",
    "[{{": "rotatebox textcolor colorbox parbox raisebox scalebox",
    "[{": "makecell thead shortstack",
    "{{": "href adjustbox",
}
_SILENT = {
    "[{": "cellcolor rowcolor color footnote arrayrulecolor includegraphics",
    "[{{": "rule",
    "*[[{": "cite citep citet",
    "{": "cline hhline phantom hphantom vphantom label ref tnote noalign sout Xhline",
    "*{": "hspace vspace",
    "{{": "fontsize setlength",
    "{{{": "specialrule",
    "[": "toprule midrule bottomrule addlinespace footnotemark hdashline",
}
_ARGUMENTS = {
    name: spec for kinds in (_WRAPPERS, _SILENT) for spec, names in kinds.items() for name in names.split()
}
_SILENT_NAMES = {name for names in _SILENT.values() for name in names.split()}

_GROUP = r"\{(?:[^{}]++|" * 6 + r"\{[^{}]*+\}" + r")*+\}" * 6
_OPTION = r"\[[^\]]{0,200}+\]"
_TABULAR = r"(?:tabular[xy*]?|longtable|tabu|NiceTabular|tblr)"
_EDGE = re.compile(
    rf"\\begin\{{{_TABULAR}\}}(?:\s*(?:{_OPTION}|{_GROUP}(?=\s*[\[{{]))){{0,4}}?\s*{_GROUP}(?!\{{)|\\end\{{{_TABULAR}\}}"
)
_DEFINITION = re.compile(
    rf"\\(?:(?:re)?newcommand|providecommand|def)\*?\s*\{{?\\([A-Za-z]+)\}}?\s*(?:\[(\d)\]|(?:#(\d))*)\s*({_GROUP})"
)
_ARGUMENT = re.compile(_GROUP)
_CAPTION = re.compile(rf"\\caption(?:of\{{table\}})?\*?(?:{_OPTION})?\s*({_GROUP})")
_FLOAT = re.compile(r"\\(begin|end)\{(?:sub|wrap|sideways)?table\*?\}")
# The parser has no form for an argument in round brackets.
_PARTIAL_RULE = re.compile(rf"\\c(?:midrule|dashline)\s*(?:{_OPTION})?(?:\([^)]{{0,40}}\))?\s*{_GROUP}")
_HIDDEN = re.compile(
    r"\\iffalse\b.*?(?:(\\fi\b)|\Z)|\\begin\{comment\}.*?(?:(\\end\{comment\})|\Z)", re.DOTALL
)
_NESTING = re.compile(r"(\{|\\begin\b|\\[(\[])|(\}|\\end\b|\\[)\]])|\\.", re.DOTALL)
_COMMENT = re.compile(r"(?<!\\)((?:\\\\)*+)%.*")
_QUOTED_MEAN = re.compile(r"\b(mean(?: IoU)?|average|mIoU)(?: of| is)?[ :=]+(\d+\.\d+)", re.IGNORECASE)
_DEEPEST_MACRO = 4
_LONGEST_CAPTION = 2000


@cache
def _context() -> Any:
    context = latexwalker.get_default_latex_context_db()
    context.add_context_category("tables", [MacroSpec(*each) for each in _ARGUMENTS.items()], prepend=True)
    return context


@cache
def _symbols() -> Any:
    return latex2text.LatexNodes2Text()


def _parse(source: str) -> list[Node]:
    depths = accumulate(bool(mark[1]) - bool(mark[2]) for mark in _NESTING.finditer(source))
    hold(max(depths, default=0), limits.NESTING, "levels of nesting")
    try:
        return list(latexwalker.LatexWalker(source, _context(), tolerant_parsing=True).get_latex_nodes()[0])
    except RecursionError:
        raise Unreadable(
            f"is over the limit of {limits.NESTING} levels of nesting. Close its groups."
        ) from None


def _arguments(node: Node) -> list[Node]:
    return [each for each in (node.nodeargd.argnlist if node.nodeargd else []) if each is not None]


def _text(node: Node) -> str:
    if isinstance(node, latexwalker.LatexCharsNode):
        return str(node.chars)
    if isinstance(node, latexwalker.LatexMacroNode):
        arguments = _arguments(node)
        if node.macroname in _SILENT_NAMES:
            return ""
        if node.macroname == "\\":
            return " "
        mark = {"textsuperscript": "^", "textsubscript": "_"}.get(node.macroname, "")
        return mark + _text(arguments[-1]) if arguments else mark or str(_symbols().node_to_text(node))
    if isinstance(node, latexwalker.LatexSpecialsNode):
        return str(_symbols().node_to_text(node))
    return _joined(getattr(node, "nodelist", []))


def _joined(nodes: list[Node]) -> str:
    text = ""
    for part in map(_text, nodes):
        # The arguments of a macro that is defined elsewhere must not run together into one figure.
        text += " " + part if text[-1:].isdigit() and part[:1].isdigit() else part
    return text


def latex_text(source: str) -> str:
    r"""What a fragment prints.

    >>> latex_text(r"\cellcolor{gray!20}$\mathbf{78.4}_{\pm 0.3}$")
    '78.4_±0.3'
    """
    return _joined(_parse(source))


class _Macros:
    """The macros that a document defines."""

    def __init__(self, source: str) -> None:
        self._definitions = {
            name: (int(count or last or 0), " ".join(body[1:-1].split()))
            for name, count, last, body in _DEFINITION.findall(source)
            if name not in _ARGUMENTS
        }
        self._room = limits.MACRO_GROWTH + 4 * len(source)
        self._added = 0

    def expanded(self, source: str) -> str:
        """The source with the macros replaced, and its lines where they were."""
        for _ in range(_DEEPEST_MACRO if self._definitions else 0):
            parts, end = [], 0
            for call in re.finditer(r"\\([A-Za-z]+|.)", source):
                if call.start() >= end and (filled := self._filled(call)):
                    parts += [source[end : call.start()], filled[0]]
                    end = filled[1]
            source = "".join([*parts, source[end:]])
        return source

    def _filled(self, call: re.Match[str]) -> tuple[str, int] | None:
        """What a call prints, and where its arguments end."""
        if call[1] not in self._definitions:
            return None
        (count, body), end = self._definitions[call[1]], call.end()
        arguments: list[str] = []
        while len(arguments) < count:
            if not (group := _ARGUMENT.match(call.string, end)):
                return None
            arguments.append(group[0][1:-1])
            end = group.end()
        self._added += len(body) + sum(
            len(each) * body.count(f"#{at}") for at, each in enumerate(arguments, 1)
        )
        hold(self._added, self._room, "characters made by macros")
        filled = re.sub(r"#([1-9])", lambda at: "".join(arguments[int(at[1]) - 1 : int(at[1])]), body)
        return filled + " " * (not count and not call.string.startswith("{", end)), end


def _size(nodes: list[Node], macro: str) -> int:
    """The number of columns or rows that a cell spans."""
    found = re.search(
        rf"\\{macro}\s*(?:\[\w\])?\{{\s*(\d{{1,3}})", "".join(node.latex_verbatim() for node in nodes)
    )
    return int(found[1]) if found else 1


def _breaks(source: str) -> list[int]:
    """Where each line but the first begins."""
    return [found.end() for found in re.finditer("\n", source)]


def _rows(body: str, first_line: int) -> Iterator[list[Span]]:
    row: list[Span] = []
    cell: list[Node] = []
    breaks = _breaks(body)
    for node in [*_parse(body), None]:
        ends_row = node is None or getattr(node, "macroname", "") in ("\\", "tabularnewline")
        if not ends_row and getattr(node, "specials_chars", "") != "&":
            cell.append(node)
            continue
        line = first_line + bisect(breaks, node.pos if node else len(body.rstrip()))
        row.append(
            Span(row_of([_joined(cell)], line)[0], _size(cell, "multicolumn"), _size(cell, "multirow"))
        )
        cell = []
        if ends_row:
            if any(span.cell.text for span in row):
                yield row
            row = []


def _bodies(source: str) -> Iterator[tuple[int, int]]:
    """Where the content of each outermost tabular lies. Rows pasted without one count as one."""
    opened: list[int] = []
    for edge in _EDGE.finditer(source):
        if edge[0].startswith(r"\begin"):
            opened.append(edge.end())
        elif opened and (start := opened.pop()) and not opened:
            yield start, edge.start()
    if opened:
        yield opened[0], len(source)
    elif not _EDGE.search(source):
        rows = list(re.finditer(r"^(?>.*?&).*\\\\.*$", source, re.MULTILINE))
        if len(rows) > 1:
            yield rows[0].start(), rows[-1].end()


class _Captions:
    def __init__(self, source: str) -> None:
        self._edges = list(_FLOAT.finditer(source))
        self._captions = list(_CAPTION.finditer(source))

    def around(self, start: int, end: int) -> str:
        """The source of the nearest caption in the float that holds this stretch."""
        at = bisect(self._edges, start, key=re.Match.start)
        if not 0 < at < len(self._edges) or self._edges[at - 1][1] != "begin":
            return ""
        after = bisect(self._captions, start, key=re.Match.start)
        inside = [
            each
            for each in self._captions[max(after - 1, 0) : after + 1]
            if self._edges[at - 1].start() < each.start() < self._edges[at].start()
        ]
        nearest = min(inside, key=lambda each: max(start - each.end(), each.start() - end), default=None)
        return nearest[1][:_LONGEST_CAPTION] if nearest else ""


def _quoted_mean(title: str, line: int) -> Iterator[Table]:
    """A mean that only the caption gives, as a table whose one row bears the caption's name."""
    quoted = _QUOTED_MEAN.findall(title)
    if len(quoted) == 1:
        heading, figure = quoted[0]
        yield Table([row_of(["", heading], line), row_of([title, figure], line)], title)


def printed_lines(lines: list[str]) -> list[str]:
    """The lines without comments and what is switched off."""
    source = "\n".join(_COMMENT.sub(r"\1", line) for line in lines)
    return _HIDDEN.sub(lambda off: "\n" * off[0].count("\n") if off.lastindex else off[0], source).split("\n")


def read_latex(lines: list[str]) -> list[Table]:
    if not any("&" in line for line in lines):
        return []
    source = "\n".join(printed_lines(lines))
    macros, captions, breaks = _Macros(source), _Captions(source), _breaks(source)
    tables, cells = [], 0
    for start, end in _bodies(source):
        first, last = bisect(breaks, start), bisect(breaks, end)
        body = _PARTIAL_RULE.sub("", macros.expanded(source[start:end]))
        # A tabular inside a cell only breaks its lines.
        body = _EDGE.sub(lambda edge: "{" if edge[0].startswith(r"\begin") else "}", body)
        if rows := lay_out(list(_rows(body, first + 1)), placeholders=True):
            remark = lines[first - 1].strip() if first and lines[first - 1].lstrip().startswith("%") else ""
            cells += sum(map(len, rows))
            hold(cells, limits.CELLS, "cells")
            caption = " ".join(latex_text(macros.expanded(captions.around(start, end))).split())
            title = caption or ("" if "\\" in remark else remark.lstrip("% "))
            tables += [*_quoted_mean(title, first + (not remark)), Table(rows, title)]
        lines[first : last + 1] = [""] * (last + 1 - first)
    return tables
