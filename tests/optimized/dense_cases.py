"""Seeded inputs and protocols for the three families that take label maps, and a way to run them."""

from importlib import import_module

import numpy as np
import pytest

from segcert import InputError, optimized
from segcert.reference.presets import PRESETS
from tests.fixtures.agreement import differences, entries

FAMILIES = ("semantic", "probability", "contour")
every_family = pytest.mark.parametrize("family", FAMILIES)
DATA = ("truth", "pred", "probs", "logits")


def pick(rng, options):
    return options[rng.integers(len(options))]


def random_protocol(family, rng, keep=(), base=None):
    """Any protocol, equal to `base` in the conventions that `keep` names."""
    base = base or PRESETS[family]["standard"]
    values = {}
    for name, convention in base.conventions().items():
        # An error hides every value, so it is drawn less often than the other choices.
        words = [word for word in convention.words if word != "raise" or rng.random() < 0.3]
        numbers = [0.0, pick(rng, convention.usual)] if convention.number else []
        values[name] = getattr(base, name) if name in keep else pick(rng, words + numbers)
    if "dilation_ratio" in values and "dilation_ratio" not in keep:
        values["dilation_ratio"] = pick(rng, [0.0, 0.02, 0.2, 0.4, 1.0])
    return base.updated(values)


def blocky(rng, shape, labels):
    """A map of noise, of blocks, or of one label."""
    cell = pick(rng, [1, 1, 2, 3, 5, 9])
    present = rng.choice(labels, rng.integers(1, len(labels) + 2))
    coarse = rng.choice(present, [length // cell + 1 for length in shape])
    return coarse[np.ix_(*(np.arange(length) // cell for length in shape))]


def random_case(family, rng, images=None, classes=None):
    classes = classes or int(rng.integers(1, 5))
    ignore = pick(rng, [255, 255, None, -1, 0, classes - 1, classes])
    labels = [*range(classes), *([] if ignore is None else [ignore])]
    axes = pick(rng, [2, 2, 3])
    shapes = [rng.integers(1, 10 if axes == 2 else 5, axes) for _ in range(images or rng.integers(1, 4))]
    case = {"num_classes": classes, "ignore_index": ignore}
    case["truth"] = [blocky(rng, shape, labels) for shape in shapes]
    if family == "probability":
        weights = pick(rng, [None, rng.choice([0, 0.3, 1, 2.5], classes).tolist()])
        kind, levels = pick(rng, ["probs", "logits"]), pick(rng, [2, 10, 10_000])
        scale = 1 if kind == "probs" else pick(rng, [3, 60, -2000])
        scores = [rng.integers(levels + 1, size=(classes, *shape)) / levels * scale for shape in shapes]
        scores = [each.astype(pick(rng, [np.float32, np.float64])) for each in scores]
        return case | {kind: scores, "class_weights": weights}
    if family == "contour":
        case["spacing"] = pick(rng, [None, tuple(rng.choice([0.1, 0.8, 1, 2.5, 30], axes))])
    return case | {"pred": [blocky(rng, shape, labels) for shape in shapes]}


def new(family, case, **options):
    settings = {key: value for key, value in case.items() if key not in DATA}
    return getattr(optimized, f"{family.title()}Accumulator")(**settings | options)


def feed(accumulator, case, indices=None):
    """Give the chosen images to the accumulator, each with its index as id."""
    indices = range(len(case["truth"])) if indices is None else indices
    data = {key: [case[key][index] for index in indices] for key in DATA if key in case}
    if isinstance(accumulator, optimized.ContourAccumulator):
        for truth, pred, index in zip(data["truth"], data["pred"], indices, strict=True):
            accumulator.update(truth, pred, image_id=index)
    else:
        accumulator.update(**data, image_ids=indices)
    return accumulator


def computed(family, case, **options):
    return feed(new(family, case, **options), case).compute()


def assert_agrees(family, case, protocol, compute):
    """`compute()` gives the reference's counts and values, or both refuse."""
    try:
        expected = import_module(f"segcert.reference.{family}").evaluate(**case, protocol=protocol)
    except InputError:
        with pytest.raises(InputError):
            compute()
        return
    assert differences(entries(expected), entries(compute())) == {}, protocol
