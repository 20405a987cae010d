"""COCO's AP at an IoU of 0.5, on boxes."""

import numpy as np


def _overlap(box, true):
    other = true["bbox"]
    width = min(box[0] + box[2], other[0] + other[2]) - max(box[0], other[0])
    height = min(box[1] + box[3], other[1] + other[3]) - max(box[1], other[1])
    shared = max(width, 0) * max(height, 0)
    union = box[2] * box[3] + (0 if true["iscrowd"] else other[2] * other[3] - shared)
    return shared / union if shared else 0


def evaluate(truth, pred):
    values = []
    for category in truth["categories"]:
        free = [each for each in truth["annotations"] if each["category_id"] == category["id"]]
        total = sum(not each["iscrowd"] for each in free)
        results = [each for each in pred if each["category_id"] == category["id"]]
        hits, seen = [], {}
        for result in sorted(results, key=lambda each: -each["score"]):
            image = result["image_id"]
            seen[image] = seen.get(image, 0) + 1
            if seen[image] > 100:
                continue
            near = [t for t in free if t["image_id"] == image and _overlap(result["bbox"], t) >= 0.5]
            best = max(near, key=lambda t: (not t["iscrowd"], _overlap(result["bbox"], t)), default=None)
            if best and best["iscrowd"]:
                continue
            free = [each for each in free if each is not best]
            hits.append(best is not None)
        if total:
            found = np.cumsum(hits)
            precision = found / np.arange(1, len(hits) + 1)
            values.append(
                np.mean([precision[found / total >= r].max(initial=0) for r in np.linspace(0, 1, 101)])
            )
    return {"ap50": np.mean(values)}
