"""Oracles of the objects family: SciPy's labelling and assignment on dense tables, and surface-distance."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from segcert.conformance.families.oracles import deepmind_surfaces
from segcert.conformance.families.oracles.mask_pairs import Array
from segcert.fixtures.cases import Case
from segcert.reference.protocols import ContourProtocol, ObjectsProtocol
from segcert.reference.results import Result

_EMPTY = {"skip": np.nan, "zero": 0.0, "one": 1.0}


def matches(case: Case, protocol: ObjectsProtocol) -> Result | None:
    """Silent where a tie decides, for SciPy breaks ties in its own way."""
    images = list(_images(case, protocol))
    if (
        not images
        or protocol.both_empty == "raise"
        or (protocol.assignment == "greedy" and protocol.threshold < 0.5)
    ):
        return None
    masks = [(_masks(truth, protocol), _masks(pred, protocol)) for truth, pred in images]
    ways = [
        np.array([_sums(truth[::order], pred[::order], protocol) for truth, pred in masks])
        for order in (1, -1)
    ]
    if not np.allclose(ways[0], ways[1], rtol=0, atol=1e-13):
        return None
    tp, fp, fn, iou, shared, union = (
        ways[0].sum(0, keepdims=True) if protocol.averaging == "pooled" else ways[0]
    ).T
    ratios = {
        "pq": (iou, tp + fp / 2 + fn / 2),
        "sq": (iou, tp),
        "rq": (tp, tp + fp / 2 + fn / 2),
        "aji": (shared, union),
        "object_f1": (2 * tp, 2 * tp + fp + fn),
        "object_precision": (tp, tp + fp),
        "object_recall": (tp, tp + fn),
        "object_accuracy": (tp, tp + fp + fn),
    }
    metrics = {}
    for key, (part, whole) in ratios.items():
        values = np.divide(
            part, whole, out=np.full(len(tp), _EMPTY[protocol.undefined_ratio]), where=whole > 0
        )
        values[tp + fp + fn == 0] = _EMPTY[protocol.both_empty]
        metrics[key] = _mean(values[(tp + fn > 0) | (fp == 0) | (protocol.predicted_only_class == "score")])
    return Result(dict(metrics), {})


def lesions(case: Case, protocol: ObjectsProtocol) -> Result | None:
    """Lesion by lesion on whole volumes, as the BraTS 2023 script goes about it."""
    from scipy import ndimage

    images = list(_images(case, protocol))
    if not images or protocol.objects != "components" or protocol.predicted_only_class == "skip":
        return None
    table = []
    for truth, pred in images:
        spacing = case.get("spacing") or (1.0,) * truth.ndim
        penalty = (
            np.linalg.norm(np.multiply(truth.shape, spacing))
            if protocol.lesion_penalty == "diagonal"
            else protocol.lesion_penalty
        )
        grown, parts = truth > 0, _masks(pred, protocol)
        for _ in range(protocol.lesion_dilation):
            grown = ndimage.binary_dilation(grown, ndimage.generate_binary_structure(truth.ndim, 2))
        rows: list[Any] = [(0.0, penalty) for part in parts if not part[grown].any()]
        for reach in _masks(grown, protocol):
            lesion, found = (
                reach & (truth > 0),
                parts[[part[reach].any() for part in parts] or slice(0)].any(axis=0),
            )
            if lesion.sum() * np.prod(spacing) > protocol.lesion_volume:
                pair = {"truth": [lesion], "pred": [found], "spacing": spacing}
                measured = deepmind_surfaces.contour(pair, ContourProtocol(surface="weighted"))
                distance = measured.metrics.get("hd95") if measured else penalty
                if distance is None:
                    return None
                rows.append((2 * (lesion & found).sum() / (lesion.sum() + found.sum()), distance))
        table.append(rows)
    if protocol.averaging == "pooled":
        table = [[row for rows in table for row in rows]]
    if not all(table) and protocol.both_empty != "one":
        return None
    dice, hd95 = np.mean([np.mean(rows or [(1.0, 0.0)], axis=0) for rows in table], axis=0).tolist()
    return Result({"lesion_dice": dice, "lesion_hd95": hd95}, {})


def _images(case: Case, protocol: ObjectsProtocol) -> Iterator[tuple[Array, Array]]:
    """None of a case with several classes, regions or an ignore label."""
    pairs = [
        (np.asarray(truth), np.asarray(pred)) for truth, pred in zip(case["truth"], case["pred"], strict=True)
    ]
    classes = case.get("num_classes") or 1 + max(each.max() for pair in pairs for each in pair)
    if not case.keys() & {"regions", "ignore_index"} and (protocol.objects != "components" or classes <= 2):
        yield from pairs


def _masks(ids: Array, protocol: ObjectsProtocol) -> Array:
    from scipy import ndimage

    masks = [ids == value for value in np.setdiff1d(ids, [0])]
    if protocol.objects != "ids":
        around = ndimage.generate_binary_structure(
            ids.ndim, 1 if protocol.connectivity == "face" else ids.ndim
        )
        labelled = (ndimage.label(mask, around) for mask in masks)
        masks = [parts == number + 1 for parts, count in labelled for number in range(count)]
    return np.array(masks, bool).reshape(-1, *ids.shape)


def _sums(truth: Array, pred: Array, protocol: ObjectsProtocol) -> list[float]:
    from scipy.optimize import linear_sum_assignment

    pixels = tuple(range(2, truth.ndim + 1))
    shared, union = (each.sum(pixels) for each in (truth[:, None] & pred, truth[:, None] | pred))
    iou = shared / union
    passes = (shared > 0) & (
        iou >= protocol.threshold if protocol.at_threshold == "match" else iou > protocol.threshold
    )
    by_sum = protocol.assignment == "largest-iou" and protocol.threshold < 0.5
    # The small weights break ties as the conventions say.
    worth = iou + 1e-9 * passes if by_sum else passes * (1 + len(truth)) + iou + 1e-9 * iou * passes
    pairs = linear_sum_assignment(worth, maximize=True)
    found = iou[pairs][passes[pairs]]

    worth = shared + iou / 2 if protocol.aji == "largest-overlap" else iou + 1e-9 * shared
    if protocol.aji == "foreground":
        rows, columns = linear_sum_assignment(worth + (iou >= 0.5) * (1 + len(truth)), maximize=True)
    elif protocol.aji == "one-to-one" or not iou.size:
        rows, columns = linear_sum_assignment(worth, maximize=True)
    else:
        rows, columns = np.arange(len(truth)), worth.argmax(axis=1)
        for row in rows if protocol.aji == "in-turn" else ():
            columns[row] = worth[row].argmax()
            if worth[row].any():
                worth[row + 1 :, columns[row]] = shared[row + 1 :, columns[row]] = 0
    rows, columns = rows[touch := shared[rows, columns] > 0], columns[touch]
    unpaired = np.delete(truth, rows, axis=0).sum() + np.delete(pred, columns, axis=0).sum()
    whole = union[rows, columns].sum() + unpaired
    if protocol.aji == "foreground":
        whole = (truth.any(axis=0) | pred.any(axis=0)).sum()
    counts = len(found), len(pred) - len(found), len(truth) - len(found)
    return [*counts, found.sum(), shared[rows, columns].sum(), whole]


def _mean(values: Array) -> float | None:
    return None if np.isnan(values).all() else float(np.nanmean(values))
