"""Read the tables of Markdown and of HTML, which READMEs mix freely."""

import re
from functools import cache
from html.parser import HTMLParser

from markdown_it import MarkdownIt
from markdown_it.rules_block.table import escapedSplit

from segcert.conformance.audit import limits
from segcert.conformance.audit.limits import hold
from segcert.conformance.audit.readers.latex import latex_text
from segcert.conformance.audit.readers.spans import Span, lay_out
from segcert.conformance.audit.table import Row, Table, row_of

_RULER = re.compile(r"[\s>]*+\|?(?:\s*+:?-++:?\s*+\|)++(?:\s*+:?-++:?\s*+)?")
_LONGEST_MARKED = 2000
# What a tag leaves in the text, so that a footnote's number does not join the figure before it.
_MARKS = {"sup": "^", "sub": "_", "br": " ", "p": " ", "div": " "}


class _Page(HTMLParser):
    """Collects the text of a fragment, and the tables in it."""

    def __init__(self, source: str) -> None:
        super().__init__()
        self.text = ""
        self._cells = 0
        self.tables: list[tuple[range, Table]] = []
        self._rows: list[list[Span]] = []
        self._open: tuple[int, int, int] | None = None
        self._start, self._caption, self._struck, self._in_row = 1, "", False, False
        self.feed(source)
        self.close()

    def _close_cell(self) -> None:
        if self._open and self._rows:
            line, columns, rows = self._open
            self._rows[-1].append(Span(row_of([self.text], line)[0], columns, rows))
        self._open = None

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        line = self.getpos()[0]
        self.text += _MARKS.get(tag, "")
        self._struck |= tag in ("s", "del")
        if tag in ("table", "tr", "td", "th", "caption"):
            self._close_cell()
            self.text = ""
        if tag == "table":
            self._rows, self._start, self._caption, self._in_row = [], line, "", False
        elif tag == "tr":
            self._in_row = False
        elif tag in ("td", "th"):
            # Browsers open the row that such a cell lacks.
            if not self._in_row:
                self._rows.append([])
            self._in_row = True
            sizes = (dict(attrs).get(name) or "" for name in ("colspan", "rowspan"))
            columns, rows = (int(size[:9]) if size.isdecimal() else 1 for size in sizes)
            self._open = line, columns, rows

    def handle_endtag(self, tag: str) -> None:
        self._struck &= tag not in ("s", "del")
        self.text += " " * (tag in _MARKS)
        if tag in ("table", "tr", "td", "th"):
            self._close_cell()
        self._in_row &= tag not in ("tr", "thead")
        if tag == "caption":
            self._caption = " ".join(self.text.split())
        elif tag == "table" and any(self._rows):
            table = Table(lay_out(self._rows, placeholders=False), self._caption)
            self._cells += sum(map(len, table.rows))
            hold(self._cells, limits.CELLS, "cells")
            self.tables += [(range(self._start - 1, self.getpos()[0]), table)] if table.rows else []
            self._rows = []

    def handle_data(self, data: str) -> None:
        if not self._struck:
            self.text += data


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt("commonmark").enable(["table", "strikethrough"])


def inline_text(source: str) -> str:
    if len(source) > _LONGEST_MARKED or not re.search(r"[*_`<\[\\$&~]", source):
        return source
    source = re.sub(r"\$[^$]+\$", lambda math: latex_text(math[0]), source)
    # Bold that Markdown rejects, as in `**38.7 **`, was still meant as bold.
    return re.sub(r"\*\*(.+?)\*\*", r"\1", _Page(_parser().renderInline(source)).text)


def _title(lines: list[str], before: int) -> str:
    """The nearest heading above, or else the last line of text."""
    above = [line.strip() for line in reversed(lines[max(before - 60, 0) : before]) if line.strip()]
    heading = next((line for line in above if re.match(r"#+ ", line)), above[0] if above else "")
    return " ".join(inline_text(heading.lstrip("# ")[:300]).split())


def read_html(lines: list[str]) -> list[Table]:
    source = "\n".join(lines)
    found = _Page(source).tables if "<table" in source.lower() else []
    for span, table in found:
        table.title = table.title or _title(lines, span.start)
        lines[span.start : span.stop] = [""] * len(span)
    return [table for _, table in found]


def _cells(line: str, number: int) -> Row:
    # The parser's own rows are cut to the header's width, which would hide that one is too long.
    texts = escapedSplit(line.strip().lstrip("> ").removeprefix("|"))
    return row_of(map(inline_text, texts[:-1] if len(texts) > 1 and not texts[-1] else texts), number)


def read_markdown(lines: list[str]) -> list[Table]:
    if not any(_RULER.fullmatch(line.rstrip()) for line in lines if "|" in line):
        return []
    tables = []
    for token in _parser().parse("\n".join(lines)):
        if token.type == "html_block" and token.map and token.content.lstrip().startswith("<!--"):
            lines[slice(*token.map)] = [""] * len(range(*token.map))
        if token.type != "table_open" or not token.map:
            continue
        start, end = token.map
        # A log has no blank line to end its table.
        end = next((at for at in range(start, end) if "|" not in lines[at]), end)
        rows = [
            _cells(lines[at], at + 1) for at in range(start, end) if not _RULER.fullmatch(lines[at].rstrip())
        ]
        if rows:
            # People set a table off with a blank line or a heading; a logger does not.
            logged = bool(start and re.match(r"\s*[^#\s]", lines[start - 1]))
            tables.append(Table(rows, _title(lines, start), logged))
            lines[start:end] = [""] * (end - start)
    return tables
