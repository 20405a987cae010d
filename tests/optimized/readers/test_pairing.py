import os
import unicodedata

import pytest

from segcert import InputError
from segcert.optimized.readers.pairing import LABEL_FORMS, Listing, pair_up
from segcert.reference.datasets import DATASETS, FileNames

FRAME = "bonn_000001_000019"


@pytest.fixture
def paired(tmp_path, monkeypatch):
    """Make empty files, and give the pairs by their paths, with the warnings."""
    monkeypatch.chdir(tmp_path)

    def pair(files, truth="gt", pred="pred", dataset=None, renumbered=True):
        for name in files.split():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).touch()
        names = DATASETS[dataset].file_names if dataset else FileNames()
        sides = (
            Listing(role, path, LABEL_FORMS, names, renumbered)
            for role, path in (("truth", truth), ("pred", pred))
        )
        pairs, warnings, _ = pair_up(*sides)
        return {str(each.truth): str(each.pred) for each in pairs}, warnings

    return pair


@pytest.mark.parametrize(
    ("truth", "pred"),
    [
        ("a.png", "a.nii.gz"),
        ("a.v1.PNG", "a.v1.tiff"),
        ("Town/A.png", "town/a.npy"),
        (unicodedata.normalize("NFC", "Köln/é.png"), unicodedata.normalize("NFD", "KÖLN/é.png")),
    ],
)
def test_extension_case_and_unicode_form_play_no_part(paired, truth, pred):
    assert paired(f"gt/{truth} pred/{pred}") == ({f"gt/{truth}": f"pred/{pred}"}, [])


def test_folders_and_equal_case_tell_alike_names_apart(paired):
    names = ["x/a.png", "y/a.png", "y/A.png"]
    pairs, _ = paired(" ".join(f"{side}/{name}" for side in ("gt", "pred") for name in names))
    assert pairs == {f"gt/{name}": f"pred/{name}" for name in names}


def test_litter_is_passed_over_without_a_word(paired):
    litter = (
        "gt/.DS_Store gt/._a.png gt/Thumbs.db gt/__MACOSX/a.png gt/notes.txt pred/.ipynb_checkpoints/a.png"
    )
    assert paired(f"gt/a.png pred/a.png {litter}") == ({"gt/a.png": "pred/a.png"}, [])


def test_a_surplus_prediction_and_a_photo_beside_its_mask_are_warned_of(paired):
    pairs, warnings = paired("gt/a.png gt/a.jpg pred/a.png pred/x/b.png")
    assert pairs == {"gt/a.png": "pred/a.png"}
    assert [warning.split(": ")[1] for warning in warnings] == ["x/b.png.", "a.jpg."]


def test_a_truth_in_an_unreadable_form_is_not_dropped(paired):
    assert "gt/b.webp" in paired("gt/a.png gt/b.webp pred/a.png pred/b.png")[0]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (
            "gt/a.png gt/b.png gt/c.png pred/a.png",
            "gt/b.png has no prediction in pred, nor have 1 more of the 3",
        ),
        ("gt/a.png pred/b_pred.png", "pred/b_pred.png has no truth"),
        ("gt/a.png pred/a.png pred/a.npy", "pred/a.npy and pred/a.png both stand for"),
        ("gt/ab.png pred/Ab.png pred/aB.png", "ambiguous"),
        ("gt/Ab.png gt/aB.png pred/ab.png", "ambiguous"),
        ("gt/notes.txt pred/a.png", "gt holds no images"),
        ("gt/a.png", "pred does not exist"),
        (f"gt/{FRAME}_gtFine_labelIds.png pred/{FRAME}.png", "--protocol cityscapes"),
    ],
)
def test_what_cannot_be_paired_is_refused(paired, files, message):
    with pytest.raises(InputError, match=message):
        paired(files)


def test_two_files_pair_whatever_their_names(paired):
    assert paired("a.png other", "a.png", "other") == ({"a.png": "other"}, [])


def test_predictions_inside_the_truth_folder_are_not_truth(paired):
    assert paired("gt/a.png gt/pred/a.png", pred="gt/pred")[0] == {"gt/a.png": "gt/pred/a.png"}


def test_linked_folders_are_followed_but_not_in_circles(paired, tmp_path):
    paired("gt/a.png pred/a.png store/b.png")
    (tmp_path / "gt/more").symlink_to(tmp_path / "store")
    (tmp_path / "gt/loop").symlink_to(tmp_path / "gt")
    assert list(paired("pred/more/b.png")[0]) == ["gt/a.png", "gt/more/b.png"]


@pytest.mark.parametrize("pred", [f"{FRAME}_leftImg8bit.png", f"bonn/{FRAME}.png", f"{FRAME}_mine_v2.png"])
@pytest.mark.parametrize(("renumbered", "chosen"), [(True, "labelIds"), (False, "labelTrainIds")])
def test_cityscapes_pairs_by_frame_and_picks_one_of_the_siblings(paired, pred, renumbered, chosen):
    kinds = ("color.png", "instanceIds.png", "labelIds.png", "labelTrainIds.png", "polygons.json")
    truths = " ".join(f"gt/bonn/{FRAME}_gtFine_{kind}" for kind in kinds)
    found = paired(f"{truths} pred/{pred}", dataset="cityscapes", renumbered=renumbered)
    assert found == ({f"gt/bonn/{FRAME}_gtFine_{chosen}.png": f"pred/{pred}"}, [])


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_among_the_files_is_refused_and_not_waited_for(paired, tmp_path):
    (tmp_path / "gt").mkdir()
    os.mkfifo(tmp_path / "gt" / "a.png")
    with pytest.raises(InputError, match=r"a\.png is a pipe"):
        paired("pred/a.png")


@pytest.mark.parametrize(
    ("truth", "pred", "beside"),
    [
        ("p#/p#_frame01_gt.nii", "p#_frame01.nii", "gt/p#/p#_frame01.nii"),
        ("b_#/b_#_seg.nii", "b_#.nii", "gt/b_#/b_#_flair.nii gt/b_#/b_#_t1.nii"),
        ("case#/segmentation.nii", "case#.nii", "gt/case#/imaging.nii"),
        ("a#.png", "a#_pred.png", "pred/a#_overlay.png"),
        ("sub-#/anat/sub-#_T2w_label.nii", "sub-#_T2w_pred.nii", ""),
        ("a#_1stHO.png", "a#_epoch20.png", ""),
    ],
)
def test_data_sets_pair_as_they_are_shipped(paired, truth, pred, beside):
    pairs, _ = paired(" ".join(f"gt/{truth} pred/{pred} {beside}".replace("#", case) for case in "12"))
    assert pairs == {f"gt/{truth}".replace("#", case): f"pred/{pred}".replace("#", case) for case in "12"}
