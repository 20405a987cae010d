"""Splitting, merging, serialising and resetting the semantic, probability and contour accumulators."""

import pickle

import numpy as np
import pytest

from segcert import InputError
from segcert.optimized import ContourAccumulator, SemanticAccumulator
from segcert.reference.protocols import ContourProtocol, SemanticProtocol
from tests.optimized.dense_cases import DATA, computed, every_family, feed, new, random_case, random_protocol


def lenient_protocol(family, rng):
    protocol = random_protocol(family, rng)
    standard = type(protocol)().as_dict()
    return protocol.updated(
        {name: standard[name] for name, value in protocol.as_dict().items() if value == "raise"}
    )


@every_family
def test_any_split_order_and_transport_gives_the_same_bits(family):
    for seed in range(25):
        rng = np.random.default_rng(seed)
        case, protocol = random_case(family, rng, images=7), lenient_protocol(family, rng)
        first, second, third = (
            feed(new(family, case, protocol=protocol), case, indices.tolist())
            for indices in np.split(rng.permutation(7), np.sort(rng.integers(8, size=2)))
        )
        second = type(second).from_bytes(second.to_bytes())
        third = pickle.loads(pickle.dumps(third))
        assert third.merge(second.merge(first)).compute() == computed(family, case, protocol=protocol)


@every_family
@pytest.mark.parametrize("images", [1, 3])
def test_threads_give_the_same_bits_on_large_images(family, images):
    rng = np.random.default_rng(0)
    shape = {"semantic": (3000, 3001), "probability": (700, 701), "contour": (800, 801)}[family]
    truth = rng.integers(3, size=(images, 10, 10), dtype=np.uint8).repeat(310, 1).repeat(310, 2)
    truth = truth[:, : shape[0], : shape[1]]
    case = {"num_classes": 3, "truth": truth}
    if family == "probability":
        case["probs"] = rng.random((images, 3, *shape), np.float32)
    else:
        case["pred"] = np.roll(truth, 7, axis=2)
    assert computed(family, case, workers=1) == computed(family, case, workers=4)


@every_family
def test_compute_repeats_and_follows_later_updates_and_a_reset(family):
    case = random_case(family, np.random.default_rng(1), images=3)
    accumulator = feed(new(family, case), case, [0])
    first = accumulator.compute()
    assert accumulator.compute() == first
    assert feed(accumulator, case, [1, 2]).compute() == computed(family, case) != first
    accumulator.reset()
    with pytest.raises(InputError, match="no images"):
        accumulator.compute()
    assert feed(accumulator, case, [0]).compute() == first


@every_family
def test_merging_leaves_the_other_accumulator_alone(family):
    case = random_case(family, np.random.default_rng(2), images=2)
    other = feed(new(family, case), case, [0])
    before = other.to_bytes()
    feed(new(family, case).merge(other), case, [1]).compute()
    assert other.to_bytes() == before


@every_family
def test_the_state_keeps_no_view_of_the_inputs(family):
    case = random_case(family, np.random.default_rng(3))
    accumulator, expected = feed(new(family, case), case), computed(family, case)
    for key in case.keys() & DATA:
        for array in case[key]:
            array[...] = 0
    assert accumulator.compute() == expected


@every_family
def test_an_image_counted_twice_is_refused_by_update_and_by_merge(family):
    case = random_case(family, np.random.default_rng(4), images=3)
    accumulator = feed(new(family, case), case, [0, 1])
    before = accumulator.to_bytes()
    other = type(accumulator).from_bytes(feed(new(family, case), case, [2, 1]).to_bytes())
    for repeat in (lambda: feed(accumulator, case, [1]), lambda: accumulator.merge(other)):
        with pytest.raises(InputError, match="'1' would be counted twice"):
            repeat()
    assert accumulator.to_bytes() == before


@pytest.mark.parametrize("ids", [[7, 7], ["7", np.int64(7)], np.array([7, 7])])
def test_an_id_is_the_same_in_any_container(ids):
    with pytest.raises(InputError, match="'7' would be counted twice"):
        SemanticAccumulator(1).update(np.zeros((2, 1, 1)), np.zeros((2, 1, 1)), image_ids=ids)


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        (SemanticAccumulator(3), "num_classes: 2 against 3"),
        (SemanticAccumulator(2, None), "ignore_index: 255 against None"),
        (SemanticAccumulator(2, protocol=SemanticProtocol(averaging="flat")), "averaging"),
        (ContourAccumulator(2), "cannot merge a ContourAccumulator"),
    ],
)
def test_merge_names_the_setting_that_differs(other, cause):
    with pytest.raises(InputError, match=cause):
        SemanticAccumulator(2).merge(other)


def test_an_accumulator_does_not_merge_into_itself():
    accumulator = SemanticAccumulator(2)
    with pytest.raises(InputError, match="itself"):
        accumulator.merge(accumulator)


def test_bytes_that_are_cut_off_padded_changed_or_foreign_are_refused():
    accumulator = ContourAccumulator(protocol=ContourProtocol(one_empty=100))
    accumulator.update([[1, 0]], [[0, 0]])
    data = accumulator.to_bytes()
    changed = [data[:index] + bytes([data[index] ^ 1]) + data[index + 1 :] for index in range(len(data))]
    cut = [data[:length] for length in range(len(data))]
    for broken in (
        *cut,
        *changed,
        data + b"\0",
        pickle.dumps(accumulator),
        SemanticAccumulator(2).to_bytes(),
    ):
        with pytest.raises(InputError, match="bytes"):
            ContourAccumulator.from_bytes(broken)
    assert ContourAccumulator.from_bytes(bytearray(data)).compute().metrics["hd95"] == 100
