"""The ways in which code takes two maps of object ids, or two masks whose objects it finds itself."""

from dataclasses import replace
from typing import Any

import numpy as np

from segcert.conformance.families.contour.forms import SPACING
from segcert.conformance.model.forms import Examples, Form, Forms, Setting, file_form, names
from segcert.fixtures.cases import Case
from segcert.reference.objects import evaluate
from segcert.reference.protocols import ObjectsProtocol
from segcert.reference.results import Result

_ROWS, _COLUMNS = 12, 68


def _evaluate(truth: Any, pred: Any, protocol: ObjectsProtocol, **settings: Any) -> Result:
    if settings and protocol.objects == "ids":
        # Code for ids also runs on a mask, as on one object. That is no sign that it was written for masks.
        protocol = replace(protocol, objects="pieces")
    return evaluate([truth], [pred], protocol=protocol, **settings)


def _ids(*spans: tuple[int, int]) -> Any:
    """The heights differ, so code that takes each row for an image gives no known value."""
    ids = np.zeros((_ROWS, _COLUMNS), np.int64)
    for number, (start, stop) in enumerate(spans, 1):
        ids[1 + start % 2 : -1, start:stop] = number
    return ids


# Two pairs of objects touch, so code that ignores the ids shows. Each has over 50 pixels and lies over
# 6 from those that it does not touch, so no rule for lesions drops or joins any. The last prediction
# both splits and merges, so that another rule of matching does not look like swapped arguments.
_TRUTH = _ids((1, 8), (8, 14), (22, 31), (39, 45), (45, 52))
_PREDICTIONS = (
    _ids((22, 30), (1, 7), (7, 14), (45, 52), (39, 44)),
    _ids((29, 36), (3, 8), (8, 12), (59, 66)),
    _ids((1, 9), (9, 15), (60, 66), (24, 28), (28, 32), (40, 53), (34, 35)),
)


def _examples(shaped: Any, **settings: Any) -> Examples:
    def pair(pred: Any) -> Case:
        return {"truth": shaped(_TRUTH), "pred": shaped(pred), **settings}

    return Examples(
        [*map(pair, _PREDICTIONS)], pair(_TRUTH), lopsided=[pair(_PREDICTIONS[1])], fixed=settings
    )


def _deep(image: Any) -> Any:
    return np.pad(np.stack([image[:5], image[:5], image[1:6]]), 1)


_IDS = Form("index", "maps of object ids")
_MASKS = [
    Form("binary", "uint8 masks", binary=True).wrapped("", "{}.astype(np.uint8)"),
    Form("binary", "boolean masks", binary=True).wrapped("", "({} > 0)"),
]
_VOLUMES = _examples(lambda ids: _deep(np.minimum(ids, 1)), num_classes=2)
_BRATS = {"lesion_dilation": 3, "lesion_volume": 50, "lesion_penalty": 374}

FORMS = Forms(
    evaluate=_evaluate,
    plausible=[
        {},
        *({"aji": rule} for rule in ("one-to-one", "in-turn", "foreground")),
        *({"objects": "components", **rules} for rules in ({}, _BRATS)),
    ],
    examples=replace(_examples(np.copy), volume=_examples(_deep).ordinary[0]),
    narrower=[
        replace(_examples(lambda ids: np.minimum(ids, 1), num_classes=2), volume=_VOLUMES.ordinary[0]),
        replace(_VOLUMES, without=frozenset({"plane"})),
    ],
    forms=[
        _IDS,
        *_MASKS,
        Form("lists", "lists of maps of object ids").wrapped("", "[{}]"),
        replace(_IDS, adds_axes=True).wrapped(" with a batch axis", "{}[None]"),
        _IDS.wrapped(" with batch and channel axes", "{}[None, None]"),
        Form("pairs", "a batch of maps of ids, each stacked on its map of class 1").wrapped(
            "", "np.stack([{0}, np.minimum({0}, 1)])[None]"
        ),
        file_form("npy", ".npy files of object ids", "npy_file({}, {})"),
        file_form("png", "PNG files of object ids", "png_file({}, {})"),
        file_form("json", "JSON files of nested lists", "json_file({}, {})"),
        file_form("text", "text files of rows", "text_file({}, {}, ' ')"),
    ],
    settings=(
        Setting(
            "threshold",
            names("thresh thr th match_iou iou_threshold iou_thresh iou_thr match_iou_threshold min_iou"),
            neutral=0.5,
        ),
        SPACING,
    ),
    # These may count pixels, or match objects by any overlap, by the share of the true one or by centres.
    vague=names("f1 fscore f_measure precision prec recall rec sensitivity detection_f1 instance_f1")
    | names("average_precision avg_precision")
    | names("object_f1 object_precision object_recall"),
    averages_others=True,
    aliases={
        "pq": names("panoptic_quality bpq"),
        "sq": names("segmentation_quality mean_matched_score"),
        "rq": names("recognition_quality detection_quality dq"),
        "aji": names("aggregated_jaccard aggregated_jaccard_index fast_aji aji_plus fast_aji_plus"),
        "object_f1": names("f1 fscore f_measure detection_f1 instance_f1"),
        "object_precision": names("precision prec"),
        "object_recall": names("recall rec sensitivity"),
        "object_accuracy": names("threat_score critical_success_index"),
        "lesion_dice": names("lesionwise_dice lesionwise_score_dice"),
        "lesion_hd95": names("lesionwise_hd95 lesionwise_score_hd95"),
    },
)
