"""Volumes as ITK, 3D Slicer and nnU-Net save them, and masks with a channel for each region."""

import sys

import nibabel
import nrrd
import numpy as np
import pytest

import segcert
from segcert import InputError

SPACING = (0.5, 0.75, 2.0)
REGIONS = {"WT": [1, 2, 3], "TC": [1, 3], "ET": [3]}


def volume(shift=0):
    labels = np.zeros((12, 14, 12), np.uint8)
    labels[2 + shift : 9, 3:12, 1:7], labels[3:7, 4 + shift : 9, 2:6], labels[4:6, 6:8, 3 + shift : 5] = (
        2,
        1,
        3,
    )
    return labels


TRUTH, PRED = volume(), volume(1)


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for side in "tp":
        (tmp_path / side).mkdir()


def nifti(path, labels, spacing=SPACING):
    nibabel.save(nibabel.Nifti1Image(labels, np.diag([*spacing, 1])), path)


def converted(path, labels, **changes):
    """Saved as NIfTI, and then by ITK in the form that the path names."""
    itk = pytest.importorskip("SimpleITK")
    nifti("between.nii", labels)
    image = itk.ReadImage("between.nii")
    for name, value in changes.items():
        getattr(image, name)(value)
    itk.WriteImage(image, path, useCompression=True)


def slicer(path, values, segments, start=(0, 0, 0)):
    """`segments` are name, layer and label. Layers are the first axis."""
    steps = np.diag(SPACING) * (-1, -1, 1)
    header = {
        "space": "left-posterior-superior",
        "space directions": np.vstack([[np.nan] * 3, steps])[4 - values.ndim :],
        "space origin": start @ steps,
        "kinds": ["list", "domain", "domain", "domain"][4 - values.ndim :],
        "Segmentation_ReferenceImageExtentOffset": " ".join(map(str, start)),
    }
    for at, segment in enumerate(segments):
        header |= {
            f"Segment{at}_{key}": str(v)
            for key, v in zip(("Name", "Layer", "LabelValue"), segment, strict=True)
        }
    nrrd.write(path, values, header)


def channels(labels):
    return np.stack([np.isin(labels, own) for own in REGIONS.values()]).astype(np.uint8)


def gives_the_figures_of_the_arrays(family="contour", truth=TRUTH, pred=PRED, spacing=SPACING, **options):
    scores = segcert.score(family, "t", "p", **options)
    plain = {"regions": REGIONS} if "regions" in options else {}
    plain |= {"spacing": spacing} if family == "contour" else {}
    assert scores.per_class == segcert.score(family, [truth], [pred], **plain).per_class
    return scores.warnings


@pytest.mark.parametrize("form", ["nrrd", "seg.nrrd", "nhdr", "mha", "mhd"])
@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.float32])
def test_another_form_lies_where_the_nifti_does(form, dtype):
    nifti("t/a.nii.gz", TRUTH)
    converted(f"p/a.{form}", PRED.astype(dtype))
    assert gives_the_figures_of_the_arrays() == []


@pytest.mark.parametrize("form", ["nrrd", "mha"])
def test_the_geometry_of_every_form_is_checked(form):
    nifti("t/a.nii.gz", TRUTH)
    converted(f"p/a.{form}", PRED, SetSpacing=(1.0, 1.0, 1.0))
    with pytest.raises(InputError, match="voxel spacing of 1 x 1 x 1 mm"):
        segcert.score("contour", "t", "p")
    converted(f"p/a.{form}", PRED, SetDirection=np.eye(3).ravel())
    with pytest.raises(InputError, match="orientation LPS"):
        segcert.score("semantic", "t", "p")
    converted(f"p/a.{form}", PRED, SetOrigin=(9.0, 0.0, 0.0))
    assert "same place" in segcert.score("semantic", "t", "p").warnings[0]


