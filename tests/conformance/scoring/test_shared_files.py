import json
from pathlib import Path

import nibabel
import numpy as np
import pytest
from PIL import Image

from segcert import InputError, score
from segcert.optimized.formats.files import File
from segcert.optimized.readers.label_maps import read_label_map

pytestmark = pytest.mark.shared

_MANIFEST = Path(__file__).resolve().parents[4] / "shared/forms/manifest.json"
FORMS = json.loads(_MANIFEST.read_text())["forms"] if _MANIFEST.exists() else []
SCANS = [("t2s_seg", "t2s_seg-deepseg"), ("mt1_seg", "mt0_seg"), ("t2_seg-manual", "t2_seg-deepseg_sc-3d")]


@pytest.mark.parametrize("form", FORMS, ids=lambda form: form["form"])
def test_each_form_gets_its_outcome(cli, shared, monkeypatch, form):
    monkeypatch.chdir(shared / "forms")
    code, printed, error = cli(*form["arguments"], "--json")
    if form["expected"] == "refuse" or (form["expected"] == "same-or-refuse" and code):
        assert (code, printed) == (2, "")
        assert any(name in error for name in form["blame"]), error
        return
    assert code == 0, error
    document = json.loads(printed)
    assert {key: document["metrics"][key] for key in form["metrics"]} == pytest.approx(
        form["metrics"], abs=1e-9
    )
    if form["expected"] in ("same", "warn"):
        assert bool(document["warnings"]) == (form["expected"] == "warn")


def test_every_public_png_is_read_as_pillow_reads_it_or_really_holds_colours(shared):
    paths = sorted((shared / "data").rglob("*.png"))
    assert len(paths) == 22
    for path in paths:
        colours = np.asarray(Image.open(path).convert("RGB"))
        if (colours == colours[..., :1]).all():
            assert np.array_equal(read_label_map(File(path)).labels, colours[..., 0]), path
            continue
        with pytest.raises(InputError, match="holds RGB colours"):
            read_label_map(File(path))
        codes, labels = np.unique(colours @ [65536, 256, 1], return_inverse=True)
        table = {code: label for label, code in enumerate(codes.tolist())}
        assert np.array_equal(read_label_map(File(path), table).labels, labels), path


def test_every_public_volume_is_read_but_the_soft_mask(shared):
    paths = sorted((shared / "data").rglob("*.nii.gz"))
    assert len(paths) == 12
    for path in paths:
        if path.name == "mt1_gmseg.nii.gz":
            with pytest.raises(InputError, match="soft mask"):
                read_label_map(File(path))
        else:
            found, image = read_label_map(File(path)), nibabel.load(path)
            assert np.array_equal(found.labels, image.get_fdata()), path
            assert found.grid.stored == image.header.get_zooms()


@pytest.mark.parametrize(("absent", "miou"), [("skip", 1.0), ("zero", 0.1)])
def test_the_ade20k_sample(shared, absent, miou):
    folder = shared / "data/ade20k"
    scores = score(
        "semantic",
        folder / "annotations",
        folder / "predictions",
        protocol="ade20k",
        set={"absent_class": absent},
        class_names=folder / "objectInfo150.csv",
    )
    assert (scores.metrics["miou"], scores.warnings) == (pytest.approx(miou, abs=1e-12), [])
    assert scores.classes[2].name == "building;edifice"


@pytest.mark.parametrize(("truth", "pred"), SCANS)
@pytest.mark.parametrize(
    ("preset", "tool"),
    [("standard", "monai"), ("monai", "monai"), ("medpy", "medpy"), ("surface-distance", "deepmind")],
)
def test_hd95_of_real_scans_is_each_librarys(shared, truth, pred, preset, tool):
    figures = json.loads((shared / "data/figures.json").read_text())[f"nifti {truth} vs {pred}"]
    scores = score(
        "contour", *(shared / f"data/nifti_sct/{name}.nii.gz" for name in (truth, pred)), protocol=preset
    )
    assert (scores.metrics["hd95"], scores.warnings) == (
        pytest.approx(figures[f"{tool}_hd95_mm"], abs=1e-6),
        [],
    )
