"""Recognise a data set's classes under abbreviations and misspellings."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cache, lru_cache

from segcert.conformance.audit.datasets import CLASS_LISTS, SYNONYMS, ClassList, Names


@dataclass(frozen=True)
class ClassListMatch:
    classes: ClassList
    names: Mapping[str, str]
    """From each label that was recognised to the class's own name."""

    @property
    def missing(self) -> int:
        return len(self.classes.names) - len(self.names)


@lru_cache(maxsize=1 << 12)
def _letters(name: str) -> str:
    return re.sub(r"[\W\d_]", "", name)


@cache
def _spellings(name: str) -> frozenset[str]:
    groups = [group for group in SYNONYMS if _letters(name) in map(_letters, group)]
    return frozenset(map(_letters, (name, *(each for group in groups for each in group))))


_KNOWN = frozenset().union(*(_spellings(name) for each in CLASS_LISTS for name in each.names))


def is_class_name(label: str) -> bool:
    return _letters(label) in _KNOWN


def _abbreviates(label: str, name: str) -> bool:
    letters = iter(name)
    return len(label) > 1 and label[0] == name[0] and all(letter in letters for letter in label)


def _misspells(label: str, name: str) -> bool:
    if label[:1] != name[0]:
        return False
    return sorted(label) == sorted(name) or SequenceMatcher(None, label, name).ratio() >= 0.8


Likeness = Callable[[str, str], bool]


def _guess(likeness: Likeness) -> Likeness:
    # "tree" is a class in its own right, and not short for "terrace".
    return lambda label, name: label not in _KNOWN and any(likeness(label, each) for each in _spellings(name))


# The surest first.
_LIKENESSES: tuple[Likeness, ...] = (
    lambda label, name: label == _letters(name),
    lambda label, name: label in _spellings(name),
    _guess(lambda label, name: len(label) > 1 and name.startswith(label)),
    _guess(_abbreviates),
    _guess(_misspells),
)


def _assign(labels: Names, classes: ClassList) -> dict[str, str]:
    """Pair labels with classes, each at most once."""
    found: dict[str, str] = {}
    free = list(classes.names)
    for likeness in _LIKENESSES if any(map(is_class_name, labels)) else ():
        for label in (label for label in labels if label not in found):
            if name := next((each for each in free if likeness(_letters(label), each)), None):
                found[label] = name
                free.remove(name)
    # A few strange labels that stand exactly where the remaining classes do are those classes.
    places = [at for at, label in enumerate(labels) if label in found]
    span = labels[places[0] : places[-1] + 1] if places else ()
    placed = dict(zip(span, classes.names, strict=False))
    strange = {label: name for label, name in placed.items() if label not in found}
    fits = len(span) == len(classes.names) >= 5 * len(free) and list(strange.values()) == free
    return found | strange if fits else found


@lru_cache(maxsize=256)
def match_classes(labels: Names, metric: str | None) -> ClassListMatch | None:
    """The list that most of the labels come from; of several, one that they fill, or else the first.

    >>> match_classes(("ceil", "floor", "wall", "beam", "col", "windw", "door"), "iou").classes.title
    'S3DIS'
    """
    matches = [
        ClassListMatch(classes, _assign(labels, classes))
        for classes in CLASS_LISTS
        if classes.only_for is None or (metric or "").startswith(classes.only_for)
    ]
    best = max(matches, key=lambda match: (len(match.names), not match.missing))
    return best if len(best.names) >= max(3, 0.7 * len(labels)) else None