@pytest.mark.parametrize("form", ["nrrd", "mha", "mhd"])
@pytest.mark.parametrize("kept", [0.1, 0.9, 0.99])
def test_a_file_that_is_cut_off_is_refused(form, kept, tmp_path):
    nifti("t/a.nii.gz", TRUTH)
    converted(f"p/a.{form}", np.random.default_rng(0).integers(4, size=TRUTH.shape, dtype=np.uint8))
    path = max((tmp_path / "p").iterdir(), key=lambda each: each.stat().st_size)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(InputError, match="cut off or damaged"):
        segcert.score("semantic", "t", "p")


def test_without_simpleitk_the_extra_is_named(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "SimpleITK", None)
    (tmp_path / "a.mha").write_text("ObjectType = Image")
    with pytest.raises(InputError, match="extra `itk`"):
        segcert.score("semantic", "a.mha", "a.mha")


def test_a_nrrd_without_a_space_has_its_spacings_in_its_units():
    for path, labels in (("t/a.nrrd", TRUTH), ("p/a.nrrd", PRED)):
        nrrd.write(path, labels, {"spacings": [500, 750, 2000], "units": ["um"] * 3})
    assert gives_the_figures_of_the_arrays() == []


NAMED = [("core", 0, 1), ("oedema", 0, 2), ("enhancing", 0, 3)]


def test_a_cropped_segmentation_is_put_back_in_its_place():
    slicer("t/a.seg.nrrd", TRUTH[2:9, 3:12, 1:7], NAMED, start=(2, 3, 1))
    nrrd.write("t/a.nrrd", np.zeros((2, 2, 2)))
    nifti("p/a.nii.gz", PRED)
    (warning,) = gives_the_figures_of_the_arrays("semantic")
    assert "cropped" in warning


def test_layers_that_do_not_overlap_are_one_label_map():
    layers = np.stack([TRUTH * (TRUTH < 3), TRUTH == 3]).astype(np.uint8)
    slicer("t/a.seg.nrrd", layers, [*NAMED[:2], ("enhancing", 1, 1)])
    slicer("p/a.seg.nrrd", PRED, NAMED)
    assert gives_the_figures_of_the_arrays() == []


def test_overlapping_segments_are_scored_by_name_as_the_refusal_advises():
    slicer("t/a.seg.nrrd", channels(TRUTH), [("WT", 0, 1), ("TC", 1, 1), ("ET", 2, 1)])
    slicer("p/a.seg.nrrd", channels(PRED)[::-1], [("ET", 0, 1), ("TC", 1, 1), ("WT", 2, 1)])
    with pytest.raises(InputError, match="add --region WT --region TC --region ET"):
        segcert.score("contour", "t", "p")
    assert gives_the_figures_of_the_arrays(regions=list(REGIONS)) == []
    with pytest.raises(InputError, match="No file has a segment named wt"):
        segcert.score("contour", "t", "p", regions=["wt"])


def test_a_segment_with_two_label_values_is_pointed_out():
    slicer("t/a.seg.nrrd", TRUTH, NAMED)
    slicer(
        "p/a.seg.nrrd", np.array([0, 2, 1, 3], np.uint8)[TRUTH], [("oedema", 0, 1), ("core", 0, 2), NAMED[2]]
    )
    assert "--region core --region oedema" in segcert.score("semantic", "t", "p").warnings[0]
    assert segcert.score("semantic", "t", "p", regions=["core", "oedema"]).per_class["dice"] == [1, 1]


@pytest.mark.parametrize("family", ["semantic", "contour"])
@pytest.mark.parametrize(
    ("sides", "regions"), [("t", REGIONS), ("p", REGIONS), ("tp", REGIONS), ("tp", [*REGIONS])]
)
@pytest.mark.parametrize("form", ["nii", "npy", "npy last", "plane", "plane last"])
def test_channels_give_what_the_labels_give(family, sides, regions, form):
    maps = {"t": TRUTH, "p": PRED} if "plane" not in form else {"t": TRUTH[..., 4], "p": PRED[..., 4]}
    for side, labels in maps.items():
        values = np.moveaxis(channels(labels), 0, 0 if form in ("npy", "plane") else -1)
        values = values if side in sides else labels
        nifti(f"{side}/a.nii", values) if form == "nii" else np.save(f"{side}/a.npy", values)
    spacing = SPACING if form == "nii" else None
    assert gives_the_figures_of_the_arrays(family, *maps.values(), spacing, regions=regions) == []


