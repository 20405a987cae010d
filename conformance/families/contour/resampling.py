"""The contour metrics of resampled images, from each image's values."""

import numpy as np

from segcert.conformance.families.contour import METRICS
from segcert.conformance.families.resampling import by_image, over_classes, over_images
from segcert.conformance.model.family import Reals, Resampler
from segcert.conformance.model.scores import Scores
from segcert.optimized.averaging import VALUE_OF


def resampler(scores: Scores) -> Resampler:
    family = METRICS
    keys = family.metrics
    # A class that an image lacks has no row, and is a case of two empty masks.
    distance, overlap = (
        VALUE_OF.get(scores.protocol[name], np.nan) for name in ("both_empty", "both_empty_overlap")
    )
    empty = np.array([distance if key in family.lower_is_better else overlap for key in keys])
    table = by_image(scores, empty)[..., :-1]
    table[
        ..., [all(scores.per_class[key][at] is None for key in keys) for at in range(len(scores.classes))]
    ] = np.nan

    def resampled(weights: Reals) -> dict[str, Reals]:
        by_class = {key: over_images(weights, values) for key, values in zip(keys, table, strict=True)}
        means = {key: over_classes(values) for key, values in by_class.items()}
        return means | {f"{key}[]": values for key, values in by_class.items()}

    return resampled
