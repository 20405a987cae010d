"""The objects accumulator, against the reference, worked examples and StarDist."""

from contextlib import nullcontext

import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat
from tifffile import imwrite

from segcert import InputError, compare, score
from segcert.conformance.model.conventions import usual_values
from segcert.optimized import ObjectsAccumulator
from segcert.reference.objects import evaluate
from segcert.reference.protocols import ObjectsProtocol
from tests.fixtures.agreement import differences, entries, expectations
from tests.optimized.coco_cases import disagreements, pick
from tests.optimized.readers.saving import save

COMPONENTS = {"objects": "components"}


def accumulated(truth, pred, protocol=None, **settings):
    accumulator = ObjectsAccumulator(**settings, protocol=protocol)
    for pair in zip(truth, pred, strict=True):
        accumulator.update(*pair)
    return accumulator.compute()


def cells(seed, shape=(96, 96), count=60, jitter=2.0):
    """Round cells that crowd each other, and a prediction from shifted centres, numbered otherwise."""
    rng, pixels = np.random.default_rng(seed), np.moveaxis(np.indices(shape), 0, -1)[..., None, :]
    centres = rng.random((count, len(shape))) * shape
    maps = []
    for own in (centres, rng.permutation(centres + rng.normal(0, jitter, centres.shape))[3:]):
        distances = np.linalg.norm(pixels - own, axis=-1)
        maps.append(np.where(distances.min(axis=-1) < 6, distances.argmin(axis=-1) + 1, 0))
    return maps


def test_every_fixture_holds():
    for label, case, protocol, expected in expectations("objects"):
        with pytest.raises(InputError) if expected.refused else nullcontext():
            found = accumulated(**case, protocol=protocol)
            assert not differences(entries(expected.result()), entries(found)), label


@pytest.mark.parametrize("seeds", [range(120), pytest.param(range(120, 700), marks=pytest.mark.slow)])
def test_it_agrees_with_the_reference_on_noise_with_classes_and_regions(seeds):
    standard = ObjectsProtocol()
    for seed in seeds:
        rng = np.random.default_rng(seed)
        protocol = standard.updated(
            {name: pick(rng, *usual_values(standard, name)) for name in standard.conventions()}
        )
        shape = (rng.integers(1, 3), *rng.integers(1, 7, pick(rng, 2, 2, 3)))
        truth, pred = rng.integers(1, pick(rng, 2, 3, 6), (2, *shape)) * (
            rng.random((2, *shape)) < rng.random()
        )
        case = {"truth": truth, "pred": np.where(rng.random(shape) < pick(rng, 0, 0.6), truth, pred)}
        case |= {
            "ignore_index": pick(rng, None, None, 0, 3),
            "spacing": rng.choice([0.5, 1, 2.5], len(shape) - 1),
        }
        case |= pick(rng, {}, {}, {}, {"regions": {"whole": [1, 2], "core": [2]}})
        assert not disagreements(evaluate, accumulated, case, protocol), seed


@pytest.mark.parametrize("assignment", ["most-matches", "largest-iou", "greedy"])
def test_it_pairs_crowded_cells_as_the_reference_does(assignment):
    truth, pred = cells(0, (48, 48), count=50, jitter=3)
    protocol = ObjectsProtocol(threshold=0.1, assignment=assignment, aji="one-to-one")
    assert not disagreements(evaluate, accumulated, {"truth": [truth], "pred": [pred]}, protocol)


