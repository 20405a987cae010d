"""COCO and panoptic JSON as people write it, through `segcert.score`."""

import copy
import json
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import segcert
from segcert import InputError
from segcert.optimized.readers.instance_source import InstanceSource
from segcert.reference.protocols import InstanceProtocol
from tests.optimized.coco_cases import dataset, rectangle

RUNS = {"size": [6, 6], "counts": "01S1"}
TRUTH = dataset([rectangle(1, 1, 0, 0, 4, 4, area=16, iscrowd=0, bbox=[0, 0, 4, 4])], [1, 2], [1, 2], side=6)
PRED = [
    rectangle(1, 1, 0, 0, 4, 3, score=0.5),
    rectangle(2, 2, 0, 0, 1, 1, score=0.25) | {"segmentation": RUNS},
]
# The overlap is 12 / 16, which passes six of the ten thresholds.
AP = pytest.approx(0.6)

SEGMENTS = [{"id": 300, "category_id": 1}, {"id": 70000, "category_id": 2}]
PANOPTIC = {
    "images": [{"id": 1, "height": 1, "width": 6}],
    "categories": [{"id": 1, "name": "car", "isthing": 1}, {"id": 2, "name": "sky", "isthing": 0}],
    "annotations": [{"image_id": 1, "file_name": "a.png", "segments_info": SEGMENTS}],
}
TRUE_IDS, FOUND_IDS = [[300] * 4 + [70000] * 2], [[300] * 3 + [0] + [70000] * 2]
PQ = (3 / 4 + 1) / 2


def changed(document, *path, to):
    """A copy with another value at one place; `...` removes the key."""
    root = holder = [copy.deepcopy(document)]
    *parents, last = 0, *path
    for key in parents:
        holder = holder[key]
    if to is ...:
        del holder[last]
    else:
        holder[last] = to
    return root[0] if root else None


def places(document):
    yield ()
    if isinstance(document, dict | list):
        for key in document if isinstance(document, dict) else range(len(document)):
            yield from ((key, *rest) for rest in places(document[key]))


def saved(folder, truth, pred):
    paths = folder / "gt.json", folder / "pred.json"
    for path, content in zip(paths, (truth, pred), strict=True):
        path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return paths


def painted(folder):
    for name, ids in (("gt", TRUE_IDS), ("pred", FOUND_IDS)):
        (folder / name).mkdir()
        Image.fromarray(np.array(ids, "<u4")[..., None].view(np.uint8)[..., :3]).save(folder / name / "a.png")
    return folder


def with_image_ids(first, second):
    text = json.dumps(
        [changed(changed(TRUTH, "images", 0, "id", to=first), "images", 1, "id", to=second), PRED]
    )
    for old, new in ((1, first), (2, second)):
        text = text.replace(f'"image_id": {old},', f'"image_id": {json.dumps(new)} ,')
    return json.loads(text)


@pytest.mark.parametrize(
    ("truth", "pred"),
    [
        (TRUTH, PRED),
        (json.dumps(TRUTH).encode("utf-16"), json.dumps(PRED).encode("utf-8-sig")),
        with_image_ids(10**40, 10**40 + 1),
        with_image_ids(1e20, "é" * 5000),
        (changed(TRUTH, "images", 0, "height", to="6"), changed(PRED, 0, "score", to="0.5")),
        (
            changed(TRUTH, "images", 0, "width", to=6.0),
            changed(PRED, 1, "segmentation", "size", to=[6.0, 6.0]),
        ),
        (changed(TRUTH, "images", to=TRUTH["images"] + [{"id": 3}]), PRED),
        (changed(TRUTH, "categories", 0, "name", to=...), {"annotations": PRED, "images": TRUTH["images"]}),
        (changed(TRUTH, "annotations", 0, "id", to=...), changed(PRED, 0, "area", to=float("nan"))),
        (changed(TRUTH, "annotations", 0, "bbox", to=[float("nan")] * 4), changed(PRED, 0, "bbox", to=[])),
        *((changed(TRUTH, "annotations", 0, key, to=None), PRED) for key in ("area", "iscrowd", "bbox")),
    ],
    ids=lambda _: "",
)
def test_other_spellings_of_a_file_give_the_same_figures(tmp_path, truth, pred):
    scores = segcert.score("instance", *saved(tmp_path, truth, pred))
    assert (scores.metrics["ap"], scores.warnings) == (AP, [])


