"""Each mistake is noticed, and doing what the message says gives the right value and no further message."""

import re

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy import ndimage

from segcert import InputError, score
from tests.optimized.readers.saving import save

ADVICE = re.compile(
    r"(add|change) --([a-z-]+)(?: to)?(?: (-?\d[^\s;]*?|none|cityscapes|background,\S*?))?(?=[.,;]?(?:\s|$))"
)
ISPRS = np.array(
    [[255, 255, 255], [0, 0, 255], [255, 0, 0], [0, 255, 0], [0, 255, 255], [255, 255, 0]], np.uint8
)
GEO = [(33550, "d", 3, (10, 10, 0)), (33922, "d", 6, (0, 0, 0, 5e5, 4e6, 0))]


def scene(classes):
    """A truth of stripes on a background, and a prediction that is two pixels off."""
    truth = np.zeros((40, 12 * classes), np.uint8)
    truth[8:30, 6:-6] = np.repeat(np.arange(1, classes), 12)
    return truth, np.roll(truth, (1, 2), (0, 1))


def miou(truth, pred, first=0):
    kept = truth != 255
    truth, pred = truth[kept], pred[kept]
    labels = [label for label in np.unique(truth) if label >= first]
    return np.mean([((truth == c) & (pred == c)).sum() / ((truth == c) | (pred == c)).sum() for c in labels])


def write(path, data):
    """An array as PNG or else .npy, or whatever a function writes."""
    if callable(data):
        return data(path) or next(path.parent.glob(f"{path.name}.*"))
    picture = data.dtype == np.uint8 and data.ndim == 2
    return save(path.with_suffix(".png" if picture else ".npy"), data)


def png(pixels):
    return lambda path: imagecodecs.imwrite(path.with_suffix(".png"), np.ascontiguousarray(pixels))


def jpeg(pixels, mode="L"):
    return lambda path: Image.fromarray(pixels).convert(mode).save(path.with_suffix(".jpg"), quality=90)


def tiff(pixels, nodata=None, tags=(), **options):
    tags = [*tags, *([] if nodata is None else [(42113, "s", 0, nodata)])]
    return lambda path: tifffile.imwrite(path.with_suffix(".tif"), pixels, extratags=tags, **options)


def said(family, files, options):
    try:
        scores = score(family, *files, **options)
    except InputError as error:
        return None, str(error)
    return scores, " ".join(scores.warnings)


def follow(folder, truth, pred, options, after="", family="semantic"):
    """Do what the first piece of advice after these words says, and then each that follows."""
    files, options = (write(folder / "truth", truth), write(folder / "pred", pred)), dict(options)
    scores, message = said(family, files, options)
    assert after in message
    assert message, "nothing was said"
    for _ in range(3):
        sentences = re.split(r"(?<=[.;]) ", message[max(message.find(after), 0) :])
        steps = next((found for each in sentences if (found := ADVICE.findall(each))), None)
        assert steps, message
        for verb, flag, text in steps:
            name = flag.replace("-", "_")
            assert (verb == "change") == (name in options), message
            number = {"threshold": float, "channel": int, "num_classes": int, "ignore_index": int}.get(name)
            value = True if not text else text if not number else None if text == "none" else number(text)
            assert options.get(name, ()) != value, message
            options[name] = value
        scores, message = said(family, files, options)
        if not message:
            return scores
    raise AssertionError(message)


def soft(mask, white=255):
    return ndimage.gaussian_filter(mask * float(white), 0.7)


def specked(mask):
    specks = np.random.default_rng(0).random(mask.shape) < 0.05
    return np.where(mask, mask - specks, specks).astype(np.uint8)


def doubled(labels, resample):
    return np.asarray(Image.fromarray(labels).resize([2 * size for size in labels.shape[::-1]], resample))


def holed(labels, value, dtype):
    found = labels.astype(dtype)
    found[:12, :9] = value
    return found


def as_labels(stored, labels):
    return np.array(stored, np.uint8)[labels]


def planes(labels, axis=0):
    return np.moveaxis(np.eye(labels.max() + 1, dtype=np.uint8)[labels], -1, axis)


