"""`compare`: did the model get worse between two runs of `score`?"""

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal

import msgspec

from segcert.conformance.families import family_named
from segcert.conformance.gate import bootstrap
from segcert.conformance.gate.comparable import mismatches
from segcert.conformance.gate.guards import guards
from segcert.conformance.model.documents import StrPath
from segcert.conformance.model.family import Family
from segcert.conformance.model.scores import Scores, read_scores
from segcert.reference.errors import InputError

# So that a drop of exactly the allowed amount passes, though 0.8 - 0.7 exceeds 0.1 in floats.
_ROUNDING = 1e-12
_FEW_IMAGES = 20
_LISTED_IMAGES = 10


class Change(msgspec.Struct, frozen=True, kw_only=True, rename={"class_": "class"}):
    """One value in both runs."""

    metric: str
    class_: str | None
    """The class's name; None for an overall value. In JSON, and through `getattr`, it is `class`."""
    class_id: int | str | None
    base: float | None
    new: float | None
    difference: float | None
    interval: tuple[float, float] | None
    """The 95% interval of the difference."""
    max_drop: float | None
    """None if the value is not gated."""
    regressed: bool
    guards: str | None = None
    """The gated metric for whose sake this is gated too, if it is no metric of the family."""

    def __getattr__(self, name: str) -> Any:
        return self.class_ if name == "class" else object.__getattribute__(self, name)


class ImageChange(msgspec.Struct, frozen=True):
    name: str
    base: float
    new: float


class Comparison(msgspec.Struct, frozen=True, kw_only=True):
    format: str = "segcert.comparison/1"
    verdict: Literal["pass", "fail"]
    family: str
    changes: list[Change]
    image_metric: str
    worst_images: list[ImageChange]
    """Those that lost most in `image_metric`."""
    notes: list[str]
    seed: int


def compared(
    base: StrPath | Scores,
    new: StrPath | Scores,
    max_drop: Mapping[str, float | str] | None,
    seed: int,
) -> Comparison:
    paths = [each for each in (base, new) if not isinstance(each, Scores)]
    before, after = (each if isinstance(each, Scores) else read_scores(each) for each in (base, new))
    if differences := list(mismatches(before, after)):
        names = " and ".join(map(str, paths)) if len(paths) == 2 else "The two runs"
        raise InputError(f"{names} cannot be compared: {'; '.join(differences)}. Score both in the same way.")
    family = family_named(before.family)
    notes = [] if max_drop else [f"No --max-drop was given, so {family.metrics[0]} may not get worse at all."]
    gates = _gates(family, before, max_drop or {family.metrics[0]: 0})
    intervals = _intervals(family, before, after, seed, notes)
    changes = list(_guarded(family, before, after, _changes(family, before, after, gates, intervals), notes))
    if "pred" in before.digests and before.digests["pred"] == after.digests.get("pred"):
        notes.append("The two runs scored the same predictions.")
    if not (before.digests and after.digests):
        notes.append("A run comes from an accumulator, so the truth was compared only by its counts.")
    return Comparison(
        verdict="fail" if any(each.regressed for each in changes) else "pass",
        family=family.name,
        changes=changes,
        image_metric=family.image_metric,
        worst_images=_worst_images(family, before, after),
        notes=notes,
        seed=seed,
    )


_Place = tuple[str, int | None]
"""A key, and a position among the classes or None for the overall value."""


def _gates(family: Family, base: Scores, max_drop: Mapping[str, float | str]) -> dict[_Place, float]:
    """The allowed drop of each gated value. That of one class overrides that of all."""
    gates: dict[_Place, float] = {}
    for name, amount in sorted(max_drop.items(), key=lambda item: item[0].partition(":")[2] not in ("", "*")):
        key, _, wanted = name.partition(":")
        if key not in (family.per_class if wanted else (*family.metrics, *family.per_class)):
            raise InputError(
                f"--max-drop {name}: {family.name} has the metrics {', '.join(family.metrics)}, "
                f"and by class {', '.join(family.per_class)}."
            )
        places: list[int | None] = [None]
        if wanted not in ("", "*"):
            places = [at for at, each in enumerate(base.classes) if wanted in (each.name, str(each.id))]
        elif wanted or key not in family.metrics:
            places = [at for at, value in enumerate(base.per_class.get(key, ())) if value is not None]
        if not places:
            raise InputError(f"--max-drop {name}: the base run has no such class with a value.")
        gates |= dict.fromkeys(
            ((key, at) for at in places), _amount(name, amount, key in family.lower_is_better)
        )
    return gates


