"""Tell label maps from the arrays that look like them: planes by class, scores, and soft masks.

Each test looks at a few pixels first, so that a real label map costs next to nothing.
"""

import math
from collections.abc import Iterable

import numpy as np

from segcert.optimized.batches import Array
from segcert.optimized.errors import SideError

SUM_SLACK = 0.02
"""How far probabilities may be from summing to 1. Wide enough for a softmax in float16 or bfloat16."""
DARK = 64
"""A value below this is more likely a class number than part of a colour."""
_BYTE, _WORD = 255, 65535
_FEWEST_PIXELS = 16
_MOST_CHANNELS = 4
_NARROWEST_PICTURE = 16
BRIGHT = 185
"""Above the class numbers of the usual data sets, and below the three quarters of a smoothed edge."""


def sample_grid(shape: tuple[int, ...], pixels: int) -> tuple[slice, ...]:
    """The index of about so many pixels, evenly spread.

    >>> np.zeros((100, 1000))[sample_grid((100, 1000), 250)].shape
    (5, 50)
    """
    step = max(round((math.prod(shape) / pixels) ** (1 / len(shape))), 1)
    return tuple(slice(min(step, size) // 2, None, step) for size in shape)


def extra_axis(shape: tuple[int, ...], like: tuple[int, ...]) -> int | None:
    """The first or else the last axis, if the shape without it is `like`.

    >>> extra_axis((3, 8, 9), (8, 9)), extra_axis((8, 9, 3), (8, 9)), extra_axis((8, 9), (8, 9))
    (0, -1, None)
    """
    return 0 if shape[1:] == like else -1 if shape[:-1] == like else None


def one_hot_axis(array: Array, classes: int | None) -> int | None:
    """The first or last axis, if it is short enough to run over classes and marks one at each pixel.

    >>> planes = np.eye(3, dtype=int)[np.arange(64).reshape(8, 8) % 3]
    >>> one_hot_axis(planes, None), one_hot_axis(planes.T, 3), one_hot_axis(planes * 0, 3)
    (-1, 0, None)
    """
    return next((axis for axis in _class_axes(array, classes) if is_one_hot(array, axis)), None)


def is_one_hot(array: Array, axis: int) -> bool:
    planes = np.moveaxis(array, axis, 0)
    return all(
        _is_binary(each) and bool(np.all(np.count_nonzero(each, axis=0) == 1))
        for each in (planes[:, *[slice(1)] * (planes.ndim - 1)], _few_columns(planes), planes)
    )


def highest_along(array: Array, axis: int) -> Array:
    labels: Array = array.argmax(axis).astype(np.min_scalar_type(array.shape[axis]))
    return labels


def are_scores(array: Array) -> bool:
    """Whether some values can be neither labels nor colours."""
    return array.dtype.kind == "f" and any(
        bool(np.any(each != np.rint(each))) for each in (array[sample_grid(array.shape, 1024)], array)
    )


def likeliest(scores: Array, axis: int, classes: int | None) -> Array:
    """The first class with the highest logit or probability."""
    count = scores.shape[axis]
    if classes not in (None, count):
        raise SideError("pred", f"has scores for {count} classes, but there are {classes}, counting class 0.")
    if np.isnan(scores.max()):
        raise SideError("pred", "holds the score nan. Has the model diverged?")
    if are_softmax(scores, axis) is False:
        raise SideError(
            "pred",
            f"has {count} scores a pixel from 0 to 1 that do not sum to 1, as from a sigmoid for each class. "
            "Such classes may overlap, and leave out the background: score each as a mask of its own.",
        )
    return highest_along(scores, axis)


def with_background(foreground: Array, logits: bool) -> Array:
    """The scores of two classes, from the one channel of a model that ends in a sigmoid.

    >>> with_background(np.array([[0.25]]), logits=False).tolist()
    [[0.75], [0.25]]
    """
    wide = foreground.astype(np.float64)
    return np.concatenate([np.zeros_like(wide) if logits else 1 - wide, wide])


def are_softmax(scores: Array, axis: int) -> bool | None:
    """Whether scores from 0 to 1 sum to 1 along the axis. None if they are outside that range, as logits."""
    planes = np.moveaxis(scores, axis, 0)
    few = planes[:, *sample_grid(planes.shape[1:], 256)].astype(np.float64)
    if not np.all((few >= 0) & (few <= 1)):
        return None
    return bool(np.all(np.abs(few.sum(axis=0) - 1) <= SUM_SLACK))


def channel_count(volume: Array, classes: int | None) -> int | None:
    """The number of slices of a volume that are more likely channels, such as colours or masks by class.

    Real slices are many, and each overlaps the next.

    >>> channel_count(np.zeros((3, 64, 64)), None), channel_count(np.zeros((9, 64, 64)), None)
    (3, None)
    """
    for axis in _class_axes(volume, classes):
        planes = np.moveaxis(volume, axis, 0)
        if min(planes.shape[1:]) < _NARROWEST_PICTURE:
            continue
        if len(planes) <= _MOST_CHANNELS:
            # Slices of a volume differ in their class numbers, where channels repeat them or lack them.
            alike = np.all(planes == planes[0]) or np.count_nonzero(planes.any(axis=(1, 2))) == 1
            if alike or not 1 < planes[planes != _BYTE].max(initial=0) < DARK:
                return len(planes)
            continue
        if not _is_binary(few := _few_columns(planes)):
            continue
        marks = np.count_nonzero(few, axis=0)
        one_a_class = len(planes) in (classes, (classes or 0) - 1) and few.any()
        if one_a_class or (marks.max() == 1 and marks.mean() >= 1 / 4):
            return len(planes)
    return None


def are_class_planes(volume: Array, classes: int | None) -> bool:
    """Whether its slices are masks by class without the background's: several, and none overlaps another."""
    count = None if classes == 2 else channel_count(volume, classes)
    if count is None or not _is_binary(volume):
        return False
    planes = volume if len(volume) == count else np.moveaxis(volume, -1, 0)
    return bool(planes.any(axis=(1, 2)).sum() > 1 and np.count_nonzero(planes, axis=0).max() == 1)


def is_picture(array: Array) -> bool:
    """Whether a last axis of three or four holds colours, or one grey repeated, and not slices or classes."""
    if array.ndim != 3 or min(array.shape[:2]) < _NARROWEST_PICTURE:
        return False
    if are_scores(array) or is_one_hot(array, -1):
        return False
    if np.all(array[..., 1:3] == array[..., :1]):
        return array.shape[-1] == 3 or bool(np.all(array[..., 3] == 255))
    marked = array[(array > 0) & (array < 255)]
    return bool(array.min() >= 0 and (marked.max() >= DARK if marked.size else array.max() == 255))


def is_soft(labels: Array) -> bool:
    """Whether whole numbers are shades of a mask: mostly black or white, with levels that form no regions.

    >>> is_soft(np.array([[0, 0, 0, 60, 130, 200, 255, 255, 255]] * 2, np.uint8))
    True
    >>> is_soft(np.array([[0, 0, 0, 60, 130, 200, 255, 255, 255]] * 2, np.uint8).repeat(3, axis=1))
    False
    """
    step = max(len(labels) // (64 if labels.ndim == 2 else 8), 1)
    rows = labels[:-1:step]
    top = int(rows.max(initial=0))
    shift = 8 * (top > 255)
    if not BRIGHT <= top <= 65535 or rows.min() < 0:
        return False
    if not np.any((rows >= BRIGHT << shift) & (rows < 255 << shift)):
        return False
    inner = (rows[:, 1:] == rows[:, :-1]) & (rows == labels[1::step])[:, :-1]
    levels = rows[:, :-1].astype(np.intp) >> shift
    pixels, within = (np.bincount(each.ravel(), minlength=256) for each in (levels, levels[inner]))
    thin = (2 * within < pixels)[16:255].sum()
    broad = np.count_nonzero(pixels[16:255]) - thin
    # The best JPEG leaves only specks next to black and to white.
    specked = thin and not broad and pixels[1] and pixels[255] > pixels[254] > 0 and not pixels[16:240].any()
    return bool((specked or thin >= 3) and thin > broad and 2 * pixels[16:240].sum() < levels.size)


def ramp_share(labels: Array) -> float:
    """The share of the steps along some rows that are part of a ramp, as interpolation leaves at an edge.

    Noise is no ramp, since it goes down as often as it goes on up, and nor is a thin class or two.

    >>> [ramp_share(np.array([row] * 16)) for row in ([0, 0, 1, 2, 3, 4, 4], [0, 0, 4, 1, 3, 0, 0])]
    [0.75, 0.0]
    """
    rows = labels[(*sample_grid(labels.shape[:-1], 64), slice(None))]
    before, at, after = rows[..., :-2], rows[..., 1:-1], rows[..., 2:]
    lone = (before != at) & (at != after)
    ramps = at[lone & ((before < at) == (at < after))]
    if ramps.size < max(32, 0.75 * np.count_nonzero(lone)) or len(set(ramps.tolist())) < 3:
        return 0.0
    return float(ramps.size / np.count_nonzero(before != at))


def are_logits(low: float, high: float) -> bool:
    """Whether values reach further below 0 than interpolation takes a mask."""
    return low < -max(1, high / 4)


def as_logit(threshold: float) -> float:
    """A threshold between 0 and 1 is a probability."""
    return math.log(threshold / (1 - threshold)) if 0 < threshold < 1 else threshold


def cutoff(threshold: float, samples: Iterable[Array], ignore_index: int | None) -> float | None:
    """The stored value above which a pixel is foreground, or None if the samples are masks of 0 and 1.

    Files are judged together, since in a single one, 255 may be the foreground or the ignore label.

    >>> [cutoff(0.5, [np.array(each)], 255) for each in ([0, 1, 255], [0, 255], [0.1, 0.9], [-4.0, 7.5])]
    [None, 127.5, 0.5, 0.0]
    """
    seen: set[int] = set()
    for values in samples:
        if values.dtype.kind == "f" and np.any(values % 1):
            low, high = values.min(), values.max()
            if low > -_BYTE / 4 and high > _BYTE / 2:
                return _share(threshold, _BYTE)
            return as_logit(threshold) if are_logits(low, high) else threshold
        seen.update(np.unique(values).tolist())
        if not seen <= {0, 1, ignore_index}:
            break
    if 1 in seen and seen <= {0, 1, ignore_index}:
        return None
    return _share(threshold, 1 if min(seen) < 0 or max(seen) == 0 else _BYTE if max(seen) <= _BYTE else _WORD)


def _share(threshold: float, white: int) -> float:
    """A threshold between 0 and 1 is a share of white."""
    return threshold * white if 0 < threshold < 1 else threshold


def _class_axes(array: Array, classes: int | None) -> list[int]:
    """Those of the first and the last axis that may run over classes or channels."""
    axes = []
    for axis in (0, -1) if array.ndim > 2 and array.size else ():
        size, others = array.shape[axis], array.shape[1:] if axis == 0 else array.shape[:-1]
        short = size == classes or array.ndim > 3 or (size <= 256 and 2 * size <= min(others))
        if size > 1 and short and math.prod(others) >= _FEWEST_PIXELS:
            axes.append(axis)
    return axes


def _few_columns(planes: Array) -> Array:
    return planes[:, *sample_grid(planes.shape[1:], 144)]


def _is_binary(array: Array) -> bool:
    """Whether it holds only 0 and one of the two usual marks."""
    top = array.max()
    return top in (0, 1, 255) and np.count_nonzero(array) == np.count_nonzero(array == (top or 1))
