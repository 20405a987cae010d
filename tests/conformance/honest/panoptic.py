"""Correct implementations of Panoptic Quality, under conventions that people use."""

import numpy as np

from tests.conformance.plain_coco import PanopticQuality, band, nanmean
from tests.conformance.verdicts import follows


@follows(
    ["pq", "pq_things", "pq_stuff"], overlap="mask", stuff="separate", predicted_void="miss", crowds="all"
)
def raises_on_an_empty_group(truth, pred, categories):
    values = PanopticQuality().by_class(truth, pred, categories)[0].tolist()
    scored = [
        (value, each["isthing"]) for value, each in zip(values, categories, strict=True) if value == value
    ]
    groups = {"pq": (0, 1), "pq_things": (1,), "pq_stuff": (0,)}
    members = {key: [value for value, kind in scored if kind in kinds] for key, kinds in groups.items()}
    return {key: sum(found) / len(found) for key, found in members.items()}


@follows("sq", overlap="mask", stuff="merged", dilation_ratio=None)
def merged_stuff_by_class_with_zero_for_absent(truth, pred, categories):
    stuff = {each["id"] for each in categories if not each["isthing"]}

    def merged(image):
        ids, firsts = image["ids"].copy(), {}
        for each in image["segments_info"]:
            key = ("stuff", each["category_id"]) if each["category_id"] in stuff else each["id"]
            ids[ids == each["id"]] = firsts.setdefault(key, each)["id"]
        return {"ids": ids, "segments_info": list(firsts.values())}

    values = PanopticQuality().by_class(list(map(merged, truth)), list(map(merged, pred)), categories)
    return np.nan_to_num(values[1]).astype(np.float32)


@follows("pq", overlap="boundary", dilation_ratio=0.01)
def boundary_pq_with_a_narrow_band(truth, pred, categories):
    return PanopticQuality(band=lambda mask: band(mask, 0.01)).pq(truth, pred, categories)


@follows("rq", stuff="separate")
def takes_its_overlap(truth, pred, categories, overlap, dilation_ratio):
    bands = {"mask": None, "boundary": lambda mask: band(mask, dilation_ratio)}
    return nanmean(PanopticQuality(band=bands[overlap]).by_class(truth, pred, categories)[2])
