"""COCO files too large to parse at once give what they would give if parsed whole."""

import json
import pickle
import random

import pytest

import segcert
from segcert.conformance.model.documents import digest
from segcert.optimized.formats import json_arrays
from segcert.optimized.formats.json_arrays import StoredRecords
from segcert.optimized.readers.instance_source import InstanceSource


@pytest.fixture
def data():
    rng = random.Random(0)

    def record(**more):
        x, y = rng.randrange(3), rng.randrange(3)
        outline = [[x, y, x + 6, y, x + 6, y + 6, x, y + 6]]
        shape = rng.choice([outline, {"size": [9, 9], "counts": [x, 50, 31 - x]}])
        return {
            "image_id": rng.randrange(120),
            "category_id": rng.choice([1, 2]),
            "segmentation": shape,
        } | more

    truth = {
        "annotations": [record(id=number + 1) for number in range(200)],
        "images": [{"id": key, "height": 9, "width": 9} for key in range(120)],
        "categories": [{"id": 1}, {"id": 2}],
    }
    return truth, [record(score=rng.random()) for _ in range(300)]


@pytest.fixture(autouse=True)
def every_file_is_large(monkeypatch, tmp_path):
    monkeypatch.setattr(json_arrays, "LEAST_BYTES", 0)
    monkeypatch.setattr(json_arrays, "_CHUNK_BYTES", 300)
    monkeypatch.chdir(tmp_path)


def saved(truth, pred, encoding="utf-8", **style):
    for name, content in (("truth.json", truth), ("pred.json", pred)):
        with open(name, "w", encoding=encoding, newline="\r\n") as stream:
            print(json.dumps(content, **style), file=stream)
    return "truth.json", "pred.json"


def left_in_files(*paths):
    coco = InstanceSource(*paths)._coco
    return [isinstance(side.entries, StoredRecords) for side in (coco.objects, coco.results)]


def scored(*inputs, workers=1):
    return digest(segcert.score("instance", *inputs, workers=workers))


@pytest.mark.parametrize("wrapped", [False, True])
@pytest.mark.parametrize("style", [{}, {"separators": ",:"}, {"indent": 4}, {"indent": "\t"}])
def test_any_spacing_is_indexed_and_scores_the_same(data, style, wrapped):
    truth, pred = data
    paths = saved(truth, {"info": {"annotations": []}, "annotations": pred} if wrapped else pred, **style)
    assert left_in_files(*paths) == [True, True]
    assert scored(*paths) == scored(truth, pred)


@pytest.mark.parametrize("extra", ["}, {", [{"image_id": 1, "category_id": 1}] * 2, float("nan"), "\ud800"])
@pytest.mark.parametrize("place", [0, 7, 299])
def test_what_looks_like_a_border_or_is_not_quite_json_changes_nothing(data, extra, place):
    truth, pred = data
    expected = scored(truth, pred)
    pred[place]["extra"] = extra
    assert scored(*saved(truth, pred)) == expected


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_byte_order_mark_changes_nothing(data, encoding):
    assert scored(*saved(*data, encoding)) == scored(*data)


def test_processes_score_the_same_and_no_results_are_none(data):
    assert scored(*saved(*data), workers=2) == scored(*data)
    assert scored(*saved(data[0], [])) == scored(data[0], [])


def test_a_shard_takes_its_records_along(data, tmp_path):
    shard = InstanceSource(*saved(*data)).shards()[1]
    expected, sent = shard.read(), pickle.dumps(shard)
    (tmp_path / "truth.json").unlink()
    (tmp_path / "pred.json").unlink()
    batch = pickle.loads(sent).read()
    assert (batch.truth_digest, batch.pred_digest) == (expected.truth_digest, expected.pred_digest)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"score": "high"}, r"pred.json is not a list of COCO results: .*score`, in record 77 "),
        ({"image_id": None}, r"pred.json is not a list of COCO results: .*\$\[77\].image_id"),
        ({"segmentation": {"size": [9, 9], "counts": "1"}}, r"pred.json: result 77 .* cover fewer"),
    ],
)
def test_a_bad_record_is_named_by_its_place_in_the_file(data, change, cause):
    data[1][77] |= change
    with pytest.raises(segcert.InputError, match=cause):
        scored(*saved(*data))


@pytest.mark.parametrize(
    "spoil", [lambda text: text[:-40], lambda text: text + "[]", lambda text: f"{text}x"]
)
def test_a_file_that_is_cut_off_or_runs_on_is_refused(data, tmp_path, spoil):
    paths = saved(*data)
    (tmp_path / "pred.json").write_text(spoil(json.dumps(data[1])))
    with pytest.raises(segcert.InputError, match=r"pred\.json is cut off or is not one JSON document"):
        scored(*paths)


def test_a_file_that_changes_meanwhile_is_refused(data):
    shard = InstanceSource(*saved(*data)).shards()[0]
    saved(data[0], data[1][1:])
    with pytest.raises(segcert.InputError, match="changed while it was being scored"):
        shard.read()
