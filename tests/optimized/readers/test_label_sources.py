import nibabel
import numpy as np
import pytest

from segcert import InputError, score
from tests.optimized.readers.saving import LABELS, PALETTE, save, save_pairs

MASK = np.array([[0, 0, 1, 1]], np.uint8)
GUESS = np.array([[0, 1, 1, 1]], np.uint8)
MIOU = (1 / 2 + 2 / 3) / 2
FRAME = "bonn_000001_000019"
LABEL_IDS, TRAIN_IDS = [[7, 8, 11, 26, 0]], [[0, 1, 2, 13, 255]]
CUBE = np.stack([LABELS] * 2)


def semantic(folder, **options):
    return score("semantic", folder / "gt", folder / "pred", **options)


@pytest.mark.parametrize("num_classes", [None, 2])
@pytest.mark.parametrize(
    ("scales", "blamed", "way_out"),
    [((255, 255), "gt", "label_map"), ((255, 1), "gt", "label_map"), ((1, 255), "pred", "pred_label_map")],
)
def test_black_and_white_masks_are_refused_with_a_way_out_that_works(
    tmp_path, scales, blamed, way_out, num_classes
):
    save_pairs(tmp_path, (MASK * scales[0], GUESS * scales[1]))
    with pytest.raises(
        InputError, match=f"{blamed}/a.png holds only 0 and 255.* --{way_out.replace('_', '-')} 255=1"
    ):
        semantic(tmp_path, num_classes=num_classes)
    scores = semantic(tmp_path, num_classes=num_classes, **{way_out: "255=1"})
    assert (scores.metrics["miou"], scores.warnings) == (pytest.approx(MIOU), [])
    assert semantic(tmp_path, num_classes=2, **{way_out: "255=ignore"}).counts["tp"] == [1, 0]


def test_one_image_of_only_0_and_255_is_honest_among_others(tmp_path):
    save_pairs(tmp_path, ([[0, 255]], [[0, 1]]), ([[1, 255]], [[1, 0]]))
    scores = semantic(tmp_path, num_classes=2)
    assert (scores.metrics["miou"], scores.warnings) == (1.0, [])


def test_a_set_that_mixes_both_spellings_of_a_mask_is_warned_of(tmp_path):
    save_pairs(tmp_path, (MASK * 255, GUESS), (MASK, GUESS))
    assert "In 1 of the 2 images of the truth" in semantic(tmp_path).warnings[0]


def test_arrays_with_a_stated_ignore_label_are_taken_at_their_word():
    scores = score("semantic", MASK * 255, GUESS, num_classes=2, ignore_index=255)
    assert scores.counts["tp"] == [1, 0]
    assert "--label-map 255=1" in scores.warnings[0]


def test_a_label_map_applies_once_and_all_at_the_same_time():
    scores = score("semantic", [[1, 2, 2, 3]], [[1, 2, 2, 3]], label_map={1: 2, 2: 1, 0: 1})
    assert scores.counts["tp"] == [0, 2, 1, 1]


def test_a_reordered_palette_is_refused_and_can_be_read_by_colour(tmp_path):
    save(tmp_path / "gt/a.png", LABELS, PALETTE)
    save(tmp_path / "pred/a.png", 3 - LABELS, PALETTE[::-1])
    with pytest.raises(InputError, match=r"pred/a\.png has another palette.*--colours"):
        semantic(tmp_path)
    assert semantic(tmp_path, colours=PALETTE).metrics["miou"] == 1


@pytest.mark.parametrize(
    ("palette", "warned"),
    [
        (None, False),
        (np.vstack([PALETTE, [[9, 9, 9]] * 200]), False),
        (255 - PALETTE, True),
        ([[255, 255, 255], [0, 0, 0], [1, 2, 3], [200, 0, 0]], True),
        ([[0, 0, 0]] * 4, True),
    ],
    ids=["grey", "longer", "other colours", "black elsewhere", "all black"],
)
def test_a_harmless_difference_in_palette_changes_nothing(tmp_path, palette, warned):
    save(tmp_path / "gt/a.png", LABELS, PALETTE)
    save(tmp_path / "pred/a.png", LABELS, palette)
    scores = semantic(tmp_path)
    assert (scores.metrics["miou"], bool(scores.warnings)) == (1, warned)


def test_files_that_each_have_their_own_palette_are_refused(tmp_path):
    for side in ("gt", "pred"):
        save(tmp_path / side / "a.png", [[0, 1, 2]], PALETTE[:3])
        save(tmp_path / side / "b.png", [[0, 1]], PALETTE[[0, 2]])
    with pytest.raises(InputError, match=r"gt/b\.png has another palette than .*gt/a\.png"):
        semantic(tmp_path)


def test_one_array_of_colours_is_one_image():
    assert score("semantic", PALETTE[LABELS], LABELS, colours=PALETTE).counts["tp"] == [5, 5, 6, 5]


@pytest.mark.parametrize("greys", [[0, 7, 8], [0, 1, 255]])
def test_grey_labels_packed_into_a_palette_are_warned_of(tmp_path, greys):
    save(tmp_path / "gt/a.png", [[0, 1, 2]], [[grey] * 3 for grey in greys])
    save(tmp_path / "pred/a.png", [greys])
    assert "dark greys" in semantic(tmp_path).warnings[0]