def test_data_from_python_may_hold_arrays_and_bytes_and_has_the_digests_of_its_files(tmp_path):
    first = {"image_id": np.int64(1), "category_id": np.array(1), "score": np.float32(0.5), "mask": object()}
    first["segmentation"] = (np.array(PRED[0]["segmentation"][0]),)
    second = PRED[1] | {"segmentation": {"size": np.array([6, 6]), "counts": RUNS["counts"].encode()}}
    scores = segcert.score("instance", TRUTH, (first, second))
    assert scores.metrics["ap"] == AP
    assert scores.digests == segcert.score("instance", *saved(tmp_path, TRUTH, PRED)).digests


ZIGZAG = [[each for turn in range(6000) for each in (turn % 2 * 20_000, turn)]]
WIDE = changed(TRUTH, "images", 0, "width", to=20_000)
COUNTS = 1, "segmentation", "counts"


@pytest.mark.parametrize(
    ("truth", "pred", "message"),
    [
        (PRED, TRUTH, "gt.json is not a COCO data set.*swapped"),
        (TRUTH, TRUTH, "pred.json: result 0.*no score.*truth first"),
        (TRUTH, b"", "pred.json is cut off"),
        (TRUTH, b"[]\n[]\n", "pred.json .*not one JSON document"),
        (TRUTH, '[{"image_id": "é"}]'.encode("cp1252"), "pred.json is not UTF-8"),
        (b'{"info": ' + b"[" * 100_000, PRED, "gt.json is nested too deeply"),
        (dataset([], images=[]), [], "gt.json lists no images"),
        (changed(TRUTH, "images", 1, "id", to=1.0), PRED, "gt.json lists image 1.0 twice"),
        (changed(TRUTH, "categories", 1, "id", to=2.5), PRED, "gt.json has the category id 2.5"),
        (changed(TRUTH, "images", 0, "height", to=...), PRED, "gt.json: image 1 has height None"),
        (changed(TRUTH, "images", 0, "height", to=10**30), PRED, "gt.json: image 1 declares.*limit"),
        (changed(TRUTH, "annotations", 0, "area", to=float("nan")), PRED, "gt.json: annotation 0.*area nan"),
        (changed(TRUTH, "annotations", 0, "segmentation", to=[]), PRED, "gt.json holds boxes only"),
        (TRUTH, changed(PRED, 1, "segmentation", to=...), "pred.json: result 1.*no segmentation"),
        (TRUTH, changed(PRED, 0, "segmentation", to=[0, 0, [4, 0], 4, 4]), r"pred.json.*\[\[x, y"),
        (TRUTH, changed(PRED, 0, "segmentation", 0, 2, to=1e9), "pred.json: result 0.*within ±10,000,000"),
        (WIDE, changed(PRED, 0, "segmentation", to=ZIGZAG), "pred.json: result 0.*limit is 50,000,000"),
        (TRUTH, changed(PRED, *COUNTS, to="b'01S1'"), "pred.json: result 1.*bytes need .decode"),
        (TRUTH, changed(PRED, *COUNTS, to="\ud800"), "pred.json: result 1.*counts string"),
        (TRUTH, changed(PRED, *COUNTS, to=[40, -4]), "pred.json: result 1.*negative"),
        (TRUTH, changed(PRED, *COUNTS, to=[10**30]), "pred.json: result 1.*more than the 36 pixels"),
        (TRUTH, changed(PRED, 0, "score", to=float("inf")), "pred.json: result 0.*score inf"),
        (TRUTH, changed(PRED, 0, "image_id", to="1"), "pred.json uses image id '1'.*as strings"),
        (TRUTH, [each | {"category_id": each["category_id"] + 1} for each in PRED], "off by one: taking 1"),
        (dataset([], [1, 2], [1, 5, 9]), PRED, "pred.json uses category id 2.*positions"),
        (TRUTH, {"annotations": PRED, "categories": [{"id": 2, "name": "kind 1"}]}, "'kind 1' the id 2"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_file_is_refused_with_its_name_and_the_cause(tmp_path, truth, pred, message):
    with pytest.raises(InputError, match=message):
        segcert.score("instance", *saved(tmp_path, truth, pred))


def test_boxes_are_scored_without_masks_or_image_sizes_and_a_bad_box_is_refused():
    truth = changed(changed(TRUTH, "annotations", 0, "segmentation", to=...), "images", to=[{"id": 1}])
    pred = [{"image_id": 1, "category_id": 1, "score": 1, "bbox": [0, 0, 4, 3]}]
    assert segcert.score("instance", truth, pred, set={"overlap": "box"}).metrics["ap"] == AP
    with pytest.raises(InputError, match="Give four numbers"):
        segcert.score("instance", truth, changed(pred, 0, "bbox", to=[0, 0, 4]), set={"overlap": "box"})


def test_unknown_categories_are_left_out_on_request_with_a_warning(cli, tmp_path):
    paths = saved(tmp_path, TRUTH, changed(PRED, 1, "category_id", to=99))
    code, out, _ = cli("score", "instance", *paths, "--skip-unknown-categories", "--json")
    assert (code, json.loads(out)["metrics"]["ap"]) == (0, AP)
    assert "1 of the results" in json.loads(out)["warnings"][0]


def test_a_truth_of_crowds_alone_is_scored_as_undefined_with_a_warning():
    scores = segcert.score("instance", changed(TRUTH, "annotations", 0, "iscrowd", to=1), PRED)
    assert scores.metrics["ap"] is None
    assert "crowd" in scores.warnings[0]


def test_one_reading_serves_any_protocol_and_its_shards_travel():
    source = InstanceSource(TRUTH, PRED)
    (shard,) = pickle.loads(pickle.dumps(source.shards()))
    for threshold, recall in ((0.75, 1), (0.8, 0)):
        accumulator = source.accumulator(InstanceProtocol(iou_thresholds=(threshold,)))
        accumulator.update(**shard.read().arguments)
        assert accumulator.compute().metrics["ar100"] == recall


ENTRY = "annotations", 0
STRAY = changed(PANOPTIC, *ENTRY, "segments_info", 1, "category_id", to=99)


@pytest.mark.parametrize(
    "pred",
    [
        PANOPTIC,
        PANOPTIC["annotations"],
        changed(PANOPTIC, *ENTRY, "image_id", to=1.0),
        changed(PANOPTIC, *ENTRY, "segments_info", 0, "id", to="300"),
        changed(
            PANOPTIC, *ENTRY, "segments_info", 0, to=SEGMENTS[0] | {"area": float("nan"), "iscrowd": True}
        ),
    ],
)
def test_other_spellings_of_a_panoptic_result_give_the_same_figures(tmp_path, pred):
    scores = segcert.score("panoptic", *saved(painted(tmp_path), PANOPTIC, pred))
    assert (scores.metrics["pq"], scores.warnings) == (PQ, [])


@pytest.mark.parametrize(
    ("truth", "pred", "message"),
    [
        (
            {"annotations": PANOPTIC["annotations"]},
            PANOPTIC,
            "gt.json is not a COCO panoptic data set.*swapped",
        ),
        (changed(PANOPTIC, "categories", 0, "isthing", to=...), PANOPTIC, "gt.json.*`isthing`"),
        (changed(PANOPTIC, "annotations", to=[]), [], "gt.json has no annotations"),
        (PANOPTIC, PANOPTIC["annotations"] * 2, "pred.json lists image 1 twice"),
        (PANOPTIC, [], "pred.json has no prediction for image 1"),
        (PANOPTIC, changed(PANOPTIC, "categories", 0, "id", to=0), "pred.json gives category 'car' the id 0"),
        (PANOPTIC, changed(PANOPTIC, *ENTRY, "file_name", to="\0"), "pred.*a character that no path can"),
        (PANOPTIC, STRAY, "pred.json uses category id 99.*--skip-unknown-categories"),
        (PANOPTIC, changed(PANOPTIC, *ENTRY, "segments_info", 0, "id", to=0), "pred.json.*segment 0"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_panoptic_file_is_refused_with_its_name_and_the_cause(tmp_path, truth, pred, message):
    with pytest.raises(InputError, match=message):
        segcert.score("panoptic", *saved(painted(tmp_path), truth, pred))


def test_a_missing_png_folder_is_named(tmp_path):
    with pytest.raises(InputError, match=r"gt\.json needs its PNG files in the folder .*gt,"):
        segcert.score("panoptic", *saved(tmp_path, PANOPTIC, PANOPTIC))


@pytest.mark.parametrize(
    ("truth", "pq", "warning"),
    [
        (STRAY, (3 / 4 + 0) / 2, "category id 99"),
        (changed(PANOPTIC, "images", 0, "width", to=12), PQ, "another height or width"),
        (changed(PANOPTIC, "images", to=[{"id": 1}, {"id": 2}]), PQ, "no annotation for image 2"),
    ],
)
def test_what_a_panoptic_score_leaves_out_is_said(tmp_path, truth, pq, warning):
    paths = saved(painted(tmp_path), truth, PANOPTIC)
    scores = segcert.score("panoptic", *paths, skip_unknown_categories=True)
    assert scores.metrics["pq"] == pq
    assert [warning in each for each in scores.warnings] == [True]


def test_segment_maps_in_memory_need_their_categories():
    truth, pred = ([{"ids": ids, "segments_info": SEGMENTS}] for ids in (TRUE_IDS, FOUND_IDS))
    assert segcert.score("panoptic", truth, pred, categories=PANOPTIC["categories"]).metrics["pq"] == PQ
    with pytest.raises(InputError, match="together with categories"):
        segcert.score("panoptic", truth, pred)


@pytest.mark.parametrize(
    ("family", "files", "section"),
    [
        ("instance", (TRUTH, PRED), "Precision-recall curves"),
        ("panoptic", (PANOPTIC,) * 2, "Recognition against"),
    ],
)
def test_the_page_has_the_sections_of_its_family_and_names_stay_text(tmp_path, family, files, section):
    truth = changed(files[0], "categories", 0, "name", to="<script>$x^$")
    segcert.score(family, *saved(painted(tmp_path), truth, files[1]), out=tmp_path / "out")
    page = (tmp_path / "out" / "scores.html").read_text()
    assert section in page
    assert "&lt;script&gt;" in page
    assert "<script>$" not in page


scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4)
extremes = st.sampled_from([..., 0, -1, 2**63, 10**400, 1e308, "\0", "\ud800", "..", []])
values = extremes | st.recursive(
    scalars, lambda v: st.lists(v, max_size=5) | st.dictionaries(st.text(), v), max_leaves=6
)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("family", "files"), [("instance", [TRUTH, PRED]), ("panoptic", [PANOPTIC, PANOPTIC])]
)
def test_any_value_at_any_place_gives_figures_or_an_input_error(tmp_path, family, files):
    folder, files = painted(tmp_path), json.loads(json.dumps(files))
    seen = set()

    @settings(max_examples=300)
    @given(
        st.sampled_from([p for p in places(files) if len(p) > 1]),
        values,
        st.sampled_from(["mask", "boundary"]),
    )
    def check(place, value, overlap):
        paths = saved(folder, *changed(files, *place, to=value))
        try:
            metrics = segcert.score(family, *paths, set={"overlap": overlap}, workers=1).metrics
        except InputError as error:
            blamed = str(folder) in str(error) or (place[-1] == "file_name" and str(value).startswith("/"))
            seen.add("refused" if blamed else f"no file is named: {error}")
        else:
            seen.add("scored")
            assert all(each is None or 0 <= each <= 1 for each in metrics.values())

    check()
    assert seen == {"scored", "refused"}


def respelled(document):
    """As another program would save it: indented, with sorted keys and every number a float."""
    return json.dumps(json.loads(json.dumps(document), parse_int=float), indent=1, sort_keys=True).encode()


def test_a_truth_keeps_its_digest_until_its_content_changes(tmp_path):
    def digest(truth):
        return segcert.score("instance", *saved(tmp_path, truth, PRED)).digests["truth"]

    assert digest(TRUTH) == digest(respelled(changed(TRUTH, "annotations", 0, "iscrowd", to=...)))
    assert digest(TRUTH) != digest(changed(TRUTH, "annotations", 0, "category_id", to=2))
    assert digest(TRUTH) != digest(changed(TRUTH, "annotations", 0, "image_id", to=2))


def test_a_panoptic_truth_keeps_its_digest_until_its_content_changes(tmp_path):
    def digest(truth):
        return segcert.score("panoptic", *saved(tmp_path, truth, PANOPTIC)).digests["truth"]

    png = painted(tmp_path) / "gt" / "a.png"
    before = digest(PANOPTIC)
    Image.open(png).convert("RGBA").save(png)
    assert digest(respelled(PANOPTIC)) == before
    Image.open(png).transpose(Image.Transpose.FLIP_LEFT_RIGHT).save(png)
    assert digest(PANOPTIC) != before


def test_a_panoptic_prediction_cannot_name_the_png_of_the_truth(tmp_path):
    pred = changed(PANOPTIC, "annotations", 0, "file_name", to="../gt/a.png")
    with pytest.raises(InputError, match=r"pred\.json names .* outside"):
        segcert.score("panoptic", *saved(painted(tmp_path), PANOPTIC, pred))


def test_the_terminal_counts_panoptic_near_misses(tmp_path, cli):
    paths = saved(painted(tmp_path), PANOPTIC, PANOPTIC)
    halved = np.array([[300, 300, 0, 0, 70000, 70000]], "<u4")
    Image.fromarray(halved[..., None].view(np.uint8)[..., :3]).save(tmp_path / "pred" / "a.png")
    assert "at most 0.5): 1. Matches: 1." in cli("score", "panoptic", *paths)[1]


def test_an_object_with_a_negative_area_is_left_out_as_coco_does_with_a_warning():
    second = TRUTH["annotations"][0] | {"id": 2, "image_id": 2, "area": -1}
    scores = segcert.score("instance", TRUTH | {"annotations": [*TRUTH["annotations"], second]}, PRED)
    assert scores.counts["objects"] == segcert.score("instance", TRUTH, PRED).counts["objects"]
    assert any("negative" in each for each in scores.warnings)
