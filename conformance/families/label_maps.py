"""Cases whose `truth` is a batch of label maps: how they are drawn, cut down and shown."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from segcert.conformance.model.calls import Call, Limits
from segcert.fixtures.cases import Case

Labels = NDArray[np.int64]
MAPS = ("truth", "pred")


def chance(rng: Random, share: float) -> bool:
    """True in this share of draws. A draw of 0, towards which Hypothesis shrinks, gives False."""
    return rng.random() > 1 - share


def draw_settings(rng: Random, limits: Limits) -> dict[str, Any]:
    """`num_classes` and `ignore_index`."""
    classes = limits.fixed.get("num_classes") or rng.choice((*[2, 3, 3, 4] * 4, 5, 5, 1, 19, 19, 40))
    ignore = limits.fixed.get("ignore_index")
    if limits.varies("ignore_index"):
        inside = rng.choice((0, rng.randint(0, classes - 1)))
        outside = 255 if classes <= 255 else 65535
        ignore = rng.choice((*[outside] * 6, None, inside, inside, inside, rng.choice((-1, -100, classes))))
    return {"num_classes": classes, "ignore_index": ignore}


def draw_shape(rng: Random) -> tuple[int, int, int]:
    """Images, rows and columns."""
    count = rng.choice((*[1] * 9, *[2] * 5, 3, 3, 3, 5, 9, rng.choice((7, 17, 33))))
    if count > 3:
        return count, rng.randint(1, 2), rng.randint(2, 3)
    side, other = rng.randint(2, 5), rng.randint(2, 6)
    shapes = (*[(side, side)] * 8, *[(side, other)] * 5, (1, other), (other, 1), (1, 1), (18, 19))
    return count, *rng.choice(shapes)


def draw_classes(rng: Random, classes: int) -> list[int]:
    """The classes to paint with: all of them, or a few."""
    if classes <= 5 and not chance(rng, 0.25):
        return list(range(classes))
    return [rng.choice((rng.randint(0, classes - 1), classes - 1, 0)) for _ in range(rng.randint(1, 4))]


def paint(rng: Random, shape: Sequence[int], labels: Sequence[int]) -> Labels:
    """Random labels. A large map repeats a short pattern, which keeps the draws few."""
    pattern = [rng.choice(labels) for _ in range(min(int(np.prod(shape)), 53))]
    return np.resize(np.array(pattern, np.int64), tuple(shape))


def sprinkle(rng: Random, labels: Labels, others: Labels | int, share: float) -> Labels:
    """The map with about this share of its pixels taken from `others`."""
    taken = [chance(rng, share) for _ in range(min(labels.size, 47))]
    return np.where(np.resize(taken, labels.shape), others, labels)


def draw_truth(rng: Random, limits: Limits, settings: dict[str, Any], labels: Sequence[int]) -> Labels:
    """A batch of true maps, some with ignored pixels."""
    shape = draw_shape(rng)
    # The reference takes time for every pair of image and class.
    most = 1 if "several_images" in limits.without else max(2, 120 // settings["num_classes"])
    truth = paint(rng, (min(shape[0], most), *shape[1:]), labels)
    if settings["ignore_index"] is not None and chance(rng, 0.5):
        truth = sprinkle(rng, truth, settings["ignore_index"], 0.3)
        if chance(rng, 0.1):
            truth[-1] = settings["ignore_index"]
    if _must_guess_classes(limits):
        truth[:, -1, -1] = settings["num_classes"] - 1
    return truth


def _must_guess_classes(limits: Limits) -> bool:
    return not limits.varies("num_classes") and "num_classes" not in limits.fixed


def fits_settings(case: Case, limits: Limits) -> bool:
    """Whether the candidate can know the settings. To count classes it needs the last in each image."""
    classes, ignore, truth = case["num_classes"], case["ignore_index"], case["truth"]
    if _must_guess_classes(limits) and (ignore == classes - 1 or not all(classes - 1 in t for t in truth)):
        return False
    knows_ignore = limits.varies("ignore_index") or ignore == limits.fixed.get("ignore_index")
    return bool(knows_ignore and classes == limits.fixed.get("num_classes", classes))


def with_arrays(case: Case, change: Callable[[NDArray[Any]], NDArray[Any]]) -> Case:
    """The case with each of its maps and scores changed."""
    return {
        name: np.ascontiguousarray(change(value))
        if isinstance(value, np.ndarray) and value.ndim > 1
        else value
        for name, value in case.items()
    }


def select(case: Case, images: Sequence[int]) -> Case:
    return with_arrays(case, lambda array: array[list(images)])


def relabelled(case: Case, names: dict[int, int]) -> Case:
    """The case with some labels replaced, all at once, in its label maps and in the ignore label."""
    rename, ignore = (
        np.vectorize(lambda label: names.get(label, label), otypes=[np.int64]),
        case["ignore_index"],
    )
    maps = {name: rename(case[name]) for name in MAPS if name in case}
    return case | maps | {"ignore_index": names.get(ignore, ignore)}


def shapes(case: Case) -> list[tuple[int, ...]]:
    return [case["truth"].shape[1:]] * len(case["truth"])


def stacked(case: Case, dtype: Any = None) -> Case | None:
    """The case with each side's maps in one array; None if they differ in shape."""
    sides = [name for name in MAPS if name in case]
    alike = len({np.shape(image) for name in sides for image in case[name]}) <= 1
    return case | {name: np.asarray(case[name], dtype) for name in sides} if alike else None