def test_greedy_pairing_can_lose_a_match():
    maps = [[[1] * 7 + [2] * 3]], [[[2] * 2 + [1] * 8]]
    found = [
        accumulated(*maps, ObjectsProtocol(threshold=0.1, assignment=each)).counts["tp"]
        for each in ("greedy", "most-matches")
    ]
    assert found == [[1], [2]]


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(96, 96), (12, 32, 32)])
def test_the_preset_gives_stardists_figures(shape):
    library = pytest.importorskip("stardist.matching")
    truth, pred = zip(*(cells(seed, shape) for seed in range(4)), (np.zeros(shape, int),) * 2, strict=True)
    names = {
        "pq": "panoptic_quality",
        "sq": "mean_matched_score",
        "object_f1": "f1",
        "object_recall": "recall",
        "object_accuracy": "accuracy",
    }
    for threshold in (0.1, 0.3, 0.5, 0.7):
        for by_image, averaging in enumerate(("pooled", "images-then-classes")):
            theirs = library.matching_dataset(truth, pred, threshold, by_image=by_image, show_progress=False)
            ours = score(
                "objects",
                truth,
                pred,
                protocol="stardist",
                set={"threshold": threshold, "averaging": averaging},
            )
            assert [ours.counts[key] for key in ("tp", "fp", "fn")] == [[theirs.tp], [theirs.fp], [theirs.fn]]
            expected = {key: getattr(theirs, name) for key, name in names.items()}
            assert {key: ours.metrics[key] for key in names} == pytest.approx(expected, abs=1e-6)


def test_the_layout_in_memory_and_the_type_of_the_ids_change_nothing():
    truth, pred = cells(1, (10, 20, 24), count=12)
    expected = accumulated([truth], [pred])
    for spelled in (np.asfortranarray, np.float32, np.uint8, lambda ids: ids << 40):
        assert accumulated([spelled(truth)], [spelled(pred)]) == expected


@pytest.mark.parametrize("label", [-1, 0.5, np.nan, np.inf])
def test_a_value_that_is_no_id_is_refused(label):
    for implementation in (evaluate, accumulated):
        with pytest.raises(InputError, match="whole numbers from 0"):
            implementation([[[0, 1]]], [[[0, label]]])


@pytest.mark.parametrize("count", [210, 255, 300])
def test_every_id_in_a_file_is_an_object_however_small_and_however_numbered(count, tmp_path):
    ids = np.zeros((40, 64), np.uint8 if count < 256 else np.uint16)
    ids[::2, ::2].flat[:count] = np.arange(count) + 1
    save(tmp_path / "gt/a.png", ids)
    save(tmp_path / "pred/a.tif", np.where(ids > 0, ids % count + 1, 0).astype(ids.dtype))
    found = score("objects", tmp_path / "gt", tmp_path / "pred")
    assert (found.counts["tp"], found.metrics["pq"], found.warnings) == ([count], 1, [])


@pytest.mark.parametrize("foreground", [1, 255])
def test_a_binary_mask_is_not_one_object_in_silence_and_the_advice_works(foreground):
    truth, mask = np.array([[1, 1, 0, 2, 2, 0, 3]], np.uint8), np.array([[1, 1, 0, 1, 1, 0, 0]], np.uint8)
    (warning,) = score("objects", truth, mask * foreground).warnings
    assert "--set objects=pieces" in warning
    found = score("objects", truth, mask * foreground, set={"objects": "pieces"})
    assert (found.metrics["object_f1"], found.warnings) == (0.8, [])


def test_a_background_that_is_not_0_gets_advice_that_works():
    truth = np.array([[0, 0, 5, 5]])
    (warning,) = score("objects", truth, truth + 1).warnings
    assert "--pred-label-map 1=0" in warning
    assert score("objects", truth, truth + 1, pred_label_map="1=0").metrics["pq"] == 1


def test_regions_need_maps_of_classes():
    with pytest.raises(InputError, match="objects=components"):
        score("objects", [[0, 1]], [[0, 1]], regions={"a": [1]})
    found = score("objects", [[1, 2, 0, 2]], [[1, 1, 0, 2]], regions={"a": [1, 2], "b": [2]}, set=COMPONENTS)
    assert found.per_class["object_recall"] == [1, 0.5]


def test_compare_fails_a_model_that_loses_cells():
    truth, pred = zip(*(cells(seed, (40, 40), count=12, jitter=1) for seed in range(8)), strict=True)
    base, worse = (score("objects", truth, each) for each in (pred, [ids * (ids % 2) for ids in pred]))
    assert (compare(base, base).verdict, compare(base, worse).verdict) == ("pass", "fail")