def _amount(name: str, given: float | str, unbounded: bool) -> float:
    try:
        amount = float(given)
    except ValueError:
        amount = math.nan
    if not 0 <= amount < (math.inf if unbounded else 1):
        reach = "from 0" if unbounded else "from 0 to under 1, as values are fractions: half a point is 0.005"
        raise InputError(f"--max-drop {name}={given}: give a number {reach}.")
    return amount


def _intervals(
    family: Family, base: Scores, new: Scores, seed: int, notes: list[str]
) -> dict[_Place, tuple[float, float] | None]:
    images = len(base.images)
    before, after = family.resampler(base), family.resampler(new)
    if not (before and after and any(image.rows for image in (*base.images, *new.images))):
        notes.append(
            f"There is no interval: {family.name} scores keep no statistics from which to resample images."
        )
        return {}
    if images < 2 or [each.name for each in base.images] != [each.name for each in new.images]:
        notes.append("There is no interval: it takes the statistics of two or more images, in both runs.")
        return {}
    if images < _FEW_IMAGES:
        notes.append(f"With only {images} images, the intervals are rough.")
    found: dict[_Place, tuple[float, float] | None] = {}
    for key, values in bootstrap.differences(before, after, images, seed).items():
        if key.endswith("[]"):
            found |= {(key[:-2], at): bootstrap.interval(each, images) for at, each in enumerate(values.T)}
        else:
            found[key, None] = bootstrap.interval(values, images)
    return found


def _value(scores: Scores, key: str, at: int | None) -> float | None:
    value = (
        scores.metrics.get(key)
        if at is None
        else scores.per_class[key][at]
        if key in scores.per_class
        else None
    )
    return None if value is None or math.isnan(value) else value


def _loss(family: Family, key: str, base: float, new: float) -> float:
    """By how much a value got worse."""
    return 0.0 if base == new else new - base if key in family.lower_is_better else base - new


def _changes(
    family: Family,
    base: Scores,
    new: Scores,
    gates: Mapping[_Place, float],
    intervals: Mapping[_Place, tuple[float, float] | None],
) -> Iterator[Change]:
    by_class = [(key, at) for key in family.per_class for at in range(len(base.classes))]
    for key, at in [*((key, None) for key in family.metrics), *by_class]:
        was, now, allowed = _value(base, key, at), _value(new, key, at), gates.get((key, at))
        if was is None and now is None and allowed is None:
            continue
        loss = math.inf if was is None or now is None else _loss(family, key, was, now)
        difference = None if was is None or now is None else 0.0 if was == now else now - was
        yield Change(
            metric=key,
            class_=None if at is None else base.classes[at].name,
            class_id=None if at is None else base.classes[at].id,
            base=was,
            new=now,
            difference=difference,
            interval=intervals.get((key, at)) if math.isfinite(loss) and was != math.inf else None,
            max_drop=allowed,
            regressed=allowed is not None and loss > allowed + _ROUNDING,
        )


def _guarded(
    family: Family, base: Scores, new: Scores, changes: Iterable[Change], notes: list[str]
) -> Iterator[Change]:
    """The changes, each gated one followed by its guards. One that is infinite twice passes only by those."""
    positions, listed = {each.id: at for at, each in enumerate(base.classes)}, set()
    for change in changes:
        found = []
        if change.max_drop is not None:
            at = None if change.class_id is None else positions[change.class_id]
            found = guards(family, base, new, change.metric, at, change.max_drop)
            if change.base == change.new == math.inf and not found:
                change = msgspec.structs.replace(change, regressed=True)
        yield change
        for guard in (each for each in found if (each.name, each.at) not in listed):
            listed.add((guard.name, guard.at))
            notes += [] if guard.reason in notes else [guard.reason]
            rise = guard.new - guard.base
            yield Change(
                metric=guard.name,
                class_=None if guard.at is None else base.classes[guard.at].name,
                class_id=None if guard.at is None else base.classes[guard.at].id,
                base=guard.base,
                new=guard.new,
                difference=rise,
                interval=None,
                max_drop=guard.allowed,
                regressed=(rise if guard.lower_is_better else -rise) > guard.allowed + _ROUNDING,
                guards=change.metric,
            )


def _worst_images(family: Family, base: Scores, new: Scores) -> list[ImageChange]:
    after = {image.name: image.value for image in new.images}
    both = [
        ImageChange(image.name, image.value, now)
        for image in base.images
        if image.value is not None and (now := after.get(image.name)) is not None
    ]
    losses = sorted(
        ((-_loss(family, family.image_metric, each.base, each.new), at) for at, each in enumerate(both))
    )
    return [both[at] for gain, at in losses[:_LISTED_IMAGES] if gain < 0]
