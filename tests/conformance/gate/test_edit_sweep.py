"""An edit that moves ordinary metric code's value on realistic data fails that code's baseline.

The data here share nothing with segcert's own cases. The edits that change the fewest answers to those are
the hardest to catch, so they are tried. Set EDITS to try more of each file, and add -s to see the counts.
"""

import ast
import functools
import os
import pickle
import warnings
from pathlib import Path

import numpy as np
import pytest
from scipy import ndimage

from segcert import InputError, certify
from segcert.conformance.engine import harness
from segcert.conformance.families import FAMILIES
from tests.conformance.gate.edits import edits

ORDINARY = Path(__file__).with_name("ordinary")
TRIED = int(os.environ.get("EDITS", "2"))
MOVED = 1e-4


def _scenes(images=60, classes=19, shape=(24, 40)):
    """True maps with void borders, noisy logits, and their argmax. Later classes are rarer; 11 is absent."""
    rng = np.random.default_rng(0)
    field, noise = ndimage.gaussian_filter(rng.normal(size=(2, images, classes, *shape)), (0, 0, 0, 3, 3))
    field -= np.linspace(0, 0.15, classes)[:, None, None]
    field[:, 11] = -1
    truth, logits = field.argmax(axis=1), 20 * field + 8 * noise
    truth[:, -3:] = truth[:, :, :2] = 255
    return truth, logits.astype(np.float32), logits.argmax(axis=1)


def _segments(labels):
    ids, listed = np.zeros(labels.shape, int), []
    for label in np.unique(labels[labels != 255]).tolist():
        parts, count = ndimage.label(labels == label)
        for part in range(1, count + 1):
            ids[parts == part] = number = len(listed) + 1
            area = int((parts == part).sum())
            listed.append(
                {"id": number, "category_id": label + 1, "area": area, "iscrowd": int(area % 23 == 0)}
            )
    return {"ids": ids, "segments_info": listed}


def _records(maps):
    records = []
    for image, each in enumerate(map(_segments, maps), 1):
        for segment, (rows, columns) in zip(
            each["segments_info"], ndimage.find_objects(each["ids"]), strict=True
        ):
            box = [columns.start, rows.start, columns.stop - columns.start, rows.stop - rows.start]
            score = (segment["area"] + len(records) * 7 % 31) / 1000 + len(records) / 1e7
            records.append(segment | {"id": len(records) + 1, "image_id": image, "bbox": box, "score": score})
    return records


def _data(name):
    """The arguments of each call. A data set's figure is the mean over the calls."""
    truth, logits, pred = _scenes()
    categories = [{"id": label + 1, "isthing": 1} for label in range(19)]
    match name:
        case "histogram":
            return [(truth, pred, 19)]
        case "class_loop":
            return [(truth, pred, 19, 255)]
        case "cross_entropy":
            return [(truth, logits, 255)]
        case "surface_distances":
            pairs = zip(truth == 4, pred == 4, strict=True)
            return [(*pair, (0.8, 1.5)) for pair in pairs]
        case "panoptic_quality":
            return [(list(map(_segments, truth)), list(map(_segments, pred)), categories)]
    return [({"categories": categories, "annotations": _records(truth)}, _records(pred))]


def _defined(source):
    names = {}
    exec(source, names)
    return names["evaluate"]


def _figures(source, data):
    """By key; None if the code raises, which nobody would overlook."""
    try:
        evaluate = _defined(source)
        results = [evaluate(*arguments) for arguments in data]
        return {key: np.nanmean([float(each[key]) for each in results]) for key in results[0]}
    except Exception:
        return None


def _recording(function, asked):
    """The function, which now keeps the arguments of its small calls."""

    @functools.wraps(function)
    def recorded(*arguments, **named):
        if len(pickled := pickle.dumps((arguments, named))) < 10_000:
            asked[pickled] = None
        return function(*arguments, **named)

    return recorded


def _answers(source, asked):
    evaluate, found = _defined(source), []
    for arguments, named in map(pickle.loads, asked):
        try:
            found.append(np.array([*evaluate(*arguments, **named).values()], float).round(5).tobytes())
        except Exception:
            found.append(b"")
    return np.array(found, object)


def _passes(source, keys, baseline):
    try:
        return certify(_defined(source), metric=keys, baseline=baseline).verdict == "pass"
    except InputError:
        return False


@pytest.mark.slow
@pytest.mark.parametrize("name", sorted(path.stem for path in ORDINARY.glob("*.py")))
def test_an_edit_that_moves_the_value_fails_the_baseline(name, tmp_path, no_proofs_or_huge_cases):
    warnings.simplefilter("ignore")
    source, data = ast.unparse(ast.parse((ORDINARY / f"{name}.py").read_text())), _data(name)
    before, baseline, asked = _figures(source, data), tmp_path / "baseline.json", {}
    recorded = _recording(_defined(source), asked)
    accepted = certify(recorded, metric=list(before), baseline=baseline, update_baseline=True)
    assert [each.proof for each in accepted.findings if each.kind != "note"] == []

    after = {edited: _figures(edited, data) for edited in edits(source)}
    running = [edited for edited in after if after[edited]]
    moving = [e for e in running if not all(abs(after[e][key] - before[key]) <= MOVED for key in before)]
    assert len(moving) > 5
    sample = list(asked)[:: len(asked) // 100 + 1]
    answers = _answers(source, sample)
    tried = sorted(moving, key=lambda edited: (_answers(edited, sample) != answers).sum())[:TRIED]
    missed = [edited for edited in tried if _passes(edited, list(before), baseline)]
    print(
        f"\n{name}: {len(after)} edits, {len(running)} run, {len(moving)} move the value, "
        f"{len(tried)} tried, {len(missed)} pass the baseline"
    )
    assert [set(edited.splitlines()) - set(source.splitlines()) for edited in missed] == []
    harmless = source.replace("evaluate(", "renamed(") + "\nevaluate = renamed"
    assert _passes(harmless, list(before), baseline)


@pytest.fixture
def no_proofs_or_huge_cases(monkeypatch):
    """Neither shrinking nor the counters' ranges decide whether these edits pass."""
    monkeypatch.setitem(vars(harness.USUAL), "shrinks", 0)
    for family in FAMILIES.values():
        modest = [each for each in family.suite.large if each.resembles or np.prod(each.zoom) < 100_000]
        monkeypatch.setitem(vars(family.suite), "large", modest)
