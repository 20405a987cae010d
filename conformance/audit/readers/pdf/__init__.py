"""Rebuild the tables of a PDF from the positions of its characters. Rules between cells are not needed."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import pypdfium2
from pypdfium2 import raw as pdfium

from segcert.conformance.audit import limits
from segcert.conformance.audit.limits import Unreadable, hold
from segcert.conformance.audit.readers.pdf.blocks import DECIMAL, find_blocks, phrase, phrases, text_lines
from segcert.conformance.audit.readers.pdf.grid import Frame, PdfPage, turned_phrases
from segcert.conformance.audit.readers.pdf.words import Word, read_words
from segcert.conformance.audit.table import Contents, Place, Table, listed, row_of

_LABEL = r"(?:Table|TABLE|Tab\.|Tabl[ae]|Tabell[ae]|Tableau|表) ?((?:[A-Z]\.?)?\d+(?:[.-]\d+)?|[IVXL]+\b)"
_CAPTION = re.compile(rf"{_LABEL}(?: ?[.:|—–](?!\d)|\s*$| [^a-z\s(,])")
_IN_A_ROW = re.compile(r"\d[.,]\d++[%)]?(?:\s*\d|[\r\n])")
_CAPTION_LINES = 4
# In units of the font's size.
_CAPTION_REACH = 12
_FEWEST_FIGURES = 2


@dataclass
class _Rebuilt:
    page: int
    rows: list[list[str]]
    captions: dict[bool, tuple[float, str]]
    """The nearest above (True) and below, each with its distance."""

    def caption(self, *, above: bool) -> str:
        """That on the side where this document sets them, unless the other is much nearer."""
        sides = sorted(self.captions, key=lambda side: self.captions[side][0] * (1 if side == above else 4))
        return self.captions[sides[0]][1] if sides else ""


def _captions(sheet: PdfPage) -> Iterator[Word]:
    """Each caption with its first lines."""
    pieces = [phrase(words) for line in sheet.lines for words in phrases(line, 1.2)]
    for at, first in enumerate(pieces):
        if _CAPTION.match(first.text):
            caption, count = first, 1
            for piece in pieces[at + 1 :]:
                if count == _CAPTION_LINES or piece.top > caption.bottom + 0.6 * first.size:
                    break
                if piece.left < caption.right and caption.left < piece.right:
                    caption, count = caption.joined(piece, " "), count + 1
            yield caption


def _nearest_captions(frame: Frame, captions: list[Word]) -> dict[bool, tuple[float, str]]:
    """Other tables may stand in between, as the halves of a wrapped table share one caption."""
    found: dict[bool, tuple[float, str]] = {}
    for each in captions:
        above = each.y < frame.bottom
        low, high = (each.bottom, frame.top) if above else (frame.bottom, each.top)
        rows = {run[0].y for block in frame.sheet.blocks for _, run in block.runs if low < run[0].y < high}
        distance = max((high - low) / frame.size, 1)
        if each.left < frame.right and frame.left < each.right and distance < _CAPTION_REACH + 2 * len(rows):
            found[above] = min(found.get(above, (distance, each.text)), (distance, each.text))
    return found


def _rebuild(number: int, words: list[Word], box: tuple[float, ...]) -> Iterator[_Rebuilt]:
    """The tables of a page, upright or sideways. A few figures without a header are the axis of a plot."""
    centre = Word("", 0, 0, 0, 0, (box[0] + box[2]) / 2, -(box[1] + box[3]) / 2, 0, 0)
    angles = Counter(word.angle for word in words if DECIMAL.search(word.text))
    for angle in (0, 90, 180, 270):
        if angles[angle] >= _FEWEST_FIGURES or not angle:
            lines, turned = text_lines(words), turned_phrases(words)
            sheet = PdfPage(lines, turned, find_blocks(lines, turned), centre.x, _CAPTION.match)
            captions = list(_captions(sheet))
            frames = [Frame(block, sheet) for block in sheet.blocks]
            for frame in sorted(frames, key=lambda each: (each.left > sheet.gutter, each.top)):
                if (header := frame.header()) or min(len(frame.block.runs), len(frame.block.columns)) > 2:
                    yield _Rebuilt(number, header + frame.body(), _nearest_captions(frame, captions))
        if any(angles[later] >= _FEWEST_FIGURES for later in range(angle + 90, 360, 90)):
            words, centre = [word.turned() for word in words], centre.turned()


def _is_scanned(page: Any, text: Any) -> bool:
    """Whether the page is a picture, with no text or with the invisible text of character recognition."""
    count = text.count_chars()
    samples = (pdfium.FPDFText_GetTextObject(text.raw, at) for at in range(0, count, count // 20 + 1))
    modes = [pdfium.FPDFTextObj_GetTextRenderMode(each) for each in samples if each]
    hidden = 2 * modes.count(pdfium.FPDF_TEXTRENDERMODE_INVISIBLE) > len(modes)
    return hidden or (count < 20 and any(page.get_objects(filter=[pdfium.FPDF_PAGEOBJ_IMAGE])))


def _read_pages(name: str, document: Any, skipped: list[tuple[Place, str]]) -> Iterator[_Rebuilt]:
    hold(len(document), limits.PAGES, "pages")
    for number in range(1, len(document) + 1):
        with closing(document[number - 1]) as page, closing(page.get_textpage()) as text:
            hold(text.count_chars(), limits.PAGE_CHARACTERS, "characters on a page")
            place, printed = Place(name, page=number), text.get_text_range()
            if _is_scanned(page, text):
                skipped.append(
                    (place, "the page is scanned or is a picture, so its figures cannot be trusted")
                )
                continue
            labels = {found[1] for line in printed.splitlines() if (found := _CAPTION.match(line))}
            worth = labels or len(_IN_A_ROW.findall(printed)) >= _FEWEST_FIGURES
            tables = list(_rebuild(number, read_words(text.raw), page.get_mediabox())) if worth else []
        yield from tables
        labels -= {
            found[1]
            for each in tables
            for _, title in each.captions.values()
            if (found := _CAPTION.match(title))
        }
        skipped += [
            (place._replace(part=f"Table {label}"), "the table is a picture, or has no columns of figures")
            for label in sorted(labels)
        ]


def read_pdf(name: str, data: bytes) -> Contents:
    skipped: list[tuple[Place, str]] = []
    try:
        with closing(pypdfium2.PdfDocument(data)) as document:
            found = list(_read_pages(name, document, skipped))
    except pypdfium2.PdfiumError as error:
        if error.err_code == pdfium.FPDF_ERR_PASSWORD:
            raise Unreadable("is locked with a password. Save a copy without one.") from None
        raise Unreadable("is cut off or is no PDF. Download or export it again.") from None
    nearer = Counter(min(each.captions, key=each.captions.__getitem__) for each in found if each.captions)
    places, tables = [Place(name)], []
    for each in found:
        first = places[-1].line + 1 if places[-1].page == each.page else 1
        rows = [row_of(row, len(places) + at) for at, row in enumerate(each.rows, 1)]
        title = each.caption(above=nearer[True] > nearer[False])
        part = f"Table {label[1]}" if (label := _CAPTION.match(title)) else ""
        places += [Place(name, first + at, each.page, part) for at in range(len(rows))]
        tables.append(Table(rows, title, rebuilt=True))
    return Contents(tables, listed(places), skipped)
