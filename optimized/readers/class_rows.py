"""Turn a table of classes, in the layouts that labelling tools and data sets use, into rows."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from segcert.optimized.readers.tables import Line, Loaded, column_name, whole
from segcert.reference.errors import InputError

_WRAPPERS = ("id2label", "categories", "labels", "classes", "names", "class_names", "label2id")
_IDS = ("id", "classid", "labelid", "categoryid", "index", "idx", "classindex", "value", "pixelvalue")
_ROLES = {
    "id": (*_IDS, "trainid"),
    "name": ("name", "classname", "labelname", "categoryname", "names", "classnames", "classes"),
    "either": ("class", "label", "category"),
    "colour": ("colour", "color", "rgb", "hex", "colorrgb", "rgbvalues", "hexcolor", "hexcolour"),
    "red": ("r", "red"),
    "green": ("g", "green"),
    "blue": ("b", "blue"),
}
_ROLE_OF = {word: role for role, words in _ROLES.items() for word in words}
_HEX = re.compile(r"(?:#|0x)([0-9a-f]{6})(?:[0-9a-f]{2})?", re.IGNORECASE)
_ID_FIRST = re.compile(r"""["']?(?P<id>-?[0-9]+)["']?[\s,;:=|.)]+(?P<name>.+)""")
_ID_LAST = re.compile(r"""(?P<name>.*?[^\s,;:=|])[\s,;:=|]+["']?(?P<id>-?[0-9]+)["']?""")
_LONGEST_LINE = 1000


@dataclass(frozen=True)
class ClassRow:
    """What one entry says about a class. Without an id, its position is the id."""

    where: str
    id: int | None = None
    name: str | None = None
    colour: int | None = None
    """Written as 0xRRGGBB."""


def class_rows(loaded: Loaded) -> list[ClassRow]:
    rows = _from_lines(loaded.lines) if loaded.lines else _from_data(loaded.name, loaded.data)
    if not rows:
        raise InputError(f"{loaded.name} lists no classes. Give one entry for each class.")
    return rows


def _from_data(name: str, data: Any) -> list[ClassRow]:
    if isinstance(data, Mapping):
        names, colours = data.get("classes"), data.get("palette")  # As in mmsegmentation's METAINFO.
        if (
            isinstance(names, list | tuple)
            and isinstance(colours, list | tuple)
            and len(names) == len(colours)
        ):
            return [
                _entry(f"{name}, entry {at}", *parts)
                for at, parts in enumerate(zip(names, colours, strict=True))
            ]
        if "regions_class_order" in data and isinstance(data.get("labels"), Mapping):
            raise InputError(
                f"{name} lists regions, not classes. In its place, give {_flags(data['labels'])}."
            )
        for key in _WRAPPERS:
            if isinstance(data.get(key), Mapping | list) and _colour(data[key]) is None:
                return _from_data(name, data[key])
        return [_entry(f"{name}, entry {key!r:.40}", key, value) for key, value in data.items()]
    if not isinstance(data, Sequence):
        raise InputError(f"{name} is no table. Give a list of classes, or a mapping from their ids.")
    return [_entry(f"{name}, entry {position}", value) for position, value in enumerate(data)]


def _flags(labels: Mapping[str, Any]) -> str:
    """For the labels of nnU-Net's dataset.json.

    >>> _flags({"background": 0, "whole tumor": [1, 2], "core": 2, "ignore": 3})
    "--region 'whole tumor=1,2' --region core=2 --ignore-index 3"
    """
    from shlex import quote

    listed = {name: re.sub(r"[][ ]", "", str(own)) for name, own in labels.items() if own != 0}
    return " ".join(
        f"--ignore-index {quote(own)}" if name == "ignore" else f"--region {quote(f'{name}={own}')}"
        for name, own in listed.items()
    )


def _entry(where: str, *parts: Any) -> ClassRow:
    """An item of a list, or a key with its value, whose parts are told apart by their look."""
    row = _named(where, parts[-1]) if isinstance(parts[-1], Mapping) else ClassRow(where)
    for part in (part for part in parts if not isinstance(part, Mapping)):
        if (colour := _colour(part)) is not None:
            row = replace(row, colour=colour)
        elif whole(part) is not None and row.id is None and len(parts) > 1:
            row = replace(row, id=whole(part))
        elif isinstance(part, str | int):
            row = replace(row, name=row.name or str(part))
        else:
            raise InputError(
                f"{where} holds {part!r:.40}, which is no id, name or colour (0 to 255 a channel)."
            )
    return row


def _named(where: str, fields: Mapping[Any, Any]) -> ClassRow:
    by_word = {column_name(key): value for key, value in fields.items()}
    if "trainid" in by_word and any(word in by_word for word in _IDS):
        raise InputError(f"{where} has an id and a train id. Keep the one that the classes go by.")
    found = {
        role: by_word[word] for role, words in _ROLES.items() for word in reversed(words) if word in by_word
    }
    for value in (by_word[word] for word in _ROLES["either"] if word in by_word):
        found.setdefault("name" if whole(value) is None else "id", value)
    if "id" in found and whole(found["id"]) is None:
        raise InputError(f"{where} has the id {found['id']!r:.40}. Ids are whole numbers.")
    colour = found.get("colour", [found.get(channel) for channel in ("red", "green", "blue")])
    name = found.get("name")
    return ClassRow(
        where, whole(found.get("id")), None if name is None else str(name), _colour(colour, bare=True)
    )


def _colour(value: Any, bare: bool = False) -> int | None:
    """
    >>> [hex(_colour(each)) for each in ("#804080", "(128, 64, 128)", [128, 64, 128, 255])]
    ['0x804080', '0x804080', '0x804080']
    """
    if isinstance(value, str):
        if found := _HEX.fullmatch(value.strip()) or (_HEX.fullmatch(f"#{value}") if bare else None):
            return int(found[1], 16)
        value = re.split(r"[\s,;]+", value.strip().removeprefix("rgb").strip("()[] "))
    if not hasattr(value, "__len__") or isinstance(value, Mapping) or len(value) not in (3, 4):
        return None
    channels = [level for each in value if (level := whole(each)) is not None and 0 <= level <= 255]
    return int.from_bytes(bytes(channels[:3])) if len(channels) == len(value) else None


def _from_lines(lines: list[Line]) -> list[ClassRow]:
    headers = [position for position, line in enumerate(lines) if _is_header(line, position == 0)]
    if headers:
        start = max(headers, key=lambda position: len(lines[position].cells()))
        if column_name(lines[start].text) not in _ROLE_OF:
            return _under_header(lines[start], lines[start + 1 :])
        lines = lines[start + 1 :]
    elif lines[0].text.strip() == "__ignore__":  # labelme gives it the id -1.
        lines = lines[1:]
    elif len(lines) == 1 and lines[0].delimiter != " " and _coloured(lines[0]) is None:
        return [ClassRow(lines[0].where, name=cell) for cell in lines[0].cells() if cell]
    coloured = [_coloured(line) for line in lines]
    for rows in (coloured, _numbered(lines, _ID_FIRST), _numbered(lines, _ID_LAST)):
        if 2 * rows.count(None) < len(rows):
            return _complete(lines, rows)
    return [ClassRow(line.where, name=_unquoted(line.text)) for line in lines]


def _is_header(line: Line, first: bool) -> bool:
    if first and _ROLE_OF.get(column_name(line.text)) in ("name", "either"):
        return True
    cells = line.cells()
    roles = {_ROLE_OF.get(column_name(cell)) for cell in cells} - {None}
    if any(whole(cell) is not None for cell in cells):
        return False
    if first and "name" in roles and line.delimiter != " ":
        return True
    return len(roles) >= 2 and (len(roles) >= 3 or bool(roles & {"id", "name", "either"}))


def _under_header(header: Line, lines: list[Line]) -> list[ClassRow]:
    titles, rows = header.cells(), []
    for line in lines:
        cells = line.cells(header.delimiter)
        if any(cells[len(titles) :]):
            if _ROLE_OF.get(column_name(titles[-1])) not in ("name", "either", "colour"):
                raise InputError(f"{line.where} has more cells than the header. Put names in quotes.")
            cells[len(titles) - 1] = header.delimiter.join(cells[len(titles) - 1 :])
        rows.append(_named(line.where, dict(zip(titles, cells, strict=False))))
    return rows


def _coloured(line: Line) -> ClassRow | None:
    """A line with a colour, and perhaps an id before it and a name anywhere."""
    cells = Line(line.where, re.sub(r"[\t;:=|()\[\]]", ",", line.text)).cells()
    numbers: list[Any] = []
    words, colours = [], []
    for cell in filter(None, cells):
        if all(whole(part) is not None for part in cell.split()):
            numbers += map(whole, cell.split())
        elif _HEX.fullmatch(cell):
            colours.append(_colour(cell))
        else:
            words.append(cell)
    has_id = len(numbers) > (0 if colours else 3)
    colour = colours[0] if colours else _colour(numbers[has_id:][:3])
    if colour is None:
        return None
    return ClassRow(line.where, numbers[0] if has_id else None, " ".join(words) or None, colour)


def _numbered(lines: list[Line], pattern: re.Pattern[str]) -> list[ClassRow | None]:
    matches = [pattern.fullmatch(line.text.strip(" \t,;")[:_LONGEST_LINE]) for line in lines]
    rows = [
        found and ClassRow(line.where, whole(found["id"]), _unquoted(found["name"]))
        for line, found in zip(lines, matches, strict=True)
    ]
    # In "class 1", "class 2" the numbers are part of the names.
    names = [row.name for row in rows if row]
    alike = len(set(names)) < len(names) and (pattern is _ID_LAST or len(set(names)) == 1)
    return [None] * len(rows) if alike else rows


def _complete(lines: list[Line], rows: Sequence[ClassRow | None]) -> list[ClassRow]:
    """Lines above the first entry are a title, unless positions are the ids and so every line counts."""
    found = [row for row in rows if row]
    start = rows.index(found[0]) if found[0].id is not None else 0
    for line, row in zip(lines[start:], rows[start:], strict=True):
        if row is None:
            raise InputError(
                f"{line.where} reads {line.text.strip()!r:.60}, unlike the other lines. "
                "Mend or remove it, or add a header such as id,name,r,g,b."
            )
    return found


def _unquoted(text: str) -> str:
    """
    >>> _unquoted(' "traffic light, small",, ')
    'traffic light, small'
    """
    text = text.strip().rstrip(",;").strip()
    quoted = len(text) > 1 and text[0] == text[-1] and text[0] in "\"'"
    return text[1:-1].replace('""', '"') if quoted else text
