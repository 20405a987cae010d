"""The contour metrics of resampled images, from each image's values."""

import numpy as np

from segcert.conformance.families.contour import METRICS
from segcert.conformance.families.resampling import by_image, over_images, overall
from segcert.conformance.model.family import Reals, Resampler
from segcert.conformance.model.scores import Scores
from segcert.optimized.averaging import VALUE_OF


def case_values(scores: Scores) -> dict[str, Reals]:
    """Each metric by image and class."""
    keys = METRICS.metrics
    # A class that an image lacks has no row, and is a case of two empty masks.
    distance, overlap = (
        VALUE_OF.get(scores.protocol[name], np.nan) for name in ("both_empty", "both_empty_overlap")
    )
    empty = np.array([distance if key in METRICS.lower_is_better else overlap for key in keys])
    table = by_image(scores, empty)[..., :-1]
    table[..., np.equal(scores.counts["cases"], 0)] = np.nan
    return {f"{key}[]": values for key, values in zip(keys, table, strict=True)}


def resampler(scores: Scores) -> Resampler:
    cases, averaging = case_values(scores), METRICS.protocol(changes=scores.protocol).averaging

    def resampled(weights: Reals) -> dict[str, Reals]:
        found = {}
        for key, values in cases.items():
            found[key] = over_images(weights, values)
            found[key.removesuffix("[]")] = overall(weights, values, found[key], averaging)
        return found

    return resampled
