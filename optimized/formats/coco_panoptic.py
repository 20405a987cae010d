"""Read COCO panoptic annotations: the JSON files, and segment maps given as arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from segcert.optimized.formats.coco_lists import Category, Id, Image, canonical, listed_ids
from segcert.optimized.formats.json_files import Layout
from segcert.reference.errors import InputError


class Kind(Category, frozen=True, gc=False, kw_only=True):
    isthing: bool | int


class SegmentInfo(msgspec.Struct, frozen=True, gc=False):
    id: Annotated[int, msgspec.Meta(ge=-(2**63), le=2**63 - 1)]
    category_id: Id
    iscrowd: bool | int | None = None
    area: float | None = None


class PanopticEntry(msgspec.Struct, frozen=True, gc=False):
    image_id: Id
    file_name: str
    segments_info: list[SegmentInfo]


class PanopticTruth(msgspec.Struct):
    annotations: list[PanopticEntry]
    categories: list[Kind]
    images: list[Image] | None = None


class PanopticResults(msgspec.Struct):
    annotations: list[PanopticEntry]
    categories: list[Category] | None = None


_ENTRY = "Each annotation needs image_id, file_name and segments_info, and each segment id and category_id."
TRUTH = Layout(
    PanopticTruth,
    "a COCO panoptic data set",
    "The truth comes first, with the lists annotations and categories (id and isthing each); "
    f"if this holds predictions, the two are swapped. {_ENTRY}",
)
RESULTS = Layout(PanopticResults | list[PanopticEntry], "a COCO panoptic result", _ENTRY)
_CATEGORIES = Layout(list[Kind], "a list of panoptic categories", "Give each one an id and isthing.")
_SEGMENTS = Layout(list[SegmentInfo], "a list of segments", "Give each one a whole id and a category_id.")


@dataclass(frozen=True)
class SegmentMap:
    """One side of one image."""

    pixels: NDArray[Any]
    """Segment ids (H, W), or the colours that spell them (H, W, 3)."""
    segments: Sequence[SegmentInfo]
    painted_in: str
    listed_in: str
    """What messages call the pixels and the list."""
    skip_unknown_categories: bool = False


def read_categories(categories: Any) -> list[Kind]:
    kinds: list[Kind] = _CATEGORIES.read(categories, "categories")
    listed_ids((kind.id for kind in kinds), "category", "categories")
    return [Kind(canonical(kind.id), kind.name, isthing=kind.isthing == 1) for kind in kinds]


def paired_maps(truth: Any, pred: Any) -> list[tuple[SegmentMap, SegmentMap]]:
    """Check two lists of {"ids", "segments_info"}; one such dictionary is one image."""
    true, found = _segment_maps(truth, "truth"), _segment_maps(pred, "pred")
    if len(true) != len(found):
        raise InputError(f"There are {len(true)} true images and {len(found)} predicted. Give one of each.")
    return list(zip(true, found, strict=True))


def _segment_maps(images: Any, side: str) -> list[SegmentMap]:
    listed = images if isinstance(images, Sequence) else [images]
    return [
        image if isinstance(image, SegmentMap) else _segment_map(image, f"{side}[{index}]")
        for index, image in enumerate(listed)
    ]


def _segment_map(image: Any, name: str) -> SegmentMap:
    if not isinstance(image, Mapping) or not {"ids", "segments_info"} <= image.keys():
        raise InputError(f'{name} must be a dictionary with "ids" and "segments_info".')
    painted_in, listed_in = f'{name}["ids"]', f'{name}["segments_info"]'
    try:
        ids = np.asarray(image["ids"])
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"{painted_in} is not an array ({error}).") from None
    if ids.ndim != 2 or ids.dtype.kind not in "biuf":
        raise InputError(
            f"{painted_in} has the shape {ids.shape} and the type {ids.dtype}. Give one whole number for "
            "each pixel, as (H, W); the id of a colour is R + 256 G + 65536 B."
        )
    return SegmentMap(ids, _SEGMENTS.read_data(image["segments_info"], listed_in), painted_in, listed_in)
