"""The twelve COCO numbers of a set of tables under one protocol, with the faults that it asks for."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from segcert.optimized.averaging import Integers, Reals
from segcert.optimized.formats.coco import UNLISTED
from segcert.optimized.instance.lvis import FREQUENCIES
from segcert.optimized.instance.ranking import RECALLS, SIZES, Contest, Curves, Ranking, counted_in
from segcert.optimized.instance.tables import Pairs, Tables, equal_keys, unrolled
from segcert.optimized.sums import all_defined, defined, exact_mean
from segcert.reference.errors import InputError
from segcert.reference.protocols import InstanceProtocol
from segcert.reference.results import ImageStats, Result, Value

_RECALL_KEYS = ("ar1", "ar10", "ar100")


def reported_caps(protocol: InstanceProtocol) -> tuple[int | None, int]:
    """The cap of the headline AP, if it has one, and that of the figures by threshold and by size."""
    caps = protocol.max_detections
    if "headline-cap-100" not in protocol.faults:
        return caps[-1], caps[-1]
    if len(caps) < len(_RECALL_KEYS):
        raise InputError(
            "The fault headline-cap-100 needs three detection caps, as pycocotools does. "
            "Give three, or use --protocol standard."
        )
    return 100 if 100 in caps else None, caps[2]


@dataclass(frozen=True)
class Summary:
    tables: Tables
    ranking: Ranking
    protocol: InstanceProtocol

    @cached_property
    def metrics(self) -> dict[str, Value]:
        caps, (headline, others) = self.protocol.max_detections, reported_caps(self.protocol)
        curves = self._curves[others]
        values = {"ap": _mean(_precisions(self._curves[headline])[0]) if headline else None}
        by_size, thresholds = _precisions(curves), np.array(self.protocol.iou_thresholds)
        values |= {f"ap{level}": _mean(by_size[0][:, thresholds == level / 100]) for level in (50, 75)}
        values |= {f"ap_{name}": _mean(by_size[size]) for size, name in enumerate(SIZES) if size}
        for place, key in enumerate(_RECALL_KEYS):
            values[key] = _mean(self._recalls(caps[place])) if place < len(caps) else None
        recalls = _share(curves.matches, curves.counted[..., None])
        values |= {f"ar_{name}": _mean(recalls[size]) for size, name in enumerate(SIZES) if size}
        by_class, letters = _precisions(self._widest)[0].mean(axis=1), np.array([*self.tables.frequencies])
        for key, letter in FREQUENCIES.items():
            values[key] = _mean(by_class[letters == letter]) if self.protocol.rules == "lvis" else None
        return dict(values)

    def result(self, warnings: list[str]) -> Result:
        curves, categories = self._widest, self.tables.detections.category
        kept = categories[self.ranking.rank < self.protocol.max_detections[-1]]
        return Result(
            metrics=self.metrics,
            per_class={"ap": [*all_defined(_precisions(curves)[0].mean(axis=1))]},
            counts={
                "objects": curves.counted[0].tolist(),
                "detections": np.bincount(kept, minlength=self.tables.classes).tolist(),
                "matches": curves.matches[0].sum(axis=1).tolist(),
            },
            warnings=warnings,
            images=self._images(),
            details={"curves": _drawn(curves)},
        )

    @cached_property
    def _contest(self) -> Contest:
        tables, faults = self.tables, self.protocol.faults
        if self.protocol.result_area == "box" and np.isnan(tables.detections.box_area).any():
            raise InputError("The first result has a bbox, and another has none.")
        objects, pairs = tables.objects, tables.pairs
        unscored = np.array(["id-zero" in faults and key == 0 for key in tables.object_ids], bool)
        if "repeated-ids" in faults:
            stand_ins = _last_of_each_id(tables)
            objects, unscored, pairs = objects[stand_ins], unscored[stand_ins], _repeated(pairs, stand_ins)
        return Contest(tables.classes, objects, unscored, tables.detections, pairs, self.protocol)

    @cached_property
    def _curves(self) -> dict[int, Curves]:
        needed = {self.protocol.max_detections[-1], *reported_caps(self.protocol)}
        return {cap: self._contest.curves(self.ranking, cap) for cap in needed if cap}

    @property
    def _widest(self) -> Curves:
        return self._curves[self.protocol.max_detections[-1]]

    def _hits(self, cap: int) -> tuple[Integers, Reals]:
        """The detections that match under a cap, and at how many thresholds.

        Lower ranks choose later, so a lower cap changes no match.
        """
        hits = self._widest.hits
        chosen = np.flatnonzero((hits > 0) & (self.ranking.rank < cap))
        return chosen, hits[chosen].astype(np.float64)

    def _recalls(self, cap: int) -> Reals:
        chosen, hits = self._hits(cap)
        by_class = np.bincount(self.tables.detections.category[chosen], hits, self.tables.classes)
        return _share(by_class, self._widest.counted[0] * len(self.protocol.iou_thresholds))

    def _images(self) -> list[ImageStats]:
        """Each image's recall under the third cap: the mean over the classes that it holds."""
        tables, caps = self.tables, self.protocol.max_detections
        recalls = np.full(len(tables.images), np.nan)
        if len(caps) >= len(_RECALL_KEYS):
            objects = self._contest.objects[counted_in(self._contest.objects, self.protocol)[0]]
            groups, counted = np.unique(objects.image * tables.classes + objects.category, return_counts=True)
            chosen, hits = self._hits(caps[2])
            found = tables.detections[chosen]
            group = np.searchsorted(groups, found.image * tables.classes + found.category)
            by_group = np.bincount(group, hits, len(groups)) / (counted * len(self.protocol.iou_thresholds))
            image = groups // tables.classes
            recalls = _share(
                np.bincount(image, by_group, len(recalls)), np.bincount(image, None, len(recalls))
            )
        stats = (
            ImageStats(str(key), value)
            for key, value in zip(tables.images, all_defined(recalls), strict=True)
        )
        return sorted(stats, key=lambda image: image.name)


