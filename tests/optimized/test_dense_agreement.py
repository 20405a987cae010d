"""The semantic, probability and contour accumulators against the fixtures and the reference."""

import numpy as np
import pytest

from segcert import InputError
from segcert.reference.presets import PRESETS
from tests.fixtures.agreement import differences, entries, expectations
from tests.optimized.dense_cases import (
    assert_agrees,
    computed,
    every_family,
    feed,
    new,
    random_case,
    random_protocol,
)

FIXED_AT_UPDATE = {
    "semantic": (),
    "probability": ("pixels", "ignored_pixels"),
    "contour": ("surface", "frame", "background", "tolerance", "dilation_ratio", "band"),
}


def check_seed(family, seed, **shape):
    rng = np.random.default_rng(seed)
    case, protocol = random_case(family, rng, **shape), random_protocol(family, rng)
    assert_agrees(family, case, protocol, lambda: computed(family, case, protocol=protocol))


@every_family
@pytest.mark.usefixtures("either_way")
def test_every_fixture_holds(family):
    for label, case, protocol, expectation in expectations(family):
        if family == "contour" and isinstance(case["truth"], np.ndarray):
            case |= {"truth": [case["truth"]], "pred": [case["pred"]]}
        case.setdefault("num_classes", 2 if family == "contour" else None)
        if expectation.refused:
            with pytest.raises(InputError):
                computed(family, case, protocol=protocol)
        else:
            observed = entries(computed(family, case, protocol=protocol))
            assert differences(entries(expectation.result()), observed) == {}, label


@every_family
def test_random_inputs_under_random_protocols_give_the_reference_values(family):
    for seed in range(300):
        check_seed(family, seed)


@pytest.mark.slow
@every_family
def test_many_more_random_inputs_give_the_reference_values(family):
    for seed in range(300, 3000):
        check_seed(family, seed)


@every_family
@pytest.mark.parametrize("classes", [19, 255, 256, 257, 300])
def test_classes_around_the_range_of_a_byte_give_the_reference_values(family, classes):
    for seed in range(6):
        check_seed(family, seed, classes=classes, images=1)


@pytest.mark.parametrize("family", ["semantic", "contour"])
@pytest.mark.parametrize("sides", [("truth", "pred"), ("pred", "truth")])
def test_class_255_on_one_side_is_not_the_ignored_pixel_of_the_other(family, sides):
    maps = [np.array([[255, 255, 1, 1]])], [np.array([[-1, 1, -1, 1]])]
    case = {"num_classes": 256, "ignore_index": -1, **dict(zip(sides, maps, strict=True))}
    assert_agrees(family, case, PRESETS[family]["standard"], lambda: computed(family, case))


@every_family
def test_one_reading_serves_every_protocol_that_keeps_the_same_data(family):
    for seed in range(15):
        rng = np.random.default_rng(seed)
        case = random_case(family, rng)
        accumulator = feed(new(family, case), case)
        for _ in range(6):
            protocol = random_protocol(family, rng, keep=FIXED_AT_UPDATE[family])
            assert_agrees(family, case, protocol, lambda: accumulator.compute(protocol))  # noqa: B023


@pytest.mark.parametrize(
    ("family", "name", "value"),
    [
        ("probability", "pixels", "all"),
        ("probability", "ignored_pixels", "keep"),
        ("contour", "surface", "filled"),
        ("contour", "frame", "open"),
        ("contour", "background", "include"),
        ("contour", "tolerance", 2),
        ("contour", "dilation_ratio", 0.5),
    ],
)
def test_a_protocol_that_needs_other_data_is_refused(family, name, value):
    case = random_case(family, np.random.default_rng(0))
    accumulator = feed(new(family, case), case)
    with pytest.raises(InputError, match=name):
        accumulator.compute(accumulator.protocol.updated({name: value}))


@every_family
def test_each_named_image_has_the_value_that_it_gives_alone(family):
    key = {"semantic": "miou", "probability": "loss", "contour": "hd95"}[family]
    for seed in range(20):
        case = random_case(family, np.random.default_rng(seed), images=3)
        images = feed(new(family, case), case, [2, 0, 1]).compute().images
        alone = [feed(new(family, case), case, [index]).compute().metrics[key] for index in range(3)]
        assert [image.name for image in images] == ["0", "1", "2"]
        assert [image.value for image in images] == alone
