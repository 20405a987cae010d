"""Small implementations of Panoptic Quality, each with one fault."""

import math

import numpy as np

from tests.conformance.plain_coco import PanopticQuality, band, nanmean
from tests.conformance.verdicts import caught_by

PLAIN = PanopticQuality()


def _packed(offset, dtype):
    """Counts a pair of ids through one number, as the official script does."""

    def shared(true, pred, true_id, pred_id):
        codes = (true.astype(dtype) if dtype else true) * np.array(offset).astype(dtype or true.dtype) + pred
        return np.count_nonzero(codes.astype(dtype or true.dtype) == np.int64(true_id * offset + pred_id))

    return shared


@caught_by("panoptic.area-field", "pq", kind="note")
def trusts_the_area_field(truth, pred, categories):
    return PanopticQuality(area=lambda segment, mask: segment["area"]).pq(truth, pred, categories)


@caught_by("panoptic.inclusive_threshold", "rq")
def matches_at_one_half(truth, pred, categories):
    return nanmean(PanopticQuality(matches=lambda iou: iou >= 0.5).by_class(truth, pred, categories)[2])


@caught_by("panoptic.void", "pq")
def void_stays_in_the_union(truth, pred, categories):
    return PanopticQuality(in_union=lambda mask, void: mask.sum()).pq(truth, pred, categories)


@caught_by("panoptic.void", "pq")
def nothing_is_excused(truth, pred, categories):
    return PanopticQuality(excused=lambda mask, void, crowds: False).pq(truth, pred, categories)


@caught_by("panoptic.on_void", "pq")
def only_crowds_excuse(truth, pred, categories):
    quality = PanopticQuality(excused=lambda mask, void, crowds: (mask & crowds).sum() > mask.sum() / 2)
    return quality.pq(truth, pred, categories)


@caught_by("panoptic.on_crowd", "pq")
def only_void_excuses(truth, pred, categories):
    quality = PanopticQuality(excused=lambda mask, void, crowds: (mask & void).sum() > mask.sum() / 2)
    return quality.pq(truth, pred, categories)


@caught_by("panoptic.crowd_rules", "pq")
def crowds_are_segments(truth, pred, categories):
    plain = [
        image | {"segments_info": [s | {"iscrowd": 0} for s in image["segments_info"]]} for image in truth
    ]
    return PLAIN.pq(plain, pred, categories)


@caught_by("panoptic.product_of_means", "pq")
def mean_sq_times_mean_rq(truth, pred, categories):
    _, sq, rq = PLAIN.by_class(truth, pred, categories)
    return nanmean(sq) * nanmean(rq)


@caught_by("panoptic.absent_class_in_mean", "pq")
def divides_by_all_categories(truth, pred, categories):
    return np.nansum(PLAIN.by_class(truth, pred, categories)[0]) / len(categories)


@caught_by("panoptic.unmatched_class_dropped", "pq")
def mean_of_matched_classes(truth, pred, categories):
    values = PLAIN.by_class(truth, pred, categories)[0]
    return nanmean(values[values > 0])


@caught_by("panoptic.segment_ids", "pq")
def pairs_packed_in_int32(truth, pred, categories):
    return PanopticQuality(shared=_packed(2**24, np.int32)).pq(truth, pred, categories)


@caught_by("panoptic.dtype", "pq")
def pairs_packed_in_the_type_of_the_ids(truth, pred, categories):
    return PanopticQuality(shared=_packed(2**24, None)).pq(truth, pred, categories)


@caught_by("panoptic.scale_24_bits", "pq")
def overlap_counted_in_float32(truth, pred, categories):
    def shared(true, pred, true_id, pred_id):
        return np.cumsum((true == true_id) & (pred == pred_id), dtype=np.float32)[-1].item()

    return PanopticQuality(shared=shared).pq(truth, pred, categories)


@caught_by("panoptic.range", "pq")
def sums_over_categories(truth, pred, categories):
    return np.nansum(PLAIN.by_class(truth, pred, categories)[0])


@caught_by("panoptic.category_ids", "pq")
def skips_category_zero(truth, pred, categories):
    values = PLAIN.by_class(truth, pred, categories)[0]
    return nanmean([value for value, each in zip(values, categories, strict=True) if each["id"]])


@caught_by("panoptic.class_order", "pq")
def lists_classes_by_id(truth, pred, categories):
    return PLAIN.by_class(truth, pred, sorted(categories, key=lambda each: each["id"]))[0]


@caught_by("panoptic.swapped_sides", "pq")
def bands_with_height_and_width_swapped(truth, pred, categories):
    quality = PanopticQuality(band=lambda mask: band(mask.reshape(mask.shape[::-1])).reshape(mask.shape))
    return quality.pq(truth, pred, categories)


@caught_by("panoptic.band_rounding", "pq")
def band_width_rounded_half_up(truth, pred, categories):
    quality = PanopticQuality(band=lambda mask: band(mask, rounding=lambda width: math.floor(width + 0.5)))
    return quality.pq(truth, pred, categories)


@caught_by("panoptic.filler-collision", "pq")
def interiors_painted_with_a_possible_id(truth, pred, categories):
    def bands(image):
        ids, areas = image["ids"].copy(), {}
        for segment in image["segments_info"]:
            mask = ids == segment["id"]
            areas[segment["id"]] = band(mask).sum()
            ids[mask & ~band(mask)] = max(each["id"] for each in categories) + 1
        return ids, areas

    painted = {id(image["ids"]): bands(image) for image in (*truth, *pred)}

    def iou(true, predicted, segment, guess):
        (first, true_areas), (second, areas) = painted[id(true)], painted[id(predicted)]
        shared, on_void = (PLAIN.shared(first, second, id_, guess["id"]) for id_ in (segment["id"], 0))
        union = true_areas[segment["id"]] + areas[guess["id"]] - shared - on_void
        return min(PLAIN.iou(true, predicted, segment, guess), shared and (shared / union if union else 1))

    return PanopticQuality(iou=iou).pq(truth, pred, categories)


@caught_by("panoptic.image_mean", "pq")
def mean_of_the_images(truth, pred, categories):
    return nanmean([PLAIN.pq([t], [p], categories) for t, p in zip(truth, pred, strict=True)])


@caught_by("panoptic.batch_split", "pq")
class MeanOfTheBatches:
    def __init__(self, categories):
        self.categories, self.values = categories, []

    def update(self, truth, pred):
        self.values.append(PLAIN.pq(truth, pred, self.categories))

    def compute(self):
        return nanmean(self.values)
