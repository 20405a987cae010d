import numpy as np
import pytest

from segcert import InputError
from segcert.optimized import SemanticAccumulator
from segcert.reference.protocols import SemanticProtocol
from segcert.reference.results import ImageStats


def confusion_of(truth, pred, classes):
    accumulator = SemanticAccumulator(classes, None)
    accumulator.update([truth], [pred])
    return accumulator.compute().details["confusion"]


@pytest.mark.parametrize("classes", [2, 256, 1000])
@pytest.mark.parametrize("longest_run", [1, 9, 70, 5000])
@pytest.mark.usefixtures("either_way")
def test_runs_of_any_length_at_any_offset_are_counted_pixel_by_pixel(classes, longest_run):
    rng = np.random.default_rng(longest_run)
    for size in (1, 7, 8, 9, 2055, 2056, 2057, 2064, 10_003):
        truth, pred = (
            rng.integers(classes, size=size).astype(np.min_scalar_type(classes - 1))[
                np.cumsum(rng.random(size) < 1 / longest_run) - 1
            ]
            for _ in range(2)
        )
        pairs, pixels = np.unique(np.column_stack((truth, pred)), axis=0, return_counts=True)
        assert confusion_of(truth[None], pred[None], classes) == np.column_stack((pairs, pixels)).tolist()


def test_named_images_have_their_counts_and_the_details_have_the_confusion():
    accumulator = SemanticAccumulator(3, protocol=SemanticProtocol(ignored_pixels="keep"))
    accumulator.update([[[2, 2, 255]], [[0, 0, 0]]], [[[2, 255, 0]], [[0, 0, 0]]], image_ids=["b", "a"])
    accumulator.update([[1]], [[1]])
    result = accumulator.compute()
    assert result.images == [
        ImageStats("a", 1.0, [[0, 3, 0, 0]]),
        ImageStats("b", 0.25, [[-1, 0, 1, 1], [0, 0, 1, 0], [2, 1, 0, 1]]),
    ]
    assert result.details == {"confusion": [[-1, 0, 1], [0, 0, 3], [1, 1, 1], [2, -1, 1], [2, 2, 1]]}
    assert "predicted on 1 of the counted pixels" in result.warnings[0]
    brief = accumulator.compute(details=False)
    assert (brief.metrics, brief.images, brief.details) == (result.metrics, [], {})


def test_a_set_with_only_ignored_pixels_says_so():
    accumulator = SemanticAccumulator(2)
    accumulator.update([[255]], [[1]])
    result = accumulator.compute()
    assert set(result.metrics.values()) == {None}
    assert "none was counted" in result.warnings[0]


def test_without_a_class_count_the_highest_label_decides_whether_the_ignore_label_is_a_class():
    accumulator = SemanticAccumulator(None, protocol=SemanticProtocol(predicted_ignore="raise"))
    accumulator.update([[0, 255]], [[255, 4]])
    assert accumulator.compute(SemanticProtocol()).counts["fn"] == [1, 0, 0, 0, 0]
    with pytest.raises(InputError, match="predicted_ignore=raise"):
        accumulator.compute()
    accumulator.update([[299]], [[299]])
    assert accumulator.compute().counts["fp"] == [label == 255 for label in range(300)]


def test_counts_pass_32_bits():
    batch = SemanticAccumulator(2)
    truth = np.broadcast_to(np.uint8(1), (4099, 4099))
    batch.update(truth, truth)
    total = SemanticAccumulator(2)
    for _ in range(300):
        total.merge(batch)
    assert total.compute().counts["tp"] == [0, 300 * 4099**2]


def test_an_aerial_tile_with_1000_classes_is_counted():
    truth = np.broadcast_to((np.arange(20_000) // 100).astype(np.uint8), (20_000, 20_000))
    accumulator = SemanticAccumulator(1000, workers=2)
    accumulator.update(truth, truth)
    assert accumulator.compute().counts["tp"] == [2_000_000] * 200 + [0] * 800


def test_the_most_classes_work_image_by_image():
    protocol = SemanticProtocol(averaging="flat", absent_class="one")
    accumulator = SemanticAccumulator(65_536, None, protocol=protocol)
    accumulator.update(np.full((500, 1, 1), 65_535), np.zeros((500, 1, 1)))
    assert accumulator.compute().metrics["miou"] == 65_534 / 65_536
