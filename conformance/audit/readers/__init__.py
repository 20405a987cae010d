"""Find the tables in a text, whatever mix of formats it holds.

Each reader takes the file's lines and blanks those that it has read, so that the next sees only the rest.
"""

import re

from segcert.conformance.audit import limits
from segcert.conformance.audit.readers.columns import read_aligned, read_boxed, read_ruled, read_separated
from segcert.conformance.audit.readers.latex import read_latex
from segcert.conformance.audit.readers.markup import read_html, read_markdown
from segcert.conformance.audit.readers.nested import read_json
from segcert.conformance.audit.readers.pairs import read_pairs
from segcert.conformance.audit.readers.ultralytics import read_ultralytics
from segcert.conformance.audit.table import Table

_COLOUR = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
_BLANKS = re.compile(r"([^\S\r\n]{200})[^\S\r\n]++")
_DETECTRON2 = re.compile(r"Per-category \w+ AP:$")
_LEVEL = r"(?:INFO|DEBUG|WARNING|WARN)"
_LOG_PREFIX = re.compile(
    rf"""^(?:\s*(?:
        \[(?=[^\]]{{0,200}}?(?:\d:\d\d|{_LEVEL}|\.py|line|rank))[^\]]{{0,300}}+\]:?  # [12:36 d2]:
        | [IW]\d{{4}}\ [\d:.]+\ [^\]]*\]                          # glog
        | (?:[\d/-]{{5,10}}[ T])?\d\d:\d\d:\d\d(?:[.,]\d+)?Z?(?:\ [-|]|:)?
        | (?:[\w.]+\ (?:-\ )?)?{_LEVEL}(?::[\w.]+:|\s+\|\ \S+\ -|\s+[-|]|:|\b)
    ))+\ ?""",
    re.VERBOSE,
)


def split_lines(text: str) -> list[str]:
    return re.split(r"\r\n|\r|\n", text)


def read_tables(text: str, suffix: str) -> list[Table]:
    """The tables in the order of their lines. The file's `suffix` only settles what content cannot."""
    if (tables := read_json(text, suffix)) is not None:
        return sorted(tables, key=lambda table: table.first_line)
    lines = split_lines(_BLANKS.sub(r"\1", _COLOUR.sub("", text.replace("\N{NO-BREAK SPACE}", " "))))
    if suffix in (".csv", ".tsv") and (tables := read_separated(lines, whole=True)):
        return tables
    tables = read_latex(lines)
    if suffix != ".tex":
        tables += read_html(lines)
        # Such a line is an embedded image or a dump of data.
        lines = [line if len(line) <= limits.LINE_CHARACTERS else "" for line in lines]
        tables += read_markdown(lines)
        lines = [_LOG_PREFIX.sub("", line) for line in lines]
        tables += read_ultralytics(lines) + read_ruled(lines) + read_boxed(lines)
        tables += read_separated(lines, whole=False) + read_aligned(lines) + read_pairs(lines)
    for table in tables:
        table.pooled |= table.logged and bool(_DETECTRON2.search(table.title))
    return sorted(tables, key=lambda table: table.first_line)