def test_channels_in_another_order_are_pointed_out():
    nifti("t/a.nii", TRUTH)
    nifti("p/a.nii", np.moveaxis(channels(PRED)[[1, 0, 2]], 0, -1))
    assert "another order" in segcert.score("semantic", "t", "p", protocol="brats2023").warnings[0]


def test_nnunet_probabilities_are_turned_to_the_truths_axes(tmp_path):
    """The volume is as deep as it is wide, so that its shape does not show the order."""
    probabilities = np.moveaxis(np.eye(4)[PRED] * 0.6 + 0.1, -1, 0)
    nifti("t/a.nii.gz", TRUTH)
    np.savez_compressed("p/a.npz", probabilities=probabilities.transpose(0, 3, 2, 1))
    (tmp_path / "p/a.pkl").touch()
    assert gives_the_figures_of_the_arrays() == []
    nifti("p/a.nii.gz", TRUTH)
    assert gives_the_figures_of_the_arrays(pred=TRUTH) == []
    scores = segcert.score("probability", "t", "p")
    assert (scores.metrics, scores.warnings) == (
        segcert.score("probability", [TRUTH], [probabilities]).metrics,
        [],
    )


def test_probabilities_of_regions_take_a_threshold_that_spares_the_labels():
    nifti("t/a.nii.gz", TRUTH)
    np.savez("p/a.npz", probabilities=(channels(PRED) * 0.5 + 0.25).transpose(0, 3, 2, 1))
    with pytest.raises(InputError, match=r"add --threshold 0\.5"):
        segcert.score("contour", "t", "p", regions=REGIONS)
    assert gives_the_figures_of_the_arrays(regions=REGIONS, threshold=0.5) == []


def test_an_archive_of_several_arrays_is_refused():
    np.savez("a.npz", image=TRUTH, label=TRUTH)
    with pytest.raises(InputError, match="holds image, label"):
        segcert.score("semantic", "a.npz", "a.npz")


@pytest.mark.parametrize(("step", "voxels"), [(0.2, 5), (0.1, 10), (1 / 3, 3)])
def test_float32_does_not_move_a_distance_beyond_the_tolerance(step, voxels):
    truth = np.zeros((30, 4, 4), np.uint8)
    truth[2:12] = 1
    nifti("t/a.nii", truth, [step] * 3)
    nifti("p/a.nii", np.roll(truth, voxels, axis=0), [step] * 3)
    assert segcert.score("contour", "t", "p").metrics["nsd"] == 1


def test_a_spacing_at_odds_with_the_sform_is_pointed_out_where_it_counts():
    for path, labels in (("t/a.nii", TRUTH), ("p/a.nii", PRED)):
        image = nibabel.Nifti1Image(labels, np.diag([*SPACING, 1]))
        image.header.set_zooms((1, 1, 1))
        nibabel.save(image, path)
    assert "sform" in segcert.score("contour", "t", "p").warnings[0]
    assert segcert.score("semantic", "t", "p").warnings == []
    assert segcert.score("contour", "t", "p", spacing=SPACING).warnings == []


def test_a_volume_of_one_slice_is_a_plane_and_says_so():
    nifti("t/a.nii", TRUTH[:, 7:8])
    nifti("p/a.nii", PRED[:, 7:8])
    (warning,) = gives_the_figures_of_the_arrays("contour", TRUTH[:, 7], PRED[:, 7], SPACING[::2])
    assert "one slice" in warning