def cityscapes(folder, truth, pred, kind="labelIds", **options):
    save(folder / f"gt/bonn/{FRAME}_gtFine_{kind}.png", truth)
    save(folder / f"pred/{FRAME}_leftImg8bit.png", pred)
    return semantic(folder, protocol="cityscapes", **options)


@pytest.mark.parametrize(
    ("truth", "pred", "options"),
    [
        (LABEL_IDS, LABEL_IDS, {}),
        (LABEL_IDS, LABEL_IDS, {"ignore_index": -1}),
        (LABEL_IDS, TRAIN_IDS, {"pred_label_map": "none"}),
        (TRAIN_IDS, LABEL_IDS, {"kind": "labelTrainIds"}),
        (TRAIN_IDS, TRAIN_IDS, {"label_map": "none"}),
    ],
)
def test_cityscapes_in_either_numbering(tmp_path, truth, pred, options):
    scores = cityscapes(tmp_path, truth, pred, **options)
    found = {each.name: hits for each, hits in zip(scores.classes, scores.counts["tp"], strict=True) if hits}
    assert found == {"road": 1, "sidewalk": 1, "building": 1, "car": 1}
    assert (len(scores.classes), scores.metrics["miou"], scores.warnings) == (19, 1, [])


@pytest.mark.parametrize(
    ("truth", "way_out"), [(LABEL_IDS, "--pred-label-map none"), (TRAIN_IDS, " --label-map none")]
)
def test_train_ids_are_not_renumbered_a_second_time(tmp_path, truth, way_out):
    with pytest.raises(InputError, match=way_out):
        cityscapes(tmp_path, truth, TRAIN_IDS)


@pytest.mark.parametrize(
    ("label", "options", "way_out"),
    [
        (26, {"num_classes": 19}, "--protocol cityscapes"),
        (255, {"num_classes": 2, "ignore_index": None}, "--label-map 255=1"),
        (-100, {}, "--label-map -100=ignore"),
        (3, {"num_classes": 3}, "--num-classes"),
        (70_000, {}, "0 to 65535"),
    ],
)
def test_a_label_out_of_range_comes_with_its_file_and_a_fitting_way_out(tmp_path, label, options, way_out):
    save_pairs(tmp_path, ([[0, 1]], np.array([[0, label]])), suffix=".npy")
    with pytest.raises(InputError, match=rf"pred/a\.npy holds label {label},.*{way_out}"):
        semantic(tmp_path, **options)


def test_predictions_that_are_off_by_one_are_warned_of():
    truth = np.random.default_rng(0).integers(1, 9, (40, 40))
    assert "adding 1" in score("semantic", truth, truth - 1, protocol="ade20k").warnings[0]
    guessed = np.random.default_rng(1).integers(1, 9, truth.shape)
    assert score("semantic", truth, guessed, protocol="ade20k").warnings == []


def test_a_default_ignore_label_among_the_classes_is_warned_of():
    labels = np.arange(1000).reshape(20, 50)
    assert "Label 255 lies among" in score("semantic", labels, labels).warnings[0]
    scores = score("semantic", labels, labels, ignore_index=None)
    assert (scores.per_class["iou"], scores.warnings) == ([1.0] * 1000, [])


def test_a_transposed_prediction_is_refused(tmp_path):
    save_pairs(tmp_path, (LABELS, LABELS.T))
    with pytest.raises(InputError, match=r"pred/a\.png has the shape 7 x 3, but .*3 x 7.*transpose"):
        semantic(tmp_path)


def volumes(folder, affine):
    save(folder / "gt/a.nii.gz", CUBE, affine=np.diag([1, 1, 2.5, 1]))
    save(folder / "pred/a.nii.gz", CUBE, affine=affine)


@pytest.mark.parametrize(
    ("diagonal", "cause"), [([1, 1, 1], "voxel spacing of 1 x 1 x 1"), ([-1, 1, 2.5], "orientation LAS")]
)
def test_volumes_on_different_grids_are_refused(tmp_path, diagonal, cause):
    volumes(tmp_path, np.diag([*diagonal, 1]))
    with pytest.raises(InputError, match=rf"pred/a\.nii\.gz has .*{cause}"):
        semantic(tmp_path)


@pytest.mark.parametrize(("shift", "warnings"), [(1e-4, 0), (30, 1)])
def test_a_moved_origin_is_warned_of_but_rounding_is_not(tmp_path, shift, warnings):
    volumes(tmp_path, nibabel.affines.from_matvec(np.diag([1, 1, 2.50001]), [shift, 0, 0]))
    assert len(semantic(tmp_path).warnings) == warnings


def test_distances_follow_the_header_unless_a_spacing_is_given(tmp_path):
    truth, pred = np.zeros((2, 3, 4, 5), np.uint8)
    truth[1, 1, 0] = pred[1, 1, 4] = 1
    truth = save(tmp_path / "truth.nii", truth, affine=np.diag([1, 1, 2.5, 1]))
    assert score("contour", truth, save(tmp_path / "pred.npy", pred)).metrics["hausdorff"] == 10
    assert score("contour", truth, pred, spacing=(1, 1, 0.5)).metrics["hausdorff"] == 2