@pytest.mark.parametrize(
    ("photo", "truth", "pred"),
    [("a.jpg", "a_mask.png", "a_mask.png"), ("a.tif", "a_masks.tif", "a_cp_masks.png")],
)
def test_a_photo_beside_its_mask_is_passed_over_and_named(photo, truth, pred, tmp_path):
    ids = np.array([[0, 1, 1, 2]], np.uint8)
    for path in (f"gt/{truth}", f"pred/{pred}", f"gt/b{truth[1:]}", f"pred/b{pred[1:]}"):
        save(tmp_path / path, ids)
    (tmp_path / "gt" / photo).write_bytes(b"never read")
    found = score("objects", tmp_path / "gt", tmp_path / "pred")
    assert (found.metrics["pq"], photo in found.warnings[-1]) == (1, True)


def scored_as(write, folder, **options):
    """PQ and the warnings, with both sides of three images written so."""
    for seed in range(3):
        for side, ids in zip(("gt", "pred"), cells(seed, (48, 48), count=16), strict=True):
            (folder / side).mkdir(parents=True, exist_ok=True)
            write(folder / side / f"{seed}", ids)
    found = score("objects", folder / "gt", folder / "pred", **options)
    return found.metrics["pq"], found.warnings


def with_a_palette_of_its_own(path, ids):
    image = Image.fromarray(ids.astype(np.uint8))
    image.putpalette(
        np.random.default_rng(ids.sum()).permutation(np.arange(255).reshape(-1, 3)).ravel().tolist()
    )
    image.save(f"{path}.png")


@pytest.mark.parametrize(
    "write",
    [
        lambda path, ids: savemat(f"{path}.mat", {"type_map": ids % 3, "inst_map": ids * 1.0, "uid": [1, 2]}),
        lambda path, ids: savemat(f"{path}.mat", {"mask": ids, "count": ids.max()}, do_compression=True),
        lambda path, ids: imwrite(
            f"{path}.tif", ids.astype(np.uint16), imagej=True, resolution=(4, 4), metadata={"unit": "um"}
        ),
        with_a_palette_of_its_own,
    ],
)
def test_ids_as_the_tools_of_microscopy_save_them_give_the_clean_result(write, tmp_path):
    assert scored_as(write, tmp_path / "theirs") == (scored_as(np.save, tmp_path / "plain")[0], [])


def test_a_matlab_file_of_several_images_is_not_read_as_classes(tmp_path):
    savemat(tmp_path / "a.mat", {"inst_map": np.eye(2), "type_map": np.eye(2)})
    with pytest.raises(InputError, match=r"inst_map.*type_map"):
        score("semantic", tmp_path / "a.mat", tmp_path / "a.mat")


@pytest.mark.parametrize("axis", [0, -1])
def test_ids_stacked_on_their_classes_are_no_volume_in_silence_and_the_advice_works(axis, tmp_path):
    def write(path, ids):
        np.save(path, np.stack([ids + 6 * (ids > 0), (ids % 6 + 1) * (ids > 0)], axis))

    assert "--channel 0" in scored_as(write, tmp_path / "both")[1][0]
    assert scored_as(write, tmp_path / "both", channel=0) == scored_as(np.save, tmp_path / "plain")


@pytest.mark.parametrize("slices", [slice(None), slice(None, None, 6), slice(4, 6)])
def test_a_volume_of_few_or_thick_slices_is_not_taken_for_a_stack(slices):
    truth, pred = (ids[slices] for ids in cells(0, (24, 32, 32), count=40))
    assert accumulated([truth], [pred]).warnings == []


def test_a_negative_background_gets_advice_that_works(tmp_path):
    def write(path, ids):
        np.save(path, np.where(ids > 0, ids, -1))

    with pytest.raises(InputError, match="--label-map=-1=0"):
        scored_as(write, tmp_path / "theirs")
    assert scored_as(write, tmp_path / "theirs", label_map="-1=0") == scored_as(np.save, tmp_path / "plain")
