"""What the small tables beside label maps share: they come as Python data, JSON or delimited text."""

import csv
import json
import os
import re
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Any

from segcert.optimized.formats.files import File
from segcert.optimized.formats.limits import LABELS, MAX_TABLE_BYTES
from segcert.optimized.readers.options import Table
from segcert.reference.errors import InputError

# With the exponent that numpy.savetxt writes.
_NUMBER = re.compile(r"[+-]?[0-9]+(\.[0-9]*)?([eE][+-][0-9]+)?")
# Neither a colour nor a spreadsheet's error, such as #REF!, starts a comment.
_COMMENT = re.compile(r"//|sep=.$|#(?![0-9a-fA-F]{6}(?:[0-9a-fA-F]{2})?\b|[A-Z/0]+[!?]|N/A)")


@dataclass(frozen=True)
class Line:
    """A line of text that is neither blank nor a comment."""

    where: str
    text: str

    @property
    def delimiter(self) -> str:
        unquoted = re.sub(r'"[^"]*"', "", self.text)
        return next((each for each in "\t;|," if each in unquoted), " ")

    def cells(self, delimiter: str | None = None) -> list[str]:
        delimiter = delimiter or self.delimiter
        text = self.text.strip() if delimiter == " " else self.text
        try:
            return [
                cell.strip() for cell in next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
            ]
        except csv.Error as error:
            raise InputError(f"{self.where} cannot be read: {error}.") from None


@dataclass(frozen=True)
class Loaded:
    """A table as `lines` of text or, if there are none, as `data`."""

    name: str
    lines: list[Line]
    data: Any = None


def table_path(table: Table | None) -> Path | None:
    """The file that holds the table. Text such as "255=1" or "road,car" is the table itself."""
    if isinstance(table, str) and re.search("[=,]|[0-9]:", table) and not os.path.isfile(table):
        return Path(table) if re.search(r"\.(txt|csv|tsv|json)$", table) else None
    return Path(table) if isinstance(table, str | os.PathLike) else None


def load_table(flag: str, table: Table) -> Loaded:
    path = table_path(table)
    if path is None and not isinstance(table, str):
        return Loaded(flag, [], table.tolist() if hasattr(table, "tolist") else table)
    name, text = (str(path), _text(path)) if path else (flag, str(table))
    if name.lower().endswith(".json") or re.match(r"\s*(\{|\[\s*[\"\[{0-9])", text):
        try:
            return Loaded(name, [], json.loads(text))
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"{name} is cut off or is not JSON ({error}). Write it again, with keys in double quotes."
            ) from None
    lines = [
        Line(f"{name}, line {number}" if path else name, line)
        for number, line in enumerate(re.split("\r\n?|\n", text), 1)
        if line.strip(' \t,;|"\xa0') and not _COMMENT.match(line.strip())
    ]
    if not lines:
        raise InputError(f"{name} is empty. Give {flag} one entry a line.")
    return Loaded(name, lines)


def _text(path: Path) -> str:
    if path.suffix.lower() in (".yaml", ".yml", ".xml", ".xlsx"):
        raise InputError(
            f"{path} is in a form that segcert does not read. Save it as CSV, JSON or plain text."
        )
    data = File(path).read(MAX_TABLE_BYTES + 1)
    if len(data) > MAX_TABLE_BYTES:
        raise InputError(
            f"{path} is over the limit of {MAX_TABLE_BYTES:,} bytes for a table. Is it the right file?"
        )
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it with the encoding UTF-8.") from None


def whole(value: Any) -> int | None:
    """The label that a cell stands for, if any.

    >>> whole(" 7 "), whole(7.0), whole("7.0"), whole("7.5"), whole("road"), whole(True)
    (7, 7, 7, None, None, None)
    """
    if isinstance(value, str) and _NUMBER.fullmatch(value.strip()):
        value = float(value)
    if isinstance(value, bool) or not isinstance(value, Real):
        return None
    number: Any = value
    return int(number) if LABELS.start <= number < LABELS.stop and number % 1 == 0 else None


def column_name(cell: object) -> str:
    """
    >>> column_name(" Train_ID ")
    'trainid'
    """
    return re.sub(r"[\W_]", "", str(cell).lower())
