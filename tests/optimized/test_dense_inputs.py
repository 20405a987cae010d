"""The forms of input that the semantic, probability and contour accumulators take, and those they refuse."""

import pickle

import numpy as np
import pytest
from PIL import Image

from segcert import InputError
from segcert.optimized import ContourAccumulator, ProbabilityAccumulator, SemanticAccumulator
from segcert.optimized.errors import SideError
from segcert.reference.protocols import ContourProtocol
from tests.optimized.dense_cases import DATA, computed, every_family, feed, new


class Tensor:
    """Converts as a framework's tensor does, or fails as one on a GPU does."""

    def __init__(self, array=None):
        self.array = array

    def __array__(self, dtype=None, copy=None):
        if self.array is None:
            raise TypeError("Use Tensor.cpu() first.")
        return self.array


def unaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


LAYOUTS = {
    "fortran": np.asfortranarray,
    "strided": lambda array: array.repeat(2, axis=-1)[..., ::2],
    "reversed": lambda array: array[..., ::-1].copy()[..., ::-1],
    "first axis last": lambda array: np.moveaxis(np.moveaxis(array, 0, -1).copy(), -1, 0),
    "other byte order": lambda array: array.astype(array.dtype.newbyteorder()),
    "unaligned and read-only": unaligned,
    "lists": np.ndarray.tolist,
    "tensor": Tensor,
}


def plain_case(family, dtype=np.int64, labels=(0, 1, 2, 100)):
    rng = np.random.default_rng(0)
    case = {
        "num_classes": 3,
        "ignore_index": 100,
        "truth": list(rng.choice(labels, (2, 3, 5, 7)).astype(dtype)),
    }
    if family == "probability":
        return case | {"probs": list(rng.random((2, 3, 3, 5, 7)).astype(np.float16).astype(np.float32))}
    return case | {"pred": list(rng.choice(labels, (2, 3, 5, 7)).astype(dtype))}


def changed(case, change, keys=DATA):
    return case | {key: [change(array) for array in case[key]] for key in keys if key in case}


@every_family
@pytest.mark.parametrize("dtype", [np.uint8, np.int64])
def test_layout_changes_no_bit_on_either_side(family, dtype):
    case = plain_case(family, dtype)
    expected = computed(family, case)
    for name, layout in LAYOUTS.items():
        for keys in (DATA, DATA[:1], DATA[1:]):
            assert computed(family, changed(case, layout, keys)) == expected, (name, keys)


@every_family
@pytest.mark.parametrize("dtype", "?bBhHiIlLefdg")
@pytest.mark.usefixtures("either_way")
def test_the_type_of_the_labels_changes_no_bit(family, dtype):
    labels = (0, 1) if dtype == "?" else (0, 1, 2, 100)
    expected = computed(family, plain_case(family, np.int64, labels))
    assert computed(family, plain_case(family, dtype, labels)) == expected


@pytest.mark.parametrize("dtype", [np.float16, np.float64])
def test_the_type_of_equal_scores_changes_no_bit(dtype):
    case = plain_case("probability")
    mixed = case | {"probs": [case["probs"][0].astype(dtype), case["probs"][1]]}
    assert computed("probability", mixed) == computed("probability", case)


@every_family
@pytest.mark.parametrize("dtype", [np.uint8, np.int64])
def test_inputs_keep_their_values_and_stay_writable(family, dtype):
    case, original = plain_case(family, dtype), plain_case(family, dtype)
    if family == "probability":
        case, original = (changed(each, np.float64, ["probs"]) for each in (case, original))
        case["logits"], original["logits"] = case.pop("probs"), original.pop("probs")
    computed(family, case)
    for key in case.keys() & DATA:
        assert np.array_equal(case[key], original[key])
        assert all(array.flags.writeable for array in case[key])


def test_a_one_bit_picture_holds_the_labels_0_and_1():
    picture = Image.new("1", (9, 2), 1)
    accumulator = SemanticAccumulator(2)
    accumulator.update(picture, picture)
    assert accumulator.compute().counts["tp"] == [0, 18]


@every_family
@pytest.mark.parametrize(
    ("value", "dtype", "label"),
    [
        (3, np.uint8, 3),
        (255, np.uint8, 255),
        (-1, np.int8, -1),
        (256, np.int16, 256),
        (2**32 + 100, np.int64, 2**32 + 100),
        (-(2**63), np.int64, -(2**63)),
        (2**64 - 1, np.uint64, None),
        (0.5, np.float32, None),
        (np.nan, np.float64, None),
        (-np.inf, np.float16, None),
        (1e300, np.float64, None),
    ],
)
@pytest.mark.usefixtures("either_way")
def test_a_bad_label_names_its_side_and_leaves_the_state_alone(family, value, dtype, label):
    for side in {"truth", "pred"} & plain_case(family).keys():
        case = plain_case(family, dtype)
        accumulator = feed(new(family, case), case, [0])
        before = accumulator.to_bytes()
        case[side][1][-1, -1, -1] = value
        with pytest.raises(SideError, match=f"^{side} holds") as caught:
            feed(accumulator, case, [1])
        error = pickle.loads(pickle.dumps(caught.value))
        assert (error.side, error.label, str(error)) == (side, label, str(caught.value))
        assert accumulator.to_bytes() == before
        assert feed(accumulator, plain_case(family), [1]).compute() == computed(family, plain_case(family))


