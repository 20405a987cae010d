"""3D Slicer's segments, and other masks that have a channel for each region."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from segcert.optimized.batches import Array
from segcert.optimized.errors import some
from segcert.optimized.lookalikes import are_scores, are_softmax, is_one_hot
from segcert.optimized.readers.grids import SlicerSegment
from segcert.reference.errors import InputError
from segcert.reference.regions import Regions


def merged(
    name: object, layers: Array, segments: Sequence[SlicerSegment]
) -> tuple[Array, tuple[SlicerSegment, ...]]:
    """One label map from layers along a last axis, and the segments as it numbers them."""
    distinct = len({each.label for each in segments}) == len(segments)
    numbered = tuple(
        SlicerSegment(each.name, 0, each.label if distinct else at) for at, each in enumerate(segments, 1)
    )
    labels = np.zeros(layers.shape[:-1], np.min_scalar_type(max(each.label for each in numbered)))
    for segment, new in zip(segments, numbered, strict=True):
        mask = _mask(name, layers, segment)
        if labels[mask].any():
            raise InputError(
                f"{name} has segments that overlap, so it is no label map. To score them by name, add "
                f"{_flags(each.name for each in segments)}."
            )
        labels[mask] = new.label
    return labels, numbered


def by_name(
    name: object, values: Array, segments: Sequence[SlicerSegment], regions: Regions
) -> NDArray[np.bool_]:
    """The mask of each region, along a first axis. A segment that the file lacks is empty."""
    layers = values if values.ndim == 4 else values[..., None]
    masks, positions = np.zeros((len(regions), *layers.shape[:-1]), bool), list(regions)
    for segment in segments:
        if segment.name in regions:
            masks[positions.index(segment.name)] |= _mask(name, layers, segment)
    return masks


def _mask(name: object, layers: Array, segment: SlicerSegment) -> NDArray[np.bool_]:
    if not 0 <= segment.layer < layers.shape[-1]:
        raise InputError(f"{name} lists the segment {segment.name} in a layer that it lacks. Save it again.")
    mask: NDArray[np.bool_] = layers[..., segment.layer] == segment.label
    return mask


def _flags(names: Iterable[str]) -> str:
    from shlex import quote

    return " ".join(f"--region {quote(name)}" for name in dict.fromkeys(names))


def review_segments(segments: Sequence[SlicerSegment], regions: Regions) -> list[str]:
    """The warnings about the segments of all files, unless they are refused."""
    labels: dict[str, set[int]] = {}
    for segment in segments:
        labels.setdefault(segment.name, set()).add(segment.label)
    if regions and not any(regions.values()):
        if labels and (unknown := [name for name in regions if name not in labels]):
            raise InputError(f"No file has a segment named {unknown[0]}. Choose from {', '.join(labels)}.")
    elif moved := [name for name, own in labels.items() if len(own) > 1]:
        return [
            f"3D Slicer gave {some(moved)} different label values in different files, and the values were "
            f"compared. To compare the segments by name, give {_flags(labels)}."
        ]
    return []


def region_axis(values: Array, regions: Regions, like: tuple[int, ...] | None, placed: bool) -> int | None:
    """The first or last axis, if it runs over the regions.

    `like` is the shape of the other side's image, and `placed` says that the first three axes are in space.
    """
    fitting = [axis for axis in ((-1, 0) if placed else (0, -1)) if values.shape[axis] == len(regions)]
    bare = not any(regions.values())
    for axis in fitting if values.ndim in (3, 4) and values.shape != like else ():
        others = np.moveaxis(values, axis, 0).shape[1:]
        if bare and like in (None, others):
            return axis
        if like not in (None, others) or not _are_masks(values, axis):
            continue
        # Alone, three axes are a volume, unless that volume is very thin and lacks the regions' labels.
        thin = not placed and 2 * len(regions) <= min(others) and max(map(max, regions.values())) > 1
        if like or values.ndim == 4 or thin:
            return axis
    return None


def _are_masks(values: Array, axis: int) -> bool:
    """Whether channels mark regions, which may overlap, and not one class at each pixel."""
    if are_scores(values):
        return not are_softmax(values, axis)
    top = values.max()
    return (
        top in (0, 1, 255) and bool(np.all((values == 0) | (values == top))) and not is_one_hot(values, axis)
    )


def misordered(masks: NDArray[np.bool_], regions: Regions) -> list[str]:
    """A remark if a region is larger than one that holds it, as when channels come in another order."""
    sizes = dict(zip(regions, map(np.count_nonzero, masks), strict=True))
    nested = ((a, b) for a in regions for b in regions if set(regions[a]) < set(regions[b]))
    if any(sizes[inner] > sizes[outer] for inner, outer in nested):
        return [
            "In the channels of {}, a region is larger than one that holds it. If the channels have another "
            "order than the regions, give the regions in their order with --region."
        ]
    return []
