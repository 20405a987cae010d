"""Find the blocks of figures on a page: lines whose figures stand under one another."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import reduce
from itertools import groupby, pairwise

from segcert.conformance.audit.readers.pdf.words import Word
from segcert.conformance.model.figures import is_omitted, is_undefined, parse_figure

# Distances in units of the font's size.
_SAME_LINE = 0.35
SPACE = 0.45
_WIDEST_ROW_GAP = 4.2
DECIMAL = re.compile(r"\d[.,]\d")
_VALUE = re.compile(r"[(\[<>~≈+−-]?\.?\d[^a-zA-Z]*[a-zA-Z]{0,3}\W*|\W{1,3}|n[/.]?a\W*", re.IGNORECASE)
_SEQUEL = re.compile(r"%|±.*|/.*|[*†‡]+|[(\[][-+−±↑↓]?[\d.]+%?[,)\]]?|[(\[][-+−±↑↓]|[↑↓▲▼].*")

TextLine = list[Word]
"""Upright words on one baseline, from left to right."""


def text_lines(words: Iterable[Word]) -> list[TextLine]:
    lines: list[TextLine] = []
    for word in sorted((word for word in words if word.angle == 0), key=lambda word: word.y):
        if lines and word.y - lines[-1][0].y < _SAME_LINE * min(word.size, lines[-1][0].size):
            lines[-1].append(word)
        else:
            lines.append([word])
    return [_with_sequels(sorted(line, key=lambda word: word.left)) for line in lines]


def _with_sequels(line: TextLine) -> TextLine:
    """Keep a figure together with the spread, the gain or the second figure that follows it."""
    joined = line[:1]
    for word in line[1:]:
        last = joined[-1]
        unclosed = last.text.endswith(tuple("±/↑↓")) or last.text.count("(") > last.text.count(")")
        if (
            word.left - last.right < (0.8 if "±" in (word.text[0], last.text[-1]) else 0.6) * last.size
            and last.text[0].isdigit()
            and (unclosed or _SEQUEL.fullmatch(word.text) or word.size < 0.85 * last.size)
        ):
            joined[-1] = last.joined(word, " ")
        else:
            joined.append(word)
    return joined


def phrases(line: TextLine, gap: float = SPACE) -> list[TextLine]:
    """The words in groups that no more than a space parts."""
    groups = [line[:1]] if line else []
    for last, word in pairwise(line):
        if word.left - last.right > gap * last.size:
            groups.append([])
        groups[-1].append(word)
    return groups


def phrase(words: Iterable[Word]) -> Word:
    return reduce(lambda first, second: first.joined(second, " "), words)


def _is_value(word: Word) -> bool:
    text = word.text
    return text[-1] not in ",;" and bool(
        parse_figure(text) or _VALUE.fullmatch(text) or is_undefined(text) or is_omitted(text)
    )


def _runs(line: TextLine) -> Iterator[TextLine]:
    """Values that follow one another, less those that belong to the words beside them."""
    for is_value, group in groupby(range(len(line)), key=lambda at: _is_value(line[at])):
        places = list(group) if is_value else []
        start, end = (places[0], places[-1] + 1) if places else (0, 0)

        def clings(at: int, to: int, *, count: int = len(places)) -> bool:
            word = line[at]
            gap = max(word.left - line[to].right, line[to].left - word.right)
            return gap < 0.6 * word.size and not (count > 3 and DECIMAL.search(word.text))

        while 0 < start < end and (clings(start, start - 1) or line[start].text[0] == "["):
            start += 1
        while start < end < len(line) and clings(end - 1, end):
            end -= 1
        if start < end:
            yield line[start:end]


def overlap(first: Word, second: Word) -> float:
    return min(first.right, second.right) - max(first.left, second.left)


def _counts_up(run: TextLine) -> bool:
    """Whether the values number the columns below them."""
    numbers = [int(word.text) for word in run if word.text.isdecimal() and len(word.text) < 4]
    return len(numbers) == len(run) > 1 and len({second - first for first, second in pairwise(numbers)}) == 1


def _may_begin(run: TextLine) -> bool:
    figures = [word for word in run if parse_figure(word.text)]
    return any(DECIMAL.search(word.text) for word in run) or (len(figures) > 5 and not _counts_up(run))


@dataclass(eq=False)
class FigureBlock:
    runs: list[tuple[int, TextLine]]
    """Each with the number of its line."""
    columns: list[Word] = field(default_factory=list)
    """For each column, a value that shows where it is."""

    @property
    def first(self) -> int:
        return self.runs[0][0]

    @property
    def last(self) -> int:
        return self.runs[-1][0]

    def shared(self, run: TextLine) -> int:
        return sum(any(overlap(word, column) > 0 for column in self.columns) for word in run)

    def add(self, number: int, run: TextLine) -> None:
        self.runs.append((number, run))
        self.widen(run)

    def widen(self, run: TextLine) -> None:
        new = [word for word in run if all(overlap(word, column) <= 0 for column in self.columns)]
        self.columns = sorted([*self.columns, *new], key=lambda word: word.left)

    def is_headed_in(self, line: TextLine) -> bool:
        """Whether the line holds a new header or a caption, and not a mere title of a section."""
        words = [word for word in line if self.shared([word]) and not _is_value(word)]
        covered = sum(any(overlap(word, column) > 0 for word in words) for column in self.columns)
        return 3 * covered > 2 * len(self.columns) or (
            len(phrases(words)) > 2 and 2 * covered > len(self.columns)
        )

    def takes(self, number: int, run: TextLine, lines: list[TextLine], turned: list[Word]) -> bool:
        above, shared = self.runs[-1][1][0], self.shared(run)
        if number == self.last:
            return 2 * shared > len(run)
        between = sum(above.y < word.y <= run[0].y and self.shared([word]) for word in turned)
        return (
            2 * shared > min(len(run), len(self.columns))
            and (_may_begin(run) or (2 * shared > len(self.columns) and not _counts_up(run)))
            and between < 2
            and not any(map(self.is_headed_in, lines[self.last + 1 : number + 1]))
        )


def find_blocks(lines: list[TextLine], turned: list[Word]) -> list[FigureBlock]:
    blocks: list[FigureBlock] = []
    near: list[FigureBlock] = []
    for number, line in enumerate(lines):
        reach = _WIDEST_ROW_GAP * line[0].size
        near = [block for block in near if line[0].y - block.runs[-1][1][0].y < reach]
        for run in _runs(line):
            taking = [block for block in near if block.takes(number, run, lines, turned)]
            if taking:
                block, *others = taking
                # A first row with a word in its midst began two blocks.
                for other in (each for each in others if each.first == block.first == each.last):
                    block.runs = sorted([*block.runs, *other.runs], key=lambda each: each[0])
                    blocks.remove(other)
                    near.remove(other)
                block.add(number, run)
            elif _may_begin(run):
                blocks.append(FigureBlock([]))
                blocks[-1].add(number, run)
                near.append(blocks[-1])
    for block in blocks:
        # A row of the usual length shows the columns best.
        block.columns, lengths = [], Counter(len(run) for _, run in block.runs)
        for _, run in sorted(block.runs, key=lambda each: -lengths[len(each[1])] * len(each[1]) ** 2):
            block.widen(run)
    return [block for block in blocks if sum(len(run) for _, run in block.runs) > 1]
