"""Turn what a validation loop hands over into one array for each image."""

import math
from collections.abc import Iterator
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from segcert.optimized.errors import Side, SideError
from segcert.reference.errors import InputError

Array: TypeAlias = NDArray[Any]


def numbers(value: Any, side: Side) -> Array:
    """An array of booleans, integers or floats, without a copy if `value` can give one."""
    if type(value) is not np.ndarray and np.ma.is_masked(value):  # `np.ma` is slow to import.
        raise SideError(side, "is a masked array. Fill its masked pixels first.")
    try:
        array = np.asarray(_in_memory(value))
    except (TypeError, ValueError, RuntimeError) as error:  # Such as a ragged list.
        raise SideError(side, f"cannot be read as an array: {error}") from error
    if array.dtype.name == "bfloat16":
        array = array.astype(np.float32)
    if array.dtype.kind not in "biuf":
        raise SideError(side, f"holds values of type {array.dtype}. Give an array of real numbers.")
    return array


def _in_memory(value: Any) -> Any:
    """A PyTorch tensor off its graph and its device, in a type that NumPy has."""
    if not hasattr(value, "detach"):
        return value
    tensor = value.detach().cpu()
    return tensor.float() if tensor.is_floating_point() and tensor.element_size() < 4 else tensor


def images(batch: Any, side: Side, bare_axes: int = 2) -> list[Array]:
    """The images of a stack or a list. An array with only `bare_axes` axes is one image.

    >>> [len(images(batch, "truth")) for batch in ([[0, 1], [1, 0]], np.zeros((3, 2, 2)), [])]
    [1, 3, 0]
    """
    if isinstance(batch, list | tuple) and (not batch or numbers(batch[0], side).ndim >= bare_axes):
        return [numbers(image, side) for image in batch]
    stack = numbers(batch, side)
    return list(stack) if stack.ndim > bare_axes else [stack]


def paired(truths: list[Array], preds: list[Array]) -> list[tuple[Array, Array]]:
    if len(truths) != len(preds):
        raise InputError(
            f"truth has {len(truths)} images and pred has {len(preds)}. Give one prediction for each image."
        )
    return list(zip(truths, preds, strict=True))


def check_map(labels: Array, side: Side) -> None:
    if labels.ndim not in (2, 3) or not labels.size:
        raise SideError(side, f"has shape {labels.shape}, but a label map has 2 or 3 axes and some pixels.")


def check_maps(truth: Array, pred: Array) -> None:
    check_map(truth, "truth")
    if pred.shape != truth.shape:
        raise SideError(
            "pred", f"has shape {pred.shape}, but its truth has {truth.shape}. Give label maps of one shape."
        )


def checked_threshold(threshold: Any) -> float:
    if isinstance(threshold, bool) or not isinstance(threshold, Real) or not math.isfinite(threshold):
        raise InputError(f"threshold must be a finite number, such as 0.5, not {threshold!r}.")
    return float(threshold)


def slabs(array: Array, most: int) -> Iterator[Array]:
    """Views of at most `most` items that cover the array in C order, so that copies of them stay small.

    >>> [slab.tolist() for slab in slabs(np.arange(6).reshape(2, 3), 2)]
    [[0], [1, 2], [3], [4, 5]]
    """
    if array.size <= most:
        yield array
    elif len(array) == 1:
        yield from slabs(array[0], most)
    else:
        middle = len(array) // 2
        yield from slabs(array[:middle], most)
        yield from slabs(array[middle:], most)


def flat(array: Array, dtype: type[np.generic] | None = None) -> Array:
    """The items in C order, aligned and read-only: one form, for which a kernel is compiled once."""
    view = np.ascontiguousarray(array, dtype).reshape(-1)
    view = view if view.flags.aligned else view.copy()
    view.flags.writeable = False
    return view