def _last_of_each_id(tables: Tables) -> Integers:
    """For each object of a listed category, in order of image, the last in the file that has its id."""
    objects, keys = tables.objects, tables.object_ids
    last = {keys[index]: index for index in np.argsort(objects.number).tolist() if keys[index] is not None}
    by_image = np.argsort(objects.image, kind="stable")
    listed = by_image[objects.category[by_image] != UNLISTED].tolist()
    return np.array([last.get(keys[index], index) for index in listed], np.int64)


def _repeated(pairs: Pairs, stand_ins: Integers) -> Pairs:
    """The pairs with each object as often as it stands in for one."""
    starts, counts, order = equal_keys(pairs.target, stand_ins)
    pair, members = unrolled(starts, counts)
    copies = Pairs(pairs.detection[pair], order[members], pairs.overlap[pair])
    return copies[np.lexsort((copies.target, copies.detection))]


def _precisions(curves: Curves) -> Reals:
    """AP by size, class and threshold; NaN where no object is counted."""
    return np.where(curves.counted[..., None] > 0, curves.precision.mean(axis=-1), np.nan)


def _drawn(curves: Curves) -> list[dict[str, list[float]] | None]:
    """Each class's precision, averaged over the thresholds, so that its mean is the class's AP."""
    recalls, precisions = RECALLS.round(2).tolist(), curves.precision[0].mean(axis=1).tolist()
    return [
        {"recall": recalls, "precision": precision} if counted else None
        for precision, counted in zip(precisions, curves.counted[0], strict=True)
    ]


def _share(part: Integers | Reals, whole: Integers) -> Reals:
    return part / np.where(whole > 0, whole, np.nan)


def _mean(values: Reals) -> float | None:
    return defined(exact_mean(values))
