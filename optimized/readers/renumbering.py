"""Read a --label-map: which label in the files stands for which class."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

from segcert.optimized.readers.options import Table
from segcert.optimized.readers.tables import Line, Loaded, column_name, load_table, whole
from segcert.reference.errors import InputError

_OLD = re.compile(r"(from|source|src|old|raw|original|input)(id|label|value|class)?|labelid|id|value")
_NEW = re.compile(r"(to|target|dst|new|mapped|output|train)(id|label|value|class)?|classid")
_ARROW = r"\s*(?:->|=>|→|[=:])\s*"
_FORM = "Each entry is a label and the class that it stands for, such as 255=1 or 255,1."


def read_renumbering(flag: str, table: Table, ignore_index: int | None) -> dict[int, int]:
    """
    >>> read_renumbering("--label-map", "255=1, 128=ignore", ignore_index=-1)
    {128: -1, 255: 1}
    >>> read_renumbering("--label-map", "1..3=0..2,8..9=0", ignore_index=None)
    {1: 0, 2: 1, 3: 2, 8: 0, 9: 0}
    """
    if isinstance(table, str) and table == "none":
        return {}
    found: dict[int, int] = {}
    loaded = load_table(flag, table)
    entries = _from_lines(loaded) if loaded.lines else _from_data(loaded)
    for where, old, new in (each for entry in entries for each in _spelled_out(*entry)):
        label = whole(old)
        target = ignore_index if isinstance(new, str) and new.lower() == "ignore" else whole(new)
        if label is None or target is None:
            raise InputError(f"{where} maps {old!r:.40} to {new!r:.40}, which are not both labels. {_FORM}")
        if found.setdefault(label, target) != target:
            raise InputError(
                f"{where} maps {label} to {target}, but also to {found[label]}. Keep one of them."
            )
    return dict(sorted(found.items()))


def renumbering_text(table: Mapping[int, int], ignore_index: int | None) -> str:
    """
    >>> renumbering_text({1: 0, 2: 1, 3: 2, 4: 3, 7: 7, 9: 255}, 255), renumbering_text({}, 255)
    ('1..4=0..3,9=ignore', 'none')
    """
    moves = sorted((old, new) for old, new in table.items() if old != new or new == ignore_index)
    entries = []
    for _, group in groupby(enumerate(moves), lambda each: (each[1][0] - each[0], each[1][1] - each[0])):
        run = [move for _, move in group]
        if len(run) > 3:
            entries.append(f"{run[0][0]}..{run[-1][0]}={run[0][1]}..{run[-1][1]}")
        else:
            entries += [f"{old}={'ignore' if new == ignore_index else new}" for old, new in run]
    return ",".join(entries) or "none"


def _spelled_out(where: str, old: Any, new: Any) -> Iterator[tuple[str, Any, Any]]:
    """A range of labels goes to one class, or to a range of the same length."""
    labels, targets = _range(old), _range(new)
    if labels and (not targets or len(targets) == len(labels)):
        yield from ((where, label, targets[at] if targets else new) for at, label in enumerate(labels))
    else:
        yield where, old, new


def _range(cell: Any) -> range:
    ends = re.fullmatch(r"(-?[0-9]{1,5})\.\.(-?[0-9]{1,5})", cell) if isinstance(cell, str) else None
    return range(int(ends[1]), int(ends[2]) + 1) if ends else range(0)


def _from_data(loaded: Loaded) -> Iterator[tuple[str, Any, Any]]:
    """A mapping, a list of pairs, or a list that is indexed by the label."""
    data = loaded.data
    if not isinstance(data, Mapping | Sequence):
        raise InputError(f"{loaded.name} is no table. {_FORM}")
    for key, value in data.items() if isinstance(data, Mapping) else enumerate(data):
        paired = isinstance(data, Sequence) and isinstance(value, list | tuple) and len(value) == 2
        old, new = value if paired else (key, value)
        yield loaded.name, old, new


def _from_lines(loaded: Loaded) -> Iterator[tuple[str, Any, Any]]:
    lines = loaded.lines
    for position, header in enumerate(lines[:-1]):
        if columns := _columns(header):
            for line in lines[position + 1 :]:
                cells = dict(enumerate(line.cells(header.delimiter)))
                yield line.where, cells.get(columns[0], ""), cells.get(columns[1], "")
            return
    # Lines without a digit above the first entry are a title, or a header in other words.
    first = next((position for position, line in enumerate(lines) if re.search("[0-9]", line.text)), 0)
    for line in lines[first:]:
        yield from _entries(line)


def _columns(header: Line) -> tuple[int, int] | None:
    names = [column_name(cell) for cell in header.cells()]
    old, new = ([at for at, name in enumerate(names) if role.fullmatch(name)] for role in (_OLD, _NEW))
    if not old or not new:
        return None
    if len(old) + len(new) > 2:
        raise InputError(f"{header.where} has several columns of labels. Keep two, named from and to.")
    return old[0], new[0]


def _entries(line: Line) -> Iterator[tuple[str, Any, Any]]:
    text = line.text.partition("#")[0]
    cells = [cell for cell in re.split(r"[\s,;|\"']+", re.sub(_ARROW, "=", text)) if cell]
    if cells and all(cell.count("=") == 1 for cell in cells):
        pairs = [cell.split("=") for cell in cells]
    elif len(cells) == 2 or (len(cells) > 2 and not re.search("[0-9=]", cells[2])):
        pairs = [cells[:2]]  # Any words that follow name the class.
    else:
        raise InputError(f"{line.where} reads {line.text.strip()!r:.60}. {_FORM}")
    return ((line.where, old, new) for old, new in pairs)
