"""The lists of images and categories that COCO files share, and the ids that point into them."""

from collections.abc import Collection, Iterable, Sequence
from typing import TypeAlias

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


class Category(msgspec.Struct, frozen=True, gc=False):
    id: Id
    name: Id | None = None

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
