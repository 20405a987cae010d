"""From the characters of a page to words with positions. y grows downwards."""

import ctypes
import math
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from pypdfium2 import raw as pdfium

# Distances in units of the font's size.
_LETTER_GAP = 0.14
_SHIFT = 0.12
_FARTHEST_SHIFT = 0.62
# PDFium gives 2 for the hyphen that ends a line.
_PLAINER = {"\x02": "-", "\N{ASTERISK OPERATOR}": "*", "\N{STAR OPERATOR}": "*"}


@dataclass(frozen=True, eq=False)
class Word:
    text: str
    left: float
    right: float
    top: float
    bottom: float
    x: float
    y: float
    """With `x`, where its baseline begins."""
    size: float
    angle: int
    """In degrees, anticlockwise."""

    @property
    def middle(self) -> float:
        return (self.left + self.right) / 2

    def along(self, x: float, y: float) -> tuple[float, float]:
        """How far a point lies from the word's start in its direction of writing, and how far above."""
        cos, sin = math.cos(math.radians(self.angle)), math.sin(math.radians(self.angle))
        x, y = x - self.x, self.y - y
        return x * cos + y * sin, y * cos - x * sin

    @property
    def length(self) -> float:
        corners = ((x, y) for x in (self.left, self.right) for y in (self.top, self.bottom))
        return max(self.along(x, y)[0] for x, y in corners)

    def joined(self, other: "Word", between: str) -> "Word":
        return replace(
            self,
            text=self.text + between + other.text,
            left=min(self.left, other.left),
            right=max(self.right, other.right),
            top=min(self.top, other.top),
            bottom=max(self.bottom, other.bottom),
        )

    def turned(self) -> "Word":
        """The word once the page is turned clockwise by a right angle."""
        box = -self.bottom, -self.top, self.left, self.right
        return Word(self.text, *box, -self.y, self.x, self.size, (self.angle - 90) % 360)


class _Glyph(NamedTuple):
    text: str
    box: tuple[float, float, float, float]
    x: float
    y: float
    size: float
    angle: int


def _glyphs(page: Any) -> Iterator[_Glyph | None]:
    """The characters in the order in which they are drawn, with None for a space."""
    box, matrix, x, y = pdfium.FS_RECTF(), pdfium.FS_MATRIX(), ctypes.c_double(), ctypes.c_double()
    for at in range(pdfium.FPDFText_CountChars(page)):
        code = pdfium.FPDFText_GetUnicode(page, at)
        text = chr(code) if code < 0x110000 and not 0xD800 <= code < 0xE000 else "?"
        if text.isspace():
            # The spaces that PDFium adds are guesses, and poor ones in turned text.
            if not pdfium.FPDFText_IsGenerated(page, at):
                yield None
            continue
        pdfium.FPDFText_GetLooseCharBox(page, at, box)
        pdfium.FPDFText_GetMatrix(page, at, matrix)
        pdfium.FPDFText_GetCharOrigin(page, at, x, y)
        size = abs(pdfium.FPDFText_GetFontSize(page, at)) * math.hypot(matrix.a, matrix.b)
        if size > 0 and math.isfinite(size + box.left + box.right + box.top + box.bottom + x.value + y.value):
            angle = round(math.degrees(math.atan2(matrix.b, matrix.a))) % 360
            text = _PLAINER.get(text, text if text.isprintable() else "?")
            yield _Glyph(text, (box.left, box.right, -box.top, -box.bottom), x.value, -y.value, size, angle)


def _word(glyphs: list[_Glyph]) -> Word:
    first = glyphs[0]
    lefts, rights, tops, bottoms = zip(*(glyph.box for glyph in glyphs), strict=True)
    text = "".join(glyph.text for glyph in glyphs)
    top, bottom = min(tops), max(bottoms)
    # Fonts for mathematics declare boxes several lines high.
    if first.angle == 0:
        top, bottom = first.y - 0.75 * first.size, first.y + 0.25 * first.size
    box = min(lefts), max(rights), top, bottom
    return Word(unicodedata.normalize("NFC", text), *box, first.x, first.y, first.size, first.angle)


def _offset(first: _Glyph, last: _Glyph, glyph: _Glyph) -> tuple[float, float]:
    """The gap from the `last` character of a word, and the rise above its `first`, in font sizes."""
    if first.angle == 0:
        return (glyph.x - last.box[1]) / first.size, (first.y - glyph.y) / first.size
    begun = _word([last])
    rise = _word([first]).along(glyph.x, glyph.y)[1]
    gap = begun.along(glyph.x, glyph.y)[0] - begun.length
    # A slanted character's box reaches further than the character does.
    return (max(gap / first.size, 0) if gap > -1.5 * first.size else -1), rise / first.size


def read_words(page: Any) -> list[Word]:
    """A raised or lowered ending is marked with ^ or _, so that a footnote is no last digit."""
    words: list[list[_Glyph]] = []
    spaced, level = True, 0
    for glyph in _glyphs(page):
        if glyph is None:
            spaced = True
            continue
        # Crowded cells touch, as in 34.6(2.1)0.49(0.1).
        spaced = spaced or (words[-1][-1].text in ")%" and glyph.text.isdigit())
        if not spaced and abs(glyph.angle - words[-1][0].angle) < 2:
            gap, rise = _offset(words[-1][0], words[-1][-1], glyph)
            smaller = glyph.size < 0.9 * words[-1][0].size
            if -0.7 < gap < _LETTER_GAP and abs(rise) < (_FARTHEST_SHIFT if smaller else _SHIFT):
                # A smaller digit is a footnote or a spread even on the baseline.
                sunk = rise < -_SHIFT or (smaller and glyph.text.isdigit())
                now = 1 if rise > _SHIFT else -1 if sunk else 0
                mark = ("", "^", "_")[now] if now != level and glyph.text not in "*†‡" else ""
                words[-1].append(glyph._replace(text=mark + glyph.text))
                level = now
                continue
        words.append([glyph])
        spaced, level = False, 0
    return [_word(glyphs) for glyphs in words]
