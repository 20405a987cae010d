"""The object metrics of resampled images, from each image's values and sums."""

import numpy as np

from segcert.conformance.families.objects import METRICS
from segcert.conformance.families.resampling import by_image, over_classes, over_images
from segcert.conformance.model.family import Reals, Resampler
from segcert.conformance.model.scores import Scores
from segcert.optimized.objects.tallies import COLUMNS, figures
from segcert.reference.protocols import ObjectsProtocol


def _table(scores: Scores) -> Reals:
    return by_image(scores, np.full(len(METRICS.metrics) + len(COLUMNS), np.nan))[..., :-1]


def case_values(scores: Scores) -> dict[str, Reals]:
    return {f"{key}[]": values for key, values in zip(METRICS.metrics, _table(scores), strict=False)}


def resampler(scores: Scores) -> Resampler:
    protocol, keys = ObjectsProtocol().updated(scores.protocol), METRICS.metrics
    table = _table(scores)
    values, tallies = table[: len(keys)], table[len(keys) :]
    left_out = np.where(np.isnan(tallies[0, 0]), np.nan, 0)

    def resampled(weights: Reals) -> dict[str, Reals]:
        if protocol.averaging == "pooled":
            by_class = {key: own + left_out for key, own in figures(weights @ tallies, protocol).items()}
        else:
            by_class = {key: over_images(weights, own) for key, own in zip(keys, values, strict=True)}
        means = {key: over_classes(own) for key, own in by_class.items()}
        return means | {f"{key}[]": own for key, own in by_class.items()}

    return resampled