T2, P2 = scene(2)
T3, P3 = scene(3)
T4, P4 = scene(4)
T6, P6 = scene(6)
T19, P19 = scene(19)
HOLED = holed(T3, 255, np.uint8)
SHADES = soft(P2).round().astype(np.uint8)
LABEL_IDS = [7, 8, 11, 12, 13, 17, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 31, 32, 33]
BINARY, THREE, FOUR, SIX, MANY = (
    miou(*each) for each in ((T2, P2), (T3, P3), (T4, P4), (T6, P6), (T19, P19))
)
WITH_HOLE = miou(HOLED, P3)
BRATS, BRATS_2021 = {"WT": [1, 2, 3], "TC": [1, 3], "ET": [3]}, [as_labels([0, 1, 2, 4], e) for e in (T4, P4)]
NESTED = np.mean([miou(*(np.isin(each, own) for each in (T4, P4)), first=1) for own in BRATS.values()])

MISTAKES = {
    "predictions from 1": (T6, P6 + 1, {}, "taking 1", SIX),
    "predictions from 1, past the classes": (T6, P6 + 1, {"num_classes": 6}, "taking 1", SIX),
    "truth from 1": (T6 + 1, P6, {}, "adding 1", SIX),
    "truth from 1, past the classes": (T6 + 1, P6, {"num_classes": 6}, "adding 1", SIX),
    "truth from 1, with 0 unlabelled": (
        holed(T3 + 1, 0, np.uint8),
        P3,
        {"num_classes": 3},
        "adding 1",
        WITH_HOLE,
    ),
    "ADE20K without its 0": (
        holed(T3 + 1, 0, np.uint8),
        P3,
        {"protocol": "ade20k", "set": {"absent_class": "skip"}},
        "adding 1",
        WITH_HOLE,
    ),
    "4 against 3": (as_labels([0, 1, 2, 4], T4), P4, {}, "truth has 4", FOUR),
    "4 past the classes": (as_labels([0, 1, 2, 4], T4), P4, {"num_classes": 4}, "truth has 4", FOUR),
    "two classes exchanged": (T6, as_labels([0, 1, 4, 3, 2, 5], P6), {}, "differently", SIX),
    "another order, after a map": (
        as_labels([0, 1, 9], T3),
        as_labels([0, 9, 1], P3),
        {"label_map": "9=2"},
        "differently",
        THREE,
    ),
    "a wrong map for the predictions": (T3, P3 * 9, {"pred_label_map": "9=2,18=1"}, "differently", THREE),
    "another order of label ids": (
        as_labels(LABEL_IDS, T19),
        as_labels([8, 7, *LABEL_IDS[2:]], P19),
        {"protocol": "cityscapes"},
        "",
        MANY,
    ),
    "palette greys": (T4, as_labels([0, 38, 75, 113], P4), {}, "differently", FOUR),
    "shades up to white": (T3, as_labels([0, 128, 255], P3), {}, "differently", THREE),
    "red and blue": (png(ISPRS[T6]), png(ISPRS[P6][..., ::-1]), {"colours": ISPRS}, "red and blue", SIX),
    "a table in another order": (T6, png(ISPRS[P6]), {"colours": ISPRS[::-1]}, "differently", SIX),
    "inverted": (T2, 1 - P2, {}, "inverted", BINARY),
    "inverted, in black and white": (T2 * 255, 255 - P2 * 255, {}, "", BINARY),
    "black and white beside a map": (T2 * 255, P2 * 9, {"label_map": "9=1"}, "0 and 255", BINARY),
    "white past two classes": (T2 * 255, P2, {"num_classes": 2, "ignore_index": None}, "", BINARY),
    "three shades": (as_labels([0, 128, 255], T3), as_labels([0, 128, 255], P3), {}, "shades", THREE),
    "four shades in the truth": (T4 * 85, P4, {}, "shades", FOUR),
    "-1 against 255": (HOLED, holed(P3, -1, np.int16), {}, "-1", WITH_HOLE),
    "-100 and no ignore label": (holed(T3, -100, np.int16), P3, {"ignore_index": None}, "", WITH_HOLE),
    "255 under another ignore label": (HOLED, P3, {"num_classes": 3, "ignore_index": -1}, "", WITH_HOLE),
    "one past the classes for unlabelled": (holed(T3, 3, np.uint8), P3, {"num_classes": 3}, "", WITH_HOLE),
    "too few classes": (T4, P4, {"num_classes": 3}, "If it is a class", FOUR),
    "label ids": (
        as_labels(LABEL_IDS, T19),
        as_labels(LABEL_IDS, P19),
        {"num_classes": 19},
        "Cityscapes",
        MANY,
    ),
    "train ids": (as_labels(LABEL_IDS, T19), P19, {"protocol": "cityscapes"}, "train ids", MANY),
    "soft edges": (T2 * 255, SHADES, {}, "soft edges", BINARY),
    "soft edges among two classes": (T2, SHADES, {"num_classes": 2}, "soft edges", BINARY),
    "soft edges after a map": (T2 * 255, SHADES, {"label_map": "255=1"}, "soft edges", BINARY),
    "soft edges in 16 bits": (T2, png(soft(P2, 65535).round().astype(np.uint16)), {}, "soft edges", BINARY),
    "probabilities": (T2 * 255, soft(P2, 1), {}, "probability", BINARY),
    "shades as floats": (T2, soft(P2), {}, "soft mask", BINARY),
    "logits": (T2, 12 * soft(P2, 1) - 6, {}, "logits", BINARY),
    "JPEG": (jpeg(T2 * 255), jpeg(P2 * 255, "RGB"), {}, "lossy", BINARY),
    "JPEG in a TIFF": (tiff(T2 * 255, compression="jpeg"), P2, {}, "lossy", BINARY),
    "LERC with an error": (
        tiff(T2 * 255, compression="lerc", compressionargs={"level": 9}),
        P2,
        {},
        "lossy",
        BINARY,
    ),
    "the class in 16-bit red": (png(np.dstack([T3, T3 * np.uint16(300), 0 * T3])), P3, {}, "channel", THREE),
    "the class in 8-bit green": (png(np.dstack([0 * T3, T3, T3 * 100])), P3, {}, "green", THREE),
    "the mask in alpha": (png(np.dstack([0 * T2, 255 * T2])), P2, {}, "alpha", BINARY),
    "bands": (tiff(np.stack([T3] * 5), planarconfig="separate", photometric=1), P3, {}, "channel", THREE),
    "overlapping OME channels": (
        *(
            tiff(np.stack([each, *[each * 0 + 1] * 5]), ome=True, metadata={"axes": "CYX"})
            for each in (T2, P2)
        ),
        {},
        "declares channels",
        BINARY,
    ),
    "the best JPEG, saved again": (specked(T2 * 255), P2 * 255, {"label_map": "255=1"}, "soft edges", BINARY),
    "250 for unlabelled": (holed(T3, 250, np.uint8), P3, {}, "never predicted", WITH_HOLE),
    "999 for unlabelled": (png(holed(T3, 999, np.uint16)), P3, {}, "never predicted", WITH_HOLE),
    "a class named ignore": (
        holed(T3, 3, np.uint8),
        P3,
        {"class_names": "background,a,b,ignore"},
        "named ignore",
        WITH_HOLE,
    ),
    "BraTS 2021 under the preset of 2023": (*BRATS_2021, {"protocol": "brats2023"}, "enhancing", NESTED),
    "BraTS 2021 with the regions of 2023": (*BRATS_2021, {"regions": BRATS}, "no file holds", NESTED),
    "nodata among the classes": (tiff(holed(T3 + 1, 0, np.uint8), "0"), P3 + 1, {}, "nodata", WITH_HOLE),
    "nodata and no ignore label": (
        tiff(holed(T3, -9999, np.int16), "-9999"),
        P3,
        {"ignore_index": None},
        "",
        WITH_HOLE,
    ),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_the_advice_leads_to_the_right_value(tmp_path, mistake):
    *inputs, right = MISTAKES[mistake]
    right = miou(T2, soft(P2) > 127.5) if right == BINARY and "soft" in mistake else right
    assert follow(tmp_path, *inputs).metrics["miou"] == pytest.approx(right, abs=1e-12)


@pytest.mark.parametrize(
    ("truth", "pred", "after"),
    [
        (1 - T2, P2, "If the truth is"),
        (tiff(T2 == 0, photometric=0, software="scanner"), P2, "inverted"),
        (*(tiff(255 - 255 * each, photometric=0, software="scanner") for each in (T2, P2)), ""),
    ],
)
def test_an_inverted_truth_is_mended_on_its_own_side(tmp_path, truth, pred, after):
    assert follow(tmp_path, truth, pred, {}, after).counts["tp"][1] == (T2 & P2).sum()


def test_train_ids_with_19_for_unlabelled_are_not_told_to_add_the_preset_again(tmp_path):
    def truth(path):
        return save(path.with_name("a_000001_000001_gtFine_labelTrainIds.png"), holed(T19, 19, np.uint8))

    found = follow(tmp_path, truth, P19, {"protocol": "cityscapes"})
    assert found.metrics["miou"] == pytest.approx(miou(holed(T19, 255, np.uint8), P19))


@pytest.mark.parametrize("stored", [[1, 2, 3], [0, 2, 1]], ids=str)
def test_channels_in_another_order_than_the_truth_are_mended_in_the_truth(tmp_path, stored):
    probs = 0.1 + 0.7 * planes(P3)
    found = follow(tmp_path, as_labels(stored, T3), probs, {}, family="probability")
    assert found.metrics["loss"] == pytest.approx(-np.log(np.where(T3 == P3, 0.8, 0.1)).mean())


def test_a_background_that_is_not_class_0_is_refused_only_where_class_0_is_left_out(tmp_path):
    truth, pred = (as_labels([2, 1, 0], each) for each in (T3, P3))
    options = {"class_names": "cat,dog,background"}
    found = follow(tmp_path, truth, pred, options, "named background", family="contour")
    right = score("contour", T3, P3, class_names="background,dog,cat")
    assert (found.classes, found.per_class) == (right.classes, right.per_class)
    assert score("semantic", truth, pred, **options).warnings == []


LAYERS = np.tile(np.array([0, 0, 1, 2, 3, 4, 5, 5], np.uint8), (40, 4))
READ_AT_ONCE = {
    "one-hot planes": (planes(T6), planes(P6), SIX),
    "one-hot planes last": (planes(T3, -1), planes(P3, -1) > 0, THREE),
    "one-hot floats in a batch of one": (planes(T19)[None] * 1.0, P19, MANY),
    "one-hot planes of 255": (T4, planes(P4) * 255, FOUR),
    "one-hot volumes": (planes(np.stack([T3] * 5)), planes(np.stack([P3] * 5), -1), THREE),
    "one-hot NIfTI": (T3, lambda path: save(path.with_suffix(".nii"), planes(P3, -1)), THREE),
    "one-hot OME channels": (tiff(planes(T3) * 255, ome=True, metadata={"axes": "CYX"}), P3, THREE),
    "logits by class": (T6, planes(P6) * 3.5 - 1.25, SIX),
    "probabilities by class, last": (planes(T3), planes(P3, -1) * 0.7 + 0.1, THREE),
    "grey repeated on the first axis": (T3, np.stack([P3] * 3), THREE),
    "thin layers on both sides": (LAYERS, LAYERS, 1),
    "grey repeated in an array": (np.dstack([T3] * 3), np.dstack([P3] * 3), THREE),
    "nodata -9999": (tiff(holed(T3, -9999, np.int16), "-9999"), P3, WITH_HOLE),
    "nodata NaN": (tiff(holed(T3, np.nan, np.float32), "nan"), P3, WITH_HOLE),
    "nodata 65535": (tiff(holed(T3, 65535, np.uint16), "65535"), P3, WITH_HOLE),
    "nodata 255": (tiff(HOLED, "255"), P3, WITH_HOLE),
    "the lowest float, rounded": (tiff(holed(T3, np.finfo("f").min, "f"), "-3.40282e+38"), P3, WITH_HOLE),
    "nodata that does not occur": (tiff(T3, "9"), P3, THREE),
    "one place": (tiff(T3, tags=GEO), tiff(P3, tags=GEO), THREE),
    "LERC without an error": (
        tiff(T3, compression="lerc", compressionargs={"compression": "zstd"}),
        P3,
        THREE,
    ),
    "tifffile's own booleans": (tiff(T2 > 0), tiff(P2 > 0), BINARY),
}


@pytest.mark.parametrize("form", READ_AT_ONCE)
def test_what_has_one_meaning_is_read_without_a_word(tmp_path, form):
    truth, pred, right = READ_AT_ONCE[form]
    scores, message = said("semantic", (write(tmp_path / "truth", truth), write(tmp_path / "pred", pred)), {})
    assert message == ""
    assert scores.metrics["miou"] == pytest.approx(right, abs=1e-12)


@pytest.mark.parametrize(
    ("truth", "pred", "cause"),
    [
        (ISPRS[T6], ISPRS[P6], "--colours"),
        (ISPRS[T6] // 2, P6, "--colours"),
        (np.moveaxis(ISPRS[T6], -1, 0), np.moveaxis(ISPRS[P6], -1, 0), "--colours"),
        (planes(T4)[1:], planes(P4)[1:], "name each in order as a region"),
        (planes(T4, -1)[..., 1:], planes(P4, -1)[..., 1:], "name each in order as a region"),
        (T4 / 255, P4, "divided by 255"),
        (T2, soft(P2, 100).round().astype(np.uint8), "pred.png has edges that pass through"),
        (doubled(T4 * 4, Image.BILINEAR), doubled(P4 * 4, Image.NEAREST), "truth.png has edges that pass"),
        (T3, planes(P3) * 0.5 + 0.4, "sigmoid for each class"),
        (T3, np.stack([P3 > 0, P3 > 1]), "neither one-hot"),
        (tiff(T3, tags=GEO), tiff(P3, tags=[(33550, "d", 3, (11, 10, 0)), GEO[1]]), "same place"),
        (tiff(T3, tags=GEO), tiff(P3, tags=[GEO[0], (33922, "d", 6, (1, 0, 0, 5e5, 4e6, 0))]), "same place"),
    ],
)
def test_what_no_flag_can_guess_is_named(tmp_path, truth, pred, cause):
    assert (
        cause in said("semantic", (write(tmp_path / "truth", truth), write(tmp_path / "pred", pred)), {})[1]
    )


@pytest.mark.parametrize("orientation", range(2, 9))
def test_a_tiff_is_turned_as_pillow_turns_it(tmp_path, orientation):
    path = write(tmp_path / "pred", tiff(P4, compression="zlib", tags=[(274, "H", 1, orientation)]))
    with Image.open(path) as image:
        scores = score("semantic", np.asarray(image), path)
    assert scores.metrics["miou"] == 1
    assert "Orientation" in scores.warnings[0]


def test_a_threshold_leaves_masks_of_0_and_1_their_ignore_label():
    truths = [holed(0 * T2, 255, np.uint8), holed(T2, 255, np.uint8)]
    for threshold in (0.5, 127):
        found = score("semantic", truths, [SHADES] * 2, threshold=threshold)
        assert found.metrics["miou"] == pytest.approx(miou(np.stack(truths), np.stack([SHADES > 127] * 2)))


def test_a_threshold_that_nothing_reaches_is_warned_of():
    assert (
        "No pixel of the predictions lies above 127"
        in score("semantic", T2, soft(P2, 1), threshold=127).warnings[0]
    )


def test_a_thin_volume_with_an_empty_truth_stays_a_volume():
    pred = np.dstack([P2, P2, 0 * P2])
    assert score("semantic", [0 * pred], [pred]).counts["fp"] == [0, 2 * P2.sum()]


def test_masks_by_class_without_a_background_are_scored_as_regions():
    found = score("semantic", [planes(T4)[1:]], [planes(P4)[1:]], regions=["a", "b", "c"])
    assert (found.metrics["miou"], found.warnings) == (pytest.approx(miou(T4, P4, first=1)), [])


def test_the_regions_of_a_dataset_json_are_spelled_as_flags():
    described = {"labels": {"background": 0, "all": [1, 2], "core": [2]}, "regions_class_order": [1, 2]}
    with pytest.raises(InputError, match="give --region all=1,2 --region core=2"):
        score("semantic", T3, P3, class_names=described)


def test_a_threshold_on_logits_is_a_probability():
    found = score("semantic", T2, 6.0 * P2 - 5.75, threshold=0.5)
    assert found.metrics["miou"] == pytest.approx(BINARY)


@pytest.mark.parametrize(
    "calibration",
    [
        {"imagej": True, "resolution": (2, 4), "metadata": {"spacing": 3, "unit": "um", "axes": "ZYX"}},
        {
            "ome": True,
            "metadata": {"PhysicalSizeX": 0.5, "PhysicalSizeY": 0.25, "PhysicalSizeZ": 3, "axes": "ZYX"},
        },
    ],
)
def test_a_microscopes_calibration_is_offered_as_the_spacing(tmp_path, calibration):
    truth, pred = (np.stack([each] * 6) for each in (T2, P2))
    files = write(tmp_path / "truth", tiff(truth, **calibration)), write(tmp_path / "pred", pred)
    assert "add --spacing 3,0.25,0.5." in said("contour", files, {})[1]
    assert said("contour", files, {"spacing": (3, 0.25, 0.5)})[1] == said("semantic", files, {})[1] == ""


@pytest.mark.parametrize(
    ("labels", "suffix", "doubted"), [(T2, ".nii", False), (T4, ".npy", False), (T2, ".npy", True)]
)
def test_three_slices_are_doubted_only_as_masks_without_a_header(tmp_path, labels, suffix, doubted):
    path = save(tmp_path / f"a{suffix}", np.dstack([np.roll(labels, shift, 0) for shift in range(3)]))
    assert ("of a was scored as a volume" in said("semantic", (path, path), {})[1]) == doubted


def test_a_stray_label_in_one_image_of_many_gets_the_same_advice():
    truths = [T3] * 70
    truths[3] = as_labels([0, 1, 2, 4], T4)
    with pytest.raises(InputError, match="add --label-map 4=3"):
        score("semantic", truths, [P4 if at == 3 else P3 for at in range(70)], num_classes=4)
