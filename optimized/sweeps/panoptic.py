"""One panoptic quality under many protocols. An image is matched once for those that treat it alike."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any

from segcert.optimized.accumulator import image_names
from segcert.optimized.formats.coco_panoptic import SegmentMap, paired_maps
from segcert.optimized.panoptic import PanopticAccumulator
from segcert.optimized.panoptic.matching import CategoryTally, match
from segcert.optimized.panoptic.qualities import metrics, pooled
from segcert.optimized.panoptic.scene import VOID, PanopticScene, scene_of
from segcert.optimized.sweeps import Sweep
from segcert.reference.protocols import PanopticProtocol
from segcert.reference.results import Value


class PanopticSweep(PanopticAccumulator, Sweep):
    """A part holds an image's tallies under each of the measured protocols."""

    def update(self, truth: Any, pred: Any, *, image_ids: Any = None) -> None:
        pairs = paired_maps(truth, pred)
        parts: list[Any] = [self._tallies(*pair) for pair in pairs]
        self._add(parts, image_names(image_ids, len(pairs)))

    def metric(self, key: str, protocol: PanopticProtocol) -> float | None:
        value = self._metrics[protocol][key]
        return None if value is None else float(value)

    @cached_property
    def _metrics(self) -> dict[PanopticProtocol, dict[str, Value]]:
        parts: Sequence[Any] = self._parts
        return {
            protocol: metrics(pooled(tallies, len(self._positions)), self._stuff)
            for protocol, tallies in zip(self.measured, zip(*parts, strict=True), strict=True)
        }

    def _tallies(self, truth: SegmentMap, pred: SegmentMap) -> list[list[CategoryTally]]:
        scenes = {
            rule: scene_of(truth, pred, self._positions, stuff)
            for rule, stuff in (("separate", frozenset[int]()), ("merged", self._stuff))
        }
        in_play = frozenset(self._in_play(scenes["separate"], scenes["merged"]))
        plain = [_plainest(protocol, in_play) for protocol in self.measured]
        counted = {each: match(scenes[each.stuff], each, self._filler)[0] for each in set(plain)}
        return [counted[each] for each in plain]

    def _in_play(self, scene: PanopticScene, merged: PanopticScene) -> Iterator[str]:
        yield from self._provoked(scene)
        if self._filler in scene.truth.regions | scene.pred.regions:
            yield "filler-collision"
        if merged.truth.merged_into or merged.pred.merged_into:
            yield "stuff"
        if any(ours != VOID and theirs == VOID for ours, theirs in scene.shared):
            yield "predicted_void"


@lru_cache(maxsize=1 << 13)
def _plainest(protocol: PanopticProtocol, in_play: frozenset[str]) -> PanopticProtocol:
    """The protocol with `standard`'s value for all that an image does not bring into play."""
    standard = vars(PanopticProtocol())
    idle = {name: standard[name] for name in ("stuff", "predicted_void", "crowds") if name not in in_play}
    return replace(protocol, **idle, faults=tuple(in_play.intersection(protocol.faults)))
