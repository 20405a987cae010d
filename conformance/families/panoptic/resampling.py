"""Panoptic Quality of resampled images, from each image's matches."""

import numpy as np

from segcert.conformance.families.resampling import by_image, over_classes
from segcert.conformance.model.family import Reals, Resampler
from segcert.conformance.model.scores import Scores
from segcert.optimized.averaging import quotient


def _qualities(tp: Reals, fp: Reals, fn: Reals, iou: Reals) -> dict[str, Reals]:
    size = tp + (fp + fn) / 2
    sq = np.where(size > 0, iou / np.maximum(tp, 1), np.nan)
    return {"pq": quotient(iou, size), "sq": sq, "rq": quotient(tp, size)}


def case_values(scores: Scores) -> dict[str, Reals]:
    return {f"{key}[]": own for key, own in _qualities(*by_image(scores, np.zeros(4))[..., :-1]).items()}


def resampler(scores: Scores) -> Resampler:
    table = by_image(scores, np.zeros(4))[..., :-1]
    things = np.array([each.id in scores.settings["things"] for each in scores.classes])
    groups = {"": np.ones_like(things), "_things": things, "_stuff": ~things}

    def resampled(weights: Reals) -> dict[str, Reals]:
        by_class = _qualities(*(weights @ table))
        means = {
            key + name: over_classes(by_class[key][:, groups[name]]) for key in by_class for name in groups
        }
        return means | {f"{key}[]": values for key, values in by_class.items()}

    return resampled
