"""Label maps of the sizes that people score, and beyond the range of narrow counters."""

import numpy as np

from segcert.conformance.families.realistic import beyond_bits, label_scenes, realistic
from segcert.conformance.families.semantic.cases import adapt
from segcert.conformance.model.calls import Limits
from segcert.conformance.model.suite import Large
from segcert.fixtures.cases import Case


def _mostly_one_class(limits: Limits) -> Case | None:
    """36 pixels, 34 of them hits of the last class."""
    classes = limits.fixed.get("num_classes", 2)
    truth = np.array([1] * 35 + [0]).reshape(1, 6, 6) * (classes - 1)
    pred = np.array([1] * 34 + [0] * 2).reshape(1, 6, 6) * (classes - 1)
    return adapt({"truth": truth, "pred": pred, "num_classes": classes}, limits)


def _mostly_void(limits: Limits) -> Case:
    return label_scenes(limits, 6, (33, 17), [5] if "several_images" in limits.without else [5, 1])


def _scans(limits: Limits) -> Case:
    """In a tenth of the images the last class is invented, and in another tenth it is missed."""
    case = label_scenes(limits, 3, (8, 8), [0.3] * 20, objects=1)
    for name, images in (("truth", slice(3, None, 10)), ("pred", slice(7, None, 10))):
        case[name][images][case[name][images] == case["num_classes"] - 1] = 0
    return case


LARGE = (
    beyond_bits(16, "a class", _mostly_one_class, (67, 67)),
    realistic(
        "wide", "wide street scenes", lambda limits: label_scenes(limits, 19, (32, 64), [0.5]), (32, 32)
    ),
    realistic("tall", "tall images of odd size that are mostly void", _mostly_void, (39, 33)),
    realistic(
        "many_classes",
        "photographs with many rare classes",
        lambda limits: label_scenes(limits, 150, (37, 49), [0.3]),
        (11, 11),
    ),
    realistic(
        "many_images",
        "a long series of small images",
        lambda limits: label_scenes(limits, 19, (4, 5), [0.5] * 301, objects=2),
        (8, 8),
    ),
    realistic("missed_objects", "scans in which an organ may be missed or invented", _scans, (8, 8)),
    beyond_bits(24, "a class", _mostly_one_class, (705, 705)),
    Large(
        "scale_31_bits",
        "the result is wrong once the batches add up to over 2^31 pixels",
        "The running totals are int32, and wrap. Keep them in int64.",
        _mostly_one_class,
        zoom=(321, 321),
        repeat=640,
        thorough=True,
    ),
)
