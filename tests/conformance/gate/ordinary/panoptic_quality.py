"""Panoptic Quality from the table of shared pixels."""

from collections import Counter

import numpy as np


def evaluate(truth, pred, categories):
    iou_sum, weight = Counter(), Counter()
    for true_image, pred_image in zip(truth, pred, strict=True):
        codes = true_image["ids"].astype(np.int64) * 2**24 + pred_image["ids"]
        shared = Counter({divmod(code, 2**24): n for code, n in zip(*np.unique_counts(codes), strict=True)})
        for true in true_image["segments_info"]:
            weight[true["category_id"]] += 0 if true["iscrowd"] else 0.5
        for guess in pred_image["segments_info"]:
            kind, matched = guess["category_id"], False
            unlabelled = shared[0, guess["id"]]
            for true in true_image["segments_info"]:
                both = shared[true["id"], guess["id"]]
                if true["category_id"] != kind:
                    continue
                if true["iscrowd"]:
                    unlabelled += both
                elif (iou := both / (true["area"] + guess["area"] - both - shared[0, guess["id"]])) > 0.5:
                    iou_sum[kind] += iou
                    matched = True
            if matched or unlabelled <= guess["area"] / 2:
                weight[kind] += 0.5
    return {"pq": np.mean([iou_sum[kind] / weight[kind] for kind in weight if weight[kind] > 0])}