@pytest.mark.parametrize("family", ["semantic", "probability"])
def test_a_batch_with_one_bad_image_adds_none(family):
    case = plain_case(family)
    case["truth"][1][0, 0, 0] = 3
    accumulator = new(family, case)
    with pytest.raises(InputError, match="label 3"):
        feed(accumulator, case)
    assert accumulator.to_bytes() == new(family, case).to_bytes()


@every_family
@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda array: array[..., 1:], "shape"),
        (lambda array: np.stack([array] * 2)[None], "shape"),
        (lambda array: array[..., :0], "shape"),
        (lambda array: array.astype(str), "type"),
        (lambda array: array.astype(complex), "type"),
        (lambda array: [array[0].tolist(), [0]], "cannot be read"),
        (lambda array: np.ma.masked_less(array, 0.5), "masked"),
        (lambda array: Tensor(), r"Tensor\.cpu"),
        (lambda array: None, "type"),
    ],
)
def test_what_is_no_map_is_refused_on_either_side(family, change, cause):
    for keys in (DATA[:1], DATA[1:]):
        with pytest.raises(InputError, match=cause):
            computed(family, changed(plain_case(family), change, keys))


@pytest.mark.parametrize(
    ("kind", "score", "cause"),
    [
        ("probs", 1.0000001, "logits"),
        ("probs", -1e-30, "logits"),
        ("probs", np.nan, "finite"),
        ("logits", np.nan, "finite"),
        ("logits", -np.inf, "finite"),
    ],
)
def test_a_bad_score_is_refused_even_under_an_ignored_pixel(kind, score, cause):
    with pytest.raises(SideError, match=f"^pred .*{cause}"):
        ProbabilityAccumulator(1).update([[0, 255]], **{kind: np.array([[[0.5, score]]], np.float32)})


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: SemanticAccumulator(0), "num_classes"),
        (lambda: SemanticAccumulator(65_537), "65536"),
        (lambda: SemanticAccumulator(2.5), "num_classes"),
        (lambda: SemanticAccumulator(2, "255"), "ignore_index"),
        (lambda: SemanticAccumulator(2, protocol=ContourProtocol()), "SemanticProtocol"),
        (lambda: SemanticAccumulator(2, workers=0).update([[0]], [[0]]), "workers"),
        (lambda: SemanticAccumulator(None).update([[65_536]], [[0]]), "0 to 65535"),
        (lambda: SemanticAccumulator(2).update([[[0]], [[0]]], [[[0]]]), "2 images and pred has 1"),
        (lambda: SemanticAccumulator(2).update([[0]], [[0]], image_ids=[1, 2]), "2 image ids for 1"),
        (lambda: SemanticAccumulator(2).update([0, 1], [0, 1]), "2 or 3 axes"),
        (lambda: ProbabilityAccumulator(2, class_weights=[1]), "class_weights"),
        (lambda: ProbabilityAccumulator(2, class_weights=[1, -1]), "class_weights"),
        (lambda: ProbabilityAccumulator(2, class_weights="ab"), "class_weights"),
        (lambda: ProbabilityAccumulator(1).update([[0]]), "either"),
        (lambda: ProbabilityAccumulator(1).update([[0]], [[[1]]], logits=[[[1]]]), "either"),
        (lambda: ProbabilityAccumulator(None).update([[2]], [[[1]], [[0]]]), "label 2"),
        (lambda: ProbabilityAccumulator(None).update([[[0]]] * 2, [[[[1]]] * 3, [[[1]]] * 2]), "2 classes"),
        (lambda: ProbabilityAccumulator(None, 255, [1, 1]).update([[0]], [[[1]]] * 3), "2 classes"),
        (lambda: ContourAccumulator(spacing=(1, 0)), "spacing"),
        (lambda: ContourAccumulator(spacing=(1, np.nan)), "spacing"),
        (lambda: ContourAccumulator(spacing=1.0), "spacing"),
        (lambda: ContourAccumulator(spacing=(1, 1, 1)).update([[0]], [[0]]), "each axis"),
    ],
)
def test_bad_settings_and_calls_name_their_cause(call, cause):
    with pytest.raises(InputError, match=cause):
        call()
