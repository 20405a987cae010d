"""Panoptic Quality by the official script, as cityscapesscripts ships it.

Conventions that it lacks are reached by rewriting the input: areas are counted, and segments are joined.
"""

import io
from contextlib import redirect_stdout, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from segcert.fixtures.cases import Case
from segcert.reference.errors import InputError
from segcert.reference.panoptic import read_categories, read_images
from segcert.reference.protocols import PanopticProtocol
from segcert.reference.results import Result, Value

_QUALITIES = ("pq", "sq", "rq")


def cityscapesscripts(case: Case, protocol: PanopticProtocol) -> Result | None:
    """All nine means, the values by category, and TP, FP and FN."""
    if protocol.overlap == "boundary" or protocol.predicted_void == "forgiven" or _is_refused(case):
        return None
    categories = {category["id"]: category for category in case["categories"]}
    totals = _totals(case, categories, protocol)
    metrics: dict[str, Value] = {}
    by_category: dict[Any, Any] = {}
    for group, isthing in (("", None), ("_things", True), ("_stuff", False)):
        means: dict[str, Any] = dict.fromkeys(_QUALITIES)
        with suppress(ZeroDivisionError):  # Its answer to a group in which nothing was scored.
            means, scored = totals.pq_average(categories, isthing)
            by_category |= scored
        metrics |= {key + group: means[key] and float(means[key]) for key in _QUALITIES}
    counts = {key: [getattr(totals[id_], key) for id_ in categories] for key in ("tp", "fp", "fn")}
    occurs = dict(zip(categories, map(any, zip(*counts.values(), strict=True)), strict=True))
    per_class: dict[str, list[Value]] = {
        key: [float(by_category[id_][key]) if occurs[id_] else None for id_ in categories]
        for key in _QUALITIES
    }
    return Result(metrics, per_class, counts)


def _is_refused(case: Case) -> bool:
    """The script scores some inputs whose maps and lists disagree, with figures that mean nothing."""
    try:
        read_images(case["truth"], case["pred"], read_categories(case["categories"]))
    except InputError:
        return True
    return False


def _totals(case: Case, categories: dict[Any, Any], protocol: PanopticProtocol) -> Any:
    from cityscapesscripts.evaluation.evalPanopticSemanticLabeling import pq_compute_single_core

    with TemporaryDirectory() as folder, redirect_stdout(io.StringIO()), np.errstate(divide="ignore"):
        sides = [
            [
                _saved(_rewritten(image, categories, protocol, side), Path(folder, f"{side}{index}.png"))
                for index, image in enumerate(case[side])
            ]
            for side in ("truth", "pred")
        ]
        return pq_compute_single_core(0, list(zip(*sides, strict=True)), folder, folder, categories)


def _rewritten(
    image: dict[str, Any], categories: dict[Any, Any], protocol: PanopticProtocol, side: str
) -> dict[str, Any]:
    """The image with its segments numbered from 1, so that any id fits into a PNG."""
    given = np.asarray(image["ids"])
    ids = np.zeros(given.shape, "<u4")
    segments: dict[Any, dict[str, Any]] = {}
    for number, info in enumerate(image["segments_info"], 1):
        category, crowd = info["category_id"], side == "truth" and info.get("iscrowd") == 1
        stuff = categories[category]["isthing"] != 1
        joined = protocol.crowds == "all" if crowd else stuff and protocol.stuff == "merged"
        new = {"id": number, "category_id": category, "iscrowd": int(crowd), "area": 0}
        segment = segments.setdefault((category, crowd) if joined else number, new)
        pixels = given == info["id"]
        ids[pixels] = segment["id"]
        segment["area"] += (
            info["area"] if "area-field" in protocol.faults and "area" in info else pixels.sum()
        )
    return {"ids": ids, "segments_info": list(segments.values())}


def _saved(image: dict[str, Any], path: Path) -> dict[str, Any]:
    from PIL import Image

    Image.fromarray(image["ids"][..., None].view(np.uint8)[..., :3]).save(path)
    return {"image_id": path.stem, "file_name": path.name, "segments_info": image["segments_info"]}
