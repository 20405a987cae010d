"""Read --colours and --class-names."""

from segcert.optimized.readers.class_rows import ClassRow, class_rows
from segcert.optimized.readers.options import Table
from segcert.optimized.readers.recoding import colour_text
from segcert.optimized.readers.tables import load_table
from segcert.reference.errors import InputError


def read_colours(table: Table) -> dict[int, int]:
    """The label of each colour, which is written as 0xRRGGBB. A label may have several colours.

    >>> read_colours([(0, 0, 0), "#0000ff"])
    {0: 0, 255: 1}
    """
    found: dict[int, int] = {}
    for label, row in _with_ids(class_rows(load_table("--colours", table))):
        if row.colour is None:
            raise InputError(
                f"{row.where} gives no colour. Each entry reads id,r,g,b with channels from 0 to 255, "
                "or id,#rrggbb."
            )
        if found.setdefault(row.colour, label) != label:
            raise InputError(
                f"{row.where} gives the colour {colour_text(row.colour)} to label {label}, but label "
                f"{found[row.colour]} has it too. Keep one of them."
            )
    return dict(sorted(found.items()))


def read_class_names(table: Table, num_classes: int | None, ignore_index: int | None) -> dict[int, str]:
    """The name of each class that has one.

    >>> read_class_names({0: "road", 1: "car", 255: "void"}, None, 255)
    {0: 'road', 1: 'car'}
    """
    loaded = load_table("--class-names", table)
    rows = class_rows(loaded)
    if rows[0].id is None and num_classes not in (None, len(rows)):
        raise InputError(
            f"{loaded.name} lists {len(rows)} names for {num_classes} classes, so they could land on the "
            "wrong ones. List one for each class from 0, or give each its id, as in 1,road."
        )
    found: dict[int, str] = {}
    for label, row in _with_ids(rows):
        if not row.name:
            raise InputError(f"{row.where} gives no name. Each entry reads name, or id,name.")
        if found.setdefault(label, row.name) != row.name:
            raise InputError(
                f"{row.where} names class {label}, which is already {found[label]!r}. Keep one name."
            )
        if label != ignore_index and (label < 0 or (num_classes is not None and label >= num_classes)):
            raise InputError(f"{row.where} names class {label}, which is no class. Check --num-classes.")
    if ignore_index is not None and rows[0].id is not None and max(found) == ignore_index != len(found) - 1:
        del found[ignore_index]
    return {label: name for label, name in found.items() if label >= 0}


def _with_ids(rows: list[ClassRow]) -> list[tuple[int, ClassRow]]:
    for row in rows:
        if (row.id is None) != (rows[0].id is None):
            raise InputError(
                f"{row.where} and the first entry differ in having an id. Give all one, or none."
            )
    return [(position if row.id is None else row.id, row) for position, row in enumerate(rows)]