def one_by_one(case: Case) -> list[Case]:
    """For a candidate that takes one pair at a time, without a batch axis."""
    return [
        case | dict(zip(MAPS, pair, strict=True)) for pair in zip(case["truth"], case["pred"], strict=True)
    ]


def transposed(case: Case) -> Case:
    return with_arrays(case, lambda array: array.swapaxes(-1, -2))


def _parts(length: int) -> Iterator[list[int]]:
    """Which positions to keep: a half, or all but one."""
    if length > 3:
        yield list(range(length // 2))
        yield list(range(length // 2, length))
    if length > 1:
        for dropped in range(length):
            yield [position for position in range(length) if position != dropped]


def cropped(case: Case) -> Iterator[Case]:
    """The case with fewer images, rows or columns."""
    count, *_, rows, columns = case["truth"].shape
    for kept in _parts(count):
        yield select(case, kept)
    for axis, length in ((-2, rows), (-1, columns)):
        for kept in _parts(length):
            yield with_arrays(case, lambda array: array.take(kept, axis))  # noqa: B023 - called at once
    if rows == columns > 1:
        yield with_arrays(case, lambda array: array[..., 1:, 1:])
        yield with_arrays(case, lambda array: array[..., :-1, :-1])


def slices(case: Case) -> Iterator[Case]:
    """The planes of a case of volumes."""
    for depth in range(case["truth"].shape[1] if case["truth"].ndim == 4 else 0):
        yield case | {name: case[name][:, depth] for name in MAPS}


def respellings(
    noun: str, dtypes: Sequence[type[np.integer]], *sides: str
) -> dict[str, Callable[[Case], Case | None]]:
    """These maps in each of the types, for cases whose labels and settings all fit it."""

    def respell(dtype: type[np.integer], case: Case) -> Case | None:
        held = case.get("num_classes", 0), case.get("ignore_index") or 0, *(case[s].max() for s in sides)
        fits = np.iinfo(dtype).min <= min(held) and max(held) <= np.iinfo(dtype).max
        return case | {side: case[side].astype(dtype) for side in sides} if fits else None

    return {f"{dtype.__name__} {noun}": partial(respell, dtype) for dtype in dtypes}


def ignored(case: Case, name: str = "truth") -> NDArray[np.bool_]:
    """Where a map holds the ignore label."""
    labels, ignore = case[name], case.get("ignore_index")
    return np.zeros(labels.shape, bool) if ignore is None else np.asarray(labels == ignore)


def ignores_a_class(case: Case) -> bool:
    return case["ignore_index"] in range(case["num_classes"])


def built_in(limits: Limits) -> list[dict[str, int]]:
    """Code for one data set may ignore its first or last class without being told."""
    if limits.varies("ignore_index") or limits.fixed.keys() & {"ignore_index", "regions"}:
        return []
    classes = limits.fixed.get("num_classes")
    return [{"ignore_index": label} for label in ((0, classes - 1) if classes else (0,)) if classes != 2]


def voided(case: Case, label: int) -> Case | None:
    """Each image with a copy beside it, whose truth is void."""
    if label in range(case["num_classes"]) or ignored(case).any():
        return None
    doubled = with_arrays(case, lambda array: np.concatenate([array, array], axis=-1))
    doubled["truth"][..., case["truth"].shape[-1] :] = label
    return doubled | {"ignore_index": label}


def omittable(case: Case) -> set[int]:
    if "regions" in case:
        return set()
    return {0, case["ignore_index"]} if ignores_a_class(case) else {0}


def enlarged(protocol: Any, case: Case, call: Call) -> Any:
    factor = int(np.prod(call.zoom)) * (call.repeat if protocol.averaging == "pooled" else 1)
    return replace(protocol, epsilon=protocol.epsilon / factor, smoothing=protocol.smoothing / factor)


def settled(case: Case, protocol: Any) -> bool:
    """False if the set, or an image that is scored on its own, has no true pixel that counts.

    Honest code then gives NaN, 0 or 1, leaves the image out, or raises. Also false if a class is absent
    under Laplace smoothing, (TP + 1) / (union + 2), which gives it a value that no convention names.
    """
    counts = ~ignored(case)
    if protocol.smoothing == protocol.epsilon != 0:
        labels = np.where(counts, [case["truth"], case["pred" if "pred" in case else "truth"]], -1)
        units = [labels] if protocol.averaging == "pooled" else labels.swapaxes(0, 1)
        classes = [label for label in range(case["num_classes"]) if label != case["ignore_index"]]
        if not all(np.isin(classes, unit).all() for unit in units):
            return False
    if protocol.background == "exclude":
        counts &= case["truth"] != 0
    by_image = counts.reshape(len(counts), -1).any(axis=1)
    return bool(by_image.any() if protocol.averaging == "pooled" else by_image.all())


def listed(array: NDArray[Any]) -> str:
    """An array in a line, without the batch axis if there is one image."""
    if array.size > 96:
        return f"an array of shape {array.shape}"
    shown = array[0] if len(array) == 1 else array
    return str((shown.astype(float).round(6) if array.dtype.kind == "f" else shown).tolist())


def described(case: Case, spelled: Callable[[NDArray[Any]], str] = listed) -> str:
    """The arrays of a case, and those of its settings that do not go without saying."""
    arrays = {name: spelled(case[name]) for name in (*MAPS, "probs", "logits") if name in case}
    if np.array_equal(case["truth"], case.get("pred", ())):
        arrays = {"truth = pred": arrays["truth"]}
    parts = [f"{name} = {text}" for name, text in arrays.items()]
    if classes := case.get("num_classes"):
        parts.append(f"{classes} class{'es' * (classes > 1)}")
    plain = {*MAPS, "probs", "logits", "num_classes"}
    if case.get("ignore_index") == 255 and not any(ignored(case, n).any() for n in MAPS if n in case):
        plain.add("ignore_index")
    if set(case.get("spacing") or [1]) == {1}:
        plain.add("spacing")
    settings = {name: value for name, value in case.items() if name not in plain and value is not None}
    return ", ".join([*parts, *(f"{name} {np.array(value).tolist()}" for name, value in settings.items())])


def maps(case: Case) -> Iterator[tuple[int, Labels, Labels]]:
    truth, pred = (np.where(ignored(case, name), -1, case[name].astype(np.int64)) for name in MAPS)
    return zip(range(len(truth)), truth, pred, strict=True)
