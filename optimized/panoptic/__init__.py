"""Panoptic Quality, from the runs that two segment maps have in common."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import msgspec

from segcert.optimized.accumulator import Accumulator, image_names
from segcert.optimized.formats.coco_panoptic import SegmentMap, paired_maps, read_categories
from segcert.optimized.official import Accidents, first_change, to_blame
from segcert.optimized.panoptic.matching import CategoryTally, Match, match
from segcert.optimized.panoptic.qualities import KEYS, means, metrics, pooled, qualities
from segcert.optimized.panoptic.scene import VOID, PanopticScene, scene_of
from segcert.reference.errors import InputError
from segcert.reference.protocols import PanopticProtocol
from segcert.reference.results import ImageStats, Result, Value

_NEAR_MISSES_LISTED = 100
_REASONS = {
    "area-field": "A true segment's area field is not its pixel count, and panopticapi trusts the field.",
    "crowds": "An image has several crowds of one category, and panopticapi lets only the last excuse a "
    "prediction.",
    "filler-collision": "A segment's id is one above the last category id, and the official boundary PQ "
    "fills the interiors of segments with that number.",
}
_ACCIDENTS = Accidents("panopticapi", _REASONS, "crowds", standard_value="all", official_value="last")


class _Image(msgspec.Struct, frozen=True, gc=False):
    name: str | None
    tallies: list[CategoryTally]
    near_misses: list[Match]
    causes: list[str]
    """The accidents for which the other of `standard` and `panopticapi` counts this image differently."""
    otherwise: list[CategoryTally]
    """How it then counts it."""
    void: tuple[int, int, int] = (0, 0, 0)
    """The number of pixels, of those that are void in the truth, and of those of them that are predicted."""


class PanopticAccumulator(Accumulator[PanopticProtocol, _Image]):
    """PQ, SQ and RQ by class, and over all classes, things and stuff.

    >>> accumulator = PanopticAccumulator([{"id": 1, "isthing": 1}])
    >>> car = {"segments_info": [{"id": 5, "category_id": 1}]}
    >>> accumulator.update([car | {"ids": [[5, 5, 5, 5]]}], [car | {"ids": [[5, 5, 5, 0]]}])
    >>> accumulator.compute().metrics["pq"]
    0.75
    """

    _protocol_type = PanopticProtocol
    _part_type = _Image

    def __init__(self, categories: Any, protocol: PanopticProtocol | str | None = None) -> None:
        kinds = read_categories(categories)
        super().__init__(protocol, categories=[{"id": kind.id, "isthing": kind.isthing} for kind in kinds])
        self._classes = [(kind.label[0], str(kind.label[0])) for kind in kinds]
        self._positions = {kind.id: position for position, kind in enumerate(kinds)}
        self._stuff = frozenset(position for position, kind in enumerate(kinds) if not kind.isthing)
        self._filler = max((kind.id + 1 for kind in kinds if isinstance(kind.id, int)), default=None)

    def update(self, truth: Any, pred: Any, *, image_ids: Any = None) -> None:
        """Add images, each {"ids": array (H, W), "segments_info": [...]}. The id 0 is void."""
        pairs = paired_maps(truth, pred)
        names = image_names(image_ids, len(pairs))
        self._add([self._scored(*pair, name) for pair, name in zip(pairs, names, strict=True)], names)

    def compute(self) -> Result:
        if not self._parts:
            raise InputError("There are no images to score. Call update first.")
        totals = pooled((image.tallies for image in self._parts), len(self._positions))
        values, by_class = metrics(totals, self._stuff), [qualities(total) for total in totals]
        near = Counter(miss[0] for image in self._parts for miss in image.near_misses)
        return Result(
            metrics=values,
            per_class={key: [each[k] if each else None for each in by_class] for k, key in enumerate(KEYS)},
            counts={
                **{key: [getattr(total, key) for total in totals] for key in ("tp", "fp", "fn")},
                "near_misses": [near[total.category] for total in totals],
            },
            warnings=[*self._other_preset(values), *self._background_as_void()],
            images=sorted(self._images(), key=lambda image: image.name),
            details={"near_misses": self._nearest_misses()},
        )

    def classes(self) -> list[tuple[int | str, str]]:
        return self._classes

    def settings(self) -> dict[str, Any]:
        return {"things": [key for at, (key, _) in enumerate(self._classes) if at not in self._stuff]}

    def _scored(self, truth: SegmentMap, pred: SegmentMap, name: str | None) -> _Image:
        merged = self._stuff if self.protocol.stuff == "merged" else frozenset()
        scene = scene_of(truth, pred, self._positions, merged)
        tallies, near_misses = match(scene, self.protocol, self._filler)

        def counted(*toggled: str) -> list[CategoryTally]:
            return match(scene, _ACCIDENTS.toggled(self.protocol, toggled), self._filler)[0]

        on_void = {found: pixels for (true, found), pixels in scene.shared.items() if true == VOID}
        unlabelled = sum(on_void.values())
        void = sum(scene.shared.values()), unlabelled, unlabelled - on_void.get(VOID, 0)
        suspects = _ACCIDENTS.suspects(self.protocol, list(self._provoked(scene)))
        if not suspects or (otherwise := counted(*suspects)) == tallies:
            return _Image(name, tallies, near_misses, [], [], void)
        causes = to_blame(suspects, lambda suspect: counted(suspect) != tallies)
        return _Image(name, tallies, near_misses, causes, otherwise, void)

    def _provoked(self, scene: PanopticScene) -> Iterator[str]:
        """The accidents that this image could bring about. Only those are worth scoring again."""
        true = scene.truth.regions
        if any(region.stated != region.pixels for region in true.values()):
            yield "area-field"
        crowds = [region.category for region in true.values() if region.crowd]
        if len(set(crowds)) < len(crowds):
            yield "crowds"
        if self.protocol.overlap == "boundary" and self._filler in true | scene.pred.regions:
            yield "filler-collision"

    def _other_preset(self, values: dict[str, Value]) -> Iterator[str]:
        causes = {cause for image in self._parts for cause in image.causes}
        if not causes:
            return
        tallies = (image.otherwise if image.causes else image.tallies for image in self._parts)
        if change := first_change(values, metrics(pooled(tallies, len(self._positions)), self._stuff)):
            yield _ACCIDENTS.warning(self.protocol, causes, f"gives {change}")

    def _background_as_void(self) -> Iterator[str]:
        pixels, void, predicted = map(sum, zip(*(image.void for image in self._parts), strict=True))
        if predicted and 2 * void > pixels and not self._stuff:
            yield (
                f"{void / pixels:.0%} of the truth has the id 0, which is void here, so what is predicted "
                "there costs nothing. If 0 is background, as in images of cells, use the family objects."
            )

    def _images(self) -> Iterator[ImageStats]:
        for image in self._parts:
            if image.name is not None:
                rows = [list(msgspec.structs.astuple(tally)) for tally in image.tallies]
                yield ImageStats(image.name, means(image.tallies)["pq"], rows)

    def _nearest_misses(self) -> list[dict[str, Any]]:
        misses = [(image.name, *miss) for image in self._parts for miss in image.near_misses]
        misses.sort(key=lambda miss: (-miss[4], miss[0] is None, miss[0] or "", miss[1:4]))
        keys = ("image", "class", "truth_id", "pred_id", "iou")
        return [dict(zip(keys, miss, strict=True)) for miss in misses[:_NEAR_MISSES_LISTED]]
