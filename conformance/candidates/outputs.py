"""The places in a result where a metric may be, or the counts from which one follows."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from segcert.conformance.candidates.naming import bare
from segcert.conformance.candidates.standalone import picking
from segcert.conformance.model.calls import Reading

Path: TypeAlias = tuple[str | int, ...]

_LONGEST_TUPLE = 16
_COUNT_NAMES = {
    "matrix": r"hist|cm|conf(usion)?(mat(rix)?)?",
    "tp": r"tps?|(area)?inter(sect(ion)?)?s?",
    "union": r"(area)?unions?",
    "fp": "fps?",
    "fn": "fns?",
}


@dataclass(frozen=True)
class Pick:
    """Where one metric is in a result."""

    path: Path = ()
    per_class: bool = False
    skipped: int = 0
    """1 if the values start at class 1."""
    scale: str = ""
    present: tuple[bool, ...] = ()
    gathered: tuple[str | None, str | None] | None = None
    """For values that are not in one list, the `prefix` and `field` of `picking.by_class`."""
    counted: tuple[str, tuple[tuple[str, Path], ...]] | None = None
    """For a result that holds counts, the metric that follows from them, and the path of each kind."""

    def read(self, result: Any, classes: Sequence[int]) -> Reading:
        """Raises ValueError if the result has another shape."""
        try:
            found, path = result, self.path
            if self.counted:
                found = picking.divided(result, *self._division(classes))
            elif self.gathered and result is not None:
                for step in self.path:
                    found = found[step]
                found, path = picking.by_class(found, classes, *self.gathered), ()
            value: Reading = picking.reading(
                found, path, self.per_class, self.skipped, self.scale, self.present
            )
        except (AttributeError, LookupError, TypeError, ValueError):
            raise ValueError(f"it returned {sketch(result)}") from None
        return value

    def source(self, result: str, classes: Sequence[int]) -> str:
        """An expression that does what `read` does."""
        options = {
            name: each for name, each in vars(self).items() if each and name not in ("gathered", "counted")
        }
        if self.counted:
            result = f"divided({result}, {', '.join(map(repr, self._division(classes)))})"
        elif self.gathered:
            steps = "".join(f"[{step!r}]" for step in options.pop("path", ()))
            result = f"by_class({result}{steps}, {list(classes)}, {self.gathered[0]!r}, {self.gathered[1]!r})"
        return f"reading({', '.join([result, *(f'{name}={value!r}' for name, value in options.items())])})"

    def _division(self, classes: Sequence[int]) -> tuple[str, dict[str, Path], bool]:
        key, paths = self.counted or ("", ())
        return (
            key,
            dict(paths),
            len(classes) - self.skipped == 1 and not {"matrix", "transposed"} & {*dict(paths)},
        )

    @property
    def paths(self) -> list[Path]:
        """The parts of the result that it reads."""
        return [path for _, path in self.counted[1]] if self.counted else [self.path]

    def overlaps(self, other: "Pick") -> bool:
        """One reads what the other does, or a part of it."""
        if self.gathered or other.gathered:
            return (self.path, self.gathered) == (other.path, other.gathered)
        return any(a[: len(b)] == b[: len(a)] for a in self.paths for b in other.paths)

    @property
    def keys(self) -> list[str]:
        """The names on the way to it."""
        return [step for step in (*self.path, *(self.gathered or ())) if step and isinstance(step, str)]

    @property
    def words(self) -> list[str]:
        """The same, unless it is just one item of what they name."""
        return [] if not self.gathered and self.path and isinstance(self.path[-1], int) else self.keys


def sketch(result: Any, depth: int = 2) -> str:
    """A result in a few words."""
    if isinstance(result, dict):
        return "a dict with the keys " + ", ".join(list(result)[:12]) if result else "an empty dict"
    if isinstance(result, list):
        short = depth and len(result) <= 6
        return (
            f"[{', '.join(sketch(each, depth - 1) for each in result)}]" if short else f"{len(result)} values"
        )
    return f"{result:.6g}" if isinstance(result, float) else repr(result)


def counts_in(
    results: Sequence[Any], known: Sequence[Mapping[str, Any]], labels: Mapping[Path, str], path: Path = ()
) -> Iterator[tuple[str, int, Path]]:
    """The parts of the results on some examples that are counts: the kind, the classes skipped, and the path.

    A part that is no known count on every example is still taken for the one that it is named after.
    """
    shapes = list(map(_shape, results))
    for kind in known[0]:
        for skipped in range(1 + (np.ndim(known[0][kind]) == 1)):
            reduce = np.sum if kind in picking.TOTALS else np.squeeze
            wanted = [reduce(each[kind][skipped:]) for each in known]
            if shapes == [each.shape for each in wanted] and all(
                np.allclose(np.array(a, float).squeeze(), b, 0, 0.01)
                for a, b in zip(results, wanted, strict=True)
            ):
                yield kind, skipped, path
                return
    name = bare(labels.get(path) or str(path[-1] if path else ""))
    for kind in (kind for kind, pattern in _COUNT_NAMES.items() if re.fullmatch(pattern, name)):
        for skipped in range(1 + (kind != "matrix")):
            if shapes == [np.squeeze(each[kind][skipped:]).shape for each in known]:
                yield kind, skipped, path
                return
    first = results[0]
    short = isinstance(first, dict) or (isinstance(first, list) and len(first) <= _LONGEST_TUPLE)
    if short and all(type(each) is type(first) and len(each) == len(first) for each in results):
        for step in first if isinstance(first, dict) else range(len(first)):
            parts = [each.get(step) if isinstance(each, dict) else each[step] for each in results]
            yield from counts_in(parts, known, labels, (*path, step))


def places(result: Any, classes: Sequence[int], path: Path = ()) -> Iterator[Pick]:
    """Every number and list of numbers in a result, the outermost first."""
    shape = _shape(result)
    if shape == ():
        yield Pick(path)
        return
    if classes and shape and len(shape) == 1:
        yield from _lists(Pick(path, per_class=True), shape[0], classes)
    if not isinstance(result, list | dict):
        return
    if shape and shape == shape[:1] * 2 and path and isinstance(path[-1], str):
        # The cells of a named square table are pairs of classes or objects.
        return
    if classes:
        yield from _gathered(result, classes, path)
    if isinstance(result, dict) or len(result) <= _LONGEST_TUPLE:
        for step, item in result.items() if isinstance(result, dict) else enumerate(result):
            if not (isinstance(step, str) and step.isdigit() and isinstance(item, dict)):
                yield from places(item, classes, (*path, step))


def _shape(value: Any) -> tuple[int, ...] | None:
    """Without the axes of length 1; None for what is no array of numbers."""
    try:
        return None if isinstance(value, dict) else np.array(value, float).squeeze().shape
    except (TypeError, ValueError):
        return None


def _lists(pick: Pick, length: int, classes: Sequence[int]) -> Iterator[Pick]:
    yield pick
    if length == len(classes) - 1 and classes[0] == 0:
        yield replace(pick, skipped=1)


def _gathered(result: list[Any] | dict[str, Any], classes: Sequence[int], path: Any) -> Iterator[Pick]:
    """Values by class that are spread over keys or records."""
    items: dict[Any, Any] = dict(enumerate(result)) if isinstance(result, list) else result
    numbered = [re.fullmatch(r"(.*?)(\d+)", key) for key in items if isinstance(key, str)]
    groups: dict[str | None, list[Any]] = {}
    for match in filter(None, numbered):
        if int(match[2]) in classes:
            groups.setdefault(match[1], []).append(items[match[0]])
    if not groups and len(items) == len(classes):
        groups[None] = list(items.values())
    for prefix, members in groups.items():
        if all(isinstance(each, dict) for each in members):
            yield from (Pick(path, True, gathered=(prefix, field)) for field in members[0])
        elif isinstance(result, dict) and all(_shape(each) == () for each in members):
            yield Pick(path, True, gathered=(prefix, None))
