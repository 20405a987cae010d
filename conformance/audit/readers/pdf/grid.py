"""Give a block of figures its labels and its header."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise
from statistics import median

from segcert.conformance.audit.classes import is_class_name
from segcert.conformance.audit.headings import read_heading
from segcert.conformance.audit.readers.pdf.blocks import (
    DECIMAL,
    FigureBlock,
    TextLine,
    overlap,
    phrase,
    phrases,
    text_lines,
)
from segcert.conformance.audit.readers.pdf.words import Word
from segcert.conformance.model.figures import parse_figure

# Distances in units of the font's size.
_COLUMN_GAP = 0.7
_HEADER_GAP = 1.6
_HEADER_LINES = 6
_PROSE_WORDS = 7


def _text(words: Iterable[Word]) -> str:
    return " ".join(word.text for word in words)


def _misalignment(word: Word, column: Word) -> float:
    """A column is set flush left, centred or flush right."""
    return min(map(abs, (word.left - column.left, word.middle - column.middle, word.right - column.right)))


def _parted(headings: list[str]) -> list[str]:
    """Two class names that touch, as in "personplant", go to their two columns."""
    for at in range(len(headings) - 1):
        both = "" if all(headings[at : at + 2]) else "".join(headings[at : at + 2])
        for cut in range(2, len(both) - 1):
            if not is_class_name(both) and is_class_name(both[:cut]) and is_class_name(both[cut:]):
                headings[at : at + 2] = both[:cut], both[cut:]
    return headings


def turned_phrases(words: list[Word]) -> list[Word]:
    """Turned words, joined where one goes on from the last."""
    joined: list[Word] = []
    for word in (word for word in words if word.angle):
        last = joined[-1] if joined else None
        ahead, aside = last.along(word.x, word.y) if last else (0, 0)
        if (
            last
            and last.angle == word.angle
            and abs(aside) < word.size / 2
            and 0 < ahead < last.length + word.size
        ):
            joined[-1] = last.joined(word, " ")
        else:
            joined.append(word)
    return joined


@dataclass
class PdfPage:
    """A page, turned so that its figures are upright."""

    lines: list[TextLine]
    turned: list[Word]
    blocks: list[FigureBlock]
    gutter: float
    """The middle, where a page of two columns is parted."""
    is_caption: Callable[[str], object]


@dataclass
class Frame:
    """A block of figures with the words around it."""

    block: FigureBlock
    sheet: PdfPage

    @cached_property
    def size(self) -> float:
        return median(word.size for word in self.block.columns)

    @cached_property
    def _baselines(self) -> list[float]:
        return [next(runs)[1][0].y for _, runs in groupby(self.block.runs, key=lambda each: each[0])]

    @property
    def bottom(self) -> float:
        return self._baselines[-1]

    @cached_property
    def _band(self) -> list[Word]:
        low, high = self._baselines[0] - 0.7 * self.size, self.bottom + 0.7 * self.size
        lines = self.sheet.lines[max(self.block.first - 2, 0) : self.block.last + 3]
        return [word for line in lines for word in line if low < word.y < high]

    @cached_property
    def _labels(self) -> list[list[Word]]:
        """The columns of words to the left of the figures, up to the text or the table beside this one."""
        edge = self.block.columns[0].left
        values = {word for _, run in self.block.runs for word in run}
        foreign = {
            word
            for each in self.sheet.blocks
            if len(each.columns) > 1
            for _, run in each.runs
            for word in run
        }
        words = [word for word in self._band if word.middle < edge and word not in values]
        strips: list[list[Word]] = []
        for word in sorted(words, key=lambda word: -word.right):
            if not strips or edge - word.right > _COLUMN_GAP * self.size:
                strips.append([])
            strips[-1].append(word)
            edge = min(edge, word.left)
        kept: list[list[Word]] = []
        for strip in strips:
            across = max(word.right for word in strip) < self.sheet.gutter < self.block.columns[0].left
            wordy = median(map(len, text_lines(strip))) >= _PROSE_WORDS
            if not foreign.isdisjoint(strip) or (
                across and (wordy or (kept and phrase(kept[0]).left > self.sheet.gutter))
            ):
                break
            kept.insert(0, strip)
        return kept

    @cached_property
    def _columns(self) -> list[Word]:
        return [*map(phrase, self._labels), *self.block.columns]

    @property
    def left(self) -> float:
        return self._columns[0].left

    @cached_property
    def right(self) -> float:
        last = self.block.columns[-1]
        pitch = last.middle - self.block.columns[-2].middle if len(self.block.columns) > 1 else 4 * self.size
        return max(last.right, last.middle + pitch / 2)

    def _nearest(self, word: Word, start: int = 0) -> int:
        def distance(at: int) -> float:
            column = self._columns[at]
            return max(-overlap(word, column), 0) if at < len(self._labels) else _misalignment(word, column)

        return min(range(start, len(self._columns)), key=distance)

    def _figures(self, line: TextLine) -> list[str]:
        """A row's cells. What stands across columns or beside another word is no figure in either."""
        cells: list[list[str]] = [[] for _ in self.block.columns]
        for word in line:
            covered = [at for at, column in enumerate(self.block.columns) if overlap(word, column) > 0]
            nearest = self._nearest(word, len(self._labels)) - len(self._labels)
            for at in covered or [nearest]:
                cells[at].append(word.text if len(covered) < 2 else f"? {word.text}")
        return [" | ".join(cell) if any(map(parse_figure, cell)) else " ".join(cell) for cell in cells]

    def _row_labels(self, strip: list[Word], *, first: bool) -> tuple[list[str], list[tuple[float, str]]]:
        """A strip's text for each row, and the titles of sections that stand between rows."""
        texts, sections = [""] * len(self._baselines), []
        named = [(line[0].y, _text(line)) for line in text_lines(strip)]
        for y, text in named:
            row = min(range(len(texts)), key=lambda at: abs(self._baselines[at] - y))
            if abs(self._baselines[row] - y) < 0.9 * self.size:
                texts[row] = f"{texts[row]} {text}".strip()
            else:
                sections.append((y, text))
        # A name for several rows is set either at their top or in their middle.
        centred = named and named[0][0] > self._baselines[0] + 0.3 * self.size
        if first and centred and len(self._labels) > 1 and not sections:
            texts = [min(named, key=lambda each: abs(each[0] - y))[1] for y in self._baselines]
        return texts, sections

    def body(self) -> list[list[str]]:
        labelling = {word for strip in self._labels for word in strip}
        strips = [self._row_labels(strip, first=not at) for at, strip in enumerate(self._labels)]
        rows = [(y, [text]) for _, sections in strips for y, text in sections]
        inside = [
            w for w in self._band if self.left <= w.right and w.middle < self.right and w not in labelling
        ]
        for at, y in enumerate(self._baselines):
            line = [word for word in inside if abs(word.y - y) < 0.45 * self.size]
            rows.append((y, [*(texts[at] for texts, _ in strips), *self._figures(line)]))
        return [row for _, row in sorted(rows)]

    @cached_property
    def _above(self) -> tuple[list[TextLine], list[Word]]:
        """The lines of the header from the bottom up, and its turned words."""
        top = self._baselines[0] - 0.7 * self.size
        reach = self._columns[-1].right + 2 * self.size
        slanted = [
            w
            for w in self.sheet.turned
            if self.left < w.right and w.left < reach and w.bottom < top + self.size
        ]
        values = {word for each in self.sheet.blocks for _, run in each.runs for word in run}
        lines: list[TextLine] = []
        turned: list[Word] = []
        for whole in [*reversed(self.sheet.lines[: self.block.first]), []]:
            line = [
                w
                for words in phrases(whole)
                if words[0].middle < self.right
                for w in words
                if self.left - self.size < w.right and w.y < top + self.size / 2
            ]
            if whole and not line:
                continue
            floor = max((word.y for word in line), default=-1e9)
            while near := [
                w for w in slanted if w.bottom > max(top - _HEADER_GAP * self.size, floor - self.size)
            ]:
                turned += near
                slanted = [word for word in slanted if word not in near]
                top = min(top, *(word.top for word in near))
            if top - floor > _HEADER_GAP * self.size or len(lines) == _HEADER_LINES:
                break
            if (
                self._is_prose(line, whole)
                or sum(w in values and bool(DECIMAL.search(w.text)) for w in line) > 1
            ):
                break
            lines.append(line)
            top = min(top, floor - 0.7 * self.size) if turned else floor - 0.2 * self.size
        return lines, turned

    @property
    def top(self) -> float:
        lines, turned = self._above
        return min((word.top for line in (*lines, turned) for word in line), default=self._baselines[0])

    def _is_prose(self, line: TextLine, whole: TextLine) -> bool:
        for group in phrases(whole, 0.8):
            if set(group).isdisjoint(line):
                continue
            sticks_out = (
                group[0].left < self.left - 4 * self.size and group[-1].right > self.block.columns[0].left
            )
            long = len(group) >= _PROSE_WORDS and not self._is_row_of_headings(group)
            if self.sheet.is_caption(_text(group)) or sticks_out or long:
                return True
        return False

    def _is_row_of_headings(self, words: TextLine) -> bool:
        """Whether words that are set close together each stand over a column of their own."""
        groups = [phrase(group) for _, group in groupby(words, key=self._nearest)]
        over = [
            (each, self._columns[at]) for each in groups if (at := self._nearest(each)) >= len(self._labels)
        ]
        aligned = sum(self._is_over(*each) for each in over)
        return aligned > 0.8 * len(over) and len(words) < 2 * len(groups) + 2

    def _is_over(self, word: Word, column: Word, within: float = 0.4) -> bool:
        return _misalignment(word, column) < within * self.size

    def _pieces(self, line: TextLine, *, lowest: bool) -> list[Word]:
        """The line's headings, each for one column or for a group."""
        pieces = []
        for words in phrases(line):
            apart = [phrase(group) for _, group in groupby(words, key=self._nearest)]
            exact = all(self._is_over(each, self._columns[self._nearest(each)], 0.1) for each in apart)
            several = self._is_row_of_headings(words) and (lowest or exact or len(apart) > 4)
            pieces += apart if several and not is_class_name(_text(words)) else [phrase(words)]
        return pieces

    def _turned_headings(self, turned: list[Word]) -> list[tuple[int, Word]]:
        """A slanted heading is either centred over its column or rises from it."""
        ordered = sorted(turned, key=lambda word: word.x if word.angle < 180 else -word.x)
        feet = [
            Word(w.text, w.x - w.size, w.x + w.size / 2, w.top, w.bottom, w.x, w.y, w.size, 0)
            for w in ordered
        ]

        def misfit(words: list[Word]) -> float:
            return sum(abs(word.middle - self._columns[self._nearest(word)].middle) for word in words)

        return [(self._nearest(word), word) for word in min(ordered, feet, key=misfit)]

    def _spans(self, titles: list[Word], start: int) -> list[str]:
        """Give each title the columns over which it is centred."""
        texts, columns = [""] * len(self._columns), self._columns
        ends = [*(title.left for title in titles[1:]), float("inf")]
        for title, limit in zip(titles, ends, strict=True):
            free = [at for at in range(start, len(columns)) if columns[at].middle < limit]
            spans = [
                (first, last)
                for first in free
                for last in reversed(free)
                if first <= last
                and abs(columns[first].left + columns[last].right - 2 * title.middle) < 1.6 * self.size
            ]
            first, last = spans[0] if spans else (self._nearest(title),) * 2
            texts[first : last + 1] = [title.text] * (last + 1 - first)
            start = last + 1
        return texts

    def header(self) -> list[list[str]]:
        """Rows of titles over groups of columns, then each column's own heading. Empty if there is none."""
        lines, turned = self._above
        own = [""] * len(self._columns)
        for at, word in self._turned_headings(turned):
            own[at] = f"{own[at]} {word.text}".strip()
        upper: list[list[str]] = []
        sections: list[list[str]] = []
        for line in lines:
            pieces = [(self._nearest(piece), piece) for piece in self._pieces(line, lowest=not any(own))]
            # The number of the page.
            if len(pieces) == 1 and any(own) and pieces[0][1].text.isdigit():
                continue
            if len(pieces) == 1 < len(self.block.columns) - 1 and not any(own) and line is not lines[-1]:
                sections = [[pieces[0][1].text]]
                continue
            titles = [piece for at, piece in pieces if self._is_title(piece, at, own, len(pieces))]
            if titles:
                upper.insert(0, self._titled(titles, own))
            for at, piece in reversed(pieces):
                if piece not in titles:
                    own[at] = (
                        piece.text[:-1] + own[at]
                        if piece.text[-1] == "-"
                        else f"{piece.text} {own[at]}".strip()
                    )
        headed = sum(map(bool, own[len(self._labels) :]))
        return [*upper, _parted(own), *sections] if 2 * headed > len(self.block.columns) else []

    def _is_title(self, piece: Word, at: int, own: list[str], count: int) -> bool:
        """Whether a heading is that of several columns, and not the upper line of one column's."""
        if at < len(self._labels) or not any(own):
            return False
        wide = sum(overlap(piece, column) > 0 for column in self.block.columns) > 1
        if wide or not own[at] or not self._is_over(piece, self._columns[at]):
            return wide or bool(own[at])
        upper, lower = read_heading(piece.text), read_heading(own[at])
        if 2 * count > len(self.block.columns) + 1 or is_class_name(
            f"{upper.rest} {lower.rest}"
        ) > is_class_name(lower.rest):
            return False
        return own.count(own[at]) > 1 or is_class_name(lower.rest) or bool(upper.metric and lower.rest)

    def _titled(self, titles: list[Word], own: list[str]) -> list[str]:
        """Headings that repeat show the groups, if there are as many of them as titles."""
        start = len(self._labels)
        counts = Counter(filter(None, own[start:]))
        repeated = [at for at in range(start, len(own)) if counts[own[at]] > 1]
        starts = [at for at in repeated if own[at] == own[repeated[0]]]
        spans = self._spans(titles, start)
        if len(starts) == len(titles) > 1 and len({spans[at] for at in starts} - {""}) < len(titles):
            spans = [""] * len(own)
            for title, (first, end) in zip(titles, pairwise([*starts, repeated[-1] + 1]), strict=True):
                spans[first:end] = [title.text] * (end - first)
        return spans
