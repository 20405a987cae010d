"""The semantic metrics of resampled images, from each image's TP, FP and FN."""

from typing import Any

import numpy as np

from segcert.conformance.families.resampling import by_image, over_images, overall
from segcert.conformance.families.semantic import METRICS
from segcert.conformance.model.family import Reals, Resampler
from segcert.conformance.model.scores import Scores
from segcert.optimized.averaging import ClassRules
from segcert.optimized.labels import IGNORED
from segcert.optimized.semantic.tally import PixelTally


def _values(counts: Reals, rules: ClassRules, protocol: Any) -> dict[str, Reals]:
    """The values by class and the overall ones of each unit, from counts of 3 × units × classes."""
    _, units, slots = counts.shape
    unit, slot = np.nonzero(counts.any(axis=0))
    label = np.where(slot == slots - 1, IGNORED, slot)
    tally = PixelTally(units, unit, label, counts[:, unit, slot].T.astype(np.int64))
    found = tally.overall_values(rules, protocol)
    for key, grid in tally.class_values(rules, protocol).items():
        found[f"{key}[]"] = np.tile(grid.fill, (units, 1))
        found[f"{key}[]"][grid.unit, grid.label] = grid.values
    return found | {"f1[]": found["dice[]"]}


def _tallied(scores: Scores) -> tuple[Reals, ClassRules, Any]:
    protocol, ignore = METRICS.protocol(changes=scores.protocol), scores.settings["ignore_index"]
    rules = ClassRules.of(protocol, len(scores.classes), IGNORED if ignore is None else ignore)
    if scores.settings.get("regions"):
        rules = ClassRules.free(len(scores.classes))
    return by_image(scores, np.zeros(3)), rules, protocol


def case_values(scores: Scores) -> dict[str, Reals]:
    return _values(*_tallied(scores))


def resampler(scores: Scores) -> Resampler:
    counts, rules, protocol = _tallied(scores)
    images = {} if protocol.averaging == "pooled" else _values(counts, rules, protocol)

    def resampled(weights: Reals) -> dict[str, Reals]:
        found = {key: over_images(weights, values) for key, values in images.items()}
        found = found or _values(weights @ counts, rules, protocol)
        for key, mean in METRICS.per_class.items():
            each = images.get(f"{key}[]", np.empty(0))
            found[mean] = overall(weights, each, found[f"{key}[]"], protocol.averaging)
        return found

    return resampled
