"""The lists of images and categories that COCO files share, and the ids that point into them."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import PureWindowsPath
from typing import Any, TypeAlias

import msgspec

from segcert.reference.errors import InputError

Id: TypeAlias = int | float | str
"""As it is written. 7 and 7.0 are one id, and "7" is another."""

SKIP_ADVICE = "Correct the ids, or leave those categories out with --skip-unknown-categories."


class Image(msgspec.Struct, frozen=True, gc=False):
    id: Id
    height: int | None = None
    width: int | None = None
    file_name: Id | None = None
    neg_category_ids: tuple[Id, ...] | None = None
    not_exhaustive_category_ids: tuple[Id, ...] | None = None


class Category(msgspec.Struct, frozen=True, gc=False):
    id: Id
    name: Id | None = None
    frequency: Any = None
    """In LVIS, r, c or f."""

    @property
    def label(self) -> tuple[int | str, str]:
        """The id, and the name to show."""
        key = canonical(self.id)
        return key, str(key if self.name is None else self.name)


def canonical(key: Id) -> int | str:
    """
    >>> canonical(7.0), canonical("7")
    (7, '7')
    """
    return int(key) if isinstance(key, float) else key


def spelling(key: Id | None) -> str:
    """The same for 7 and 7.0, and defined for any id, even one that nothing checks."""
    return repr(key).removesuffix(".0")


def id_order(key: int | str) -> tuple[bool, int | str]:
    """Numbers ascend by value and strings as text."""
    return isinstance(key, str), key


def listed_ids(keys: Iterable[Id], kind: str, name: str) -> list[int | str]:
    """The ids of the images or categories that a file lists, each of which must be whole and new."""
    found: dict[int | str, None] = {}
    for key in keys:
        if isinstance(key, float) and not key.is_integer():
            raise InputError(f"{name} has the {kind} id {key}. Give it a whole number or a string.")
        if key in found:
            raise InputError(f"{name} lists {kind} {key!r} twice. Give each {kind} one entry and its own id.")
        found[canonical(key)] = None
    return list(found)


def unknown_ids(used: Iterable[Id], known: Collection[Id], kind: str, name: str) -> str:
    """A sentence on the ids that are used but not known, with the likely cause; "" if there are none."""
    distinct, listed = dict.fromkeys(used), set(known)
    unknown = [key for key in distinct if key not in listed]
    if not unknown:
        return ""
    cause = _likely_cause(distinct, listed)
    return f"{name} uses {some(kind + ' id', unknown)}, which the truth does not list.{cause}"


def some(noun: str, items: Sequence[object]) -> str:
    """
    >>> some("image", ["a"]), some("image", range(9))
    ("image 'a'", 'images 0, 1, 2, 3, 4 and 4 more')
    """
    shown = ", ".join(f"{item!r:.80}" for item in items[:5])
    more = f" and {len(items) - 5:,} more" if len(items) > 5 else ""
    return f"{noun}{'s' * (len(items) > 1)} {shown}{more}"


def numbering_suspects(ids: Sequence[Id]) -> dict[str, dict[Id, Id]]:
    """The usual ways in which a model numbers these categories otherwise, each with the map that mends it.

    >>> numbering_suspects([1, 3])["to be positions in the list, from 0"]
    {0: 1, 1: 3}
    """
    numbers = sorted(key for key in ids if not isinstance(key, str))
    return {
        "off by one, too low": {key - 1: key for key in numbers},
        "off by one, too high": {key + 1: key for key in numbers},
        **{f"to be positions in the list, from {n}": dict(enumerate(numbers, n)) for n in (0, 1)},
    }


def map_advice(moves: Mapping[Id, Id], given: Iterable[Sequence[Id]] = ()) -> str:
    """`given` is the map that was applied before.

    >>> map_advice({0: 1, 1: 3, 4: 4})
    'add --pred-label-map 0=1,1=3'
    >>> map_advice({2: 3}, given=[(1, 2)])
    'change the map of the predictions to 1=3,2=3'
    """
    earlier = {old: moves.get(new, new) for old, new in given}
    moves = earlier | {old: new for old, new in moves.items() if old not in earlier}
    pairs = ",".join(f"{spelling(old)}={spelling(new)}" for old, new in moves.items() if old != new)
    if any(isinstance(key, str) for pair in moves.items() for key in pair):
        return f"change their category_id: {pairs}"
    return (
        f"change the map of the predictions to {pairs or 'none'}"
        if earlier
        else f"add --pred-label-map {pairs}"
    )


def renumbering_advice(used: Iterable[Id], known: Sequence[Id]) -> str:
    """A sentence on the first of the usual mistakes that would make all the used category ids known."""
    distinct = sorted(set(used), key=lambda key: id_order(canonical(key)))
    fitting = (moves for moves in numbering_suspects(known).values() if all(key in moves for key in distinct))
    return next((f"If so, {map_advice({key: moves[key] for key in distinct})}. " for moves in fitting), "")


def _by_file_name(images: Sequence[Image]) -> dict[Id, Id]:
    """The id of each image under its file's name, stem and number, where no other image has the same.

    >>> _by_file_name([Image(1, file_name="val/007.jpg")])
    {'val/007.jpg': 1, '007.jpg': 1, '007': 1, 7: 1}
    """
    owners: dict[Id, set[Id]] = {}
    for image in (each for each in images if each.file_name is not None):
        path = PureWindowsPath(str(image.file_name))  # Either slash divides folders.
        number: list[Id] = [int(path.stem)] if path.stem.isdecimal() and len(path.stem) < 100 else []
        for name in (str(image.file_name), path.name, path.stem, *number):
            owners.setdefault(name, set()).add(image.id)
    return {name: next(iter(keys)) for name, keys in owners.items() if len(keys) == 1}


def as_file_names(used: Collection[Id], images: Sequence[Image], *, quickly: bool) -> dict[Id, Id]:
    """The image that each id names, if all are names of files and that is not what they mean as ids.

    `quickly` gives up if a few of the files are not numbered otherwise than their images.
    """
    few = _by_file_name(images[:: len(images) // 16 + 1])
    if quickly and all(isinstance(name, str) or name == key for name, key in few.items()):
        return {}
    named = _by_file_name(images)
    fits = all(key in named for key in used) and any(named[key] != key for key in used)
    return named if fits else {}


def _likely_cause(used: Collection[Id], known: set[Id]) -> str:
    if {str(key) for key in used} <= {str(key) for key in known}:
        return " One side writes these ids as strings and the other as numbers."
    numbers = [key for key in used if not isinstance(key, str)]
    if len(numbers) < len(used):
        return ""
    for step, mend in ((1, "adding 1 to"), (-1, "taking 1 from")):
        if all(key + step in known for key in numbers):
            return f" The ids may be off by one: {mend} each would make all of them known."
    if all(0 <= key <= len(known) for key in numbers):
        return " They may be positions in the truth's list, whose own ids have gaps or start elsewhere."
    return ""


def check_numbering(
    ours: Iterable[tuple[Id, Id | None]], truth: Iterable[tuple[Id, Id | None]], kind: str, name: str
) -> None:
    """Refuse predictions whose own list of (id, name) gives one of the truth's names another id."""
    pairs = set(truth)
    id_by_name = {label: key for key, label in sorted(pairs, key=str) if label not in (None, "")}
    for key, label in ours:
        if label in id_by_name and (key, label) not in pairs:
            raise InputError(
                f"{name} gives {kind} {label!r} the id {key!r}, but the truth gives it "
                f"{id_by_name[label]!r}. Renumber the predictions with the truth's ids."
            )
