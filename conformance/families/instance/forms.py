"""The ways in which code takes a COCO data set and its results."""

import numpy as np

from segcert.conformance.families.instance import COCO_KEYS
from segcert.conformance.model.forms import Examples, Form, Forms, Setting, file_form, names
from segcert.fixtures.cases import Case
from segcert.reference.instance import evaluate
from segcert.reference.masks import runs_of, to_string
from segcert.reference.protocols import InstanceProtocol

_STANDARD = InstanceProtocol()
_SIDE = 128
_OBJECTS = ((2, 2, 20), (2, 30, 23), (30, 2, 41), (80, 2, 43), (4, 6, 101), (20, 22, 103), (100, 90, 19))
"""The top, left and side of squares in every area range."""

OVERLAP = Setting("overlap", frozenset(), neutral="mask")
DILATION_RATIO = Setting("dilation_ratio", frozenset(), neutral=_STANDARD.dilation_ratio)


def _shape(top: int, left: int, height: int, width: int) -> Case:
    mask = np.zeros((_SIDE, _SIDE), bool)
    mask[top : top + height, left : left + width] = True
    segmentation = {"size": [_SIDE, _SIDE], "counts": to_string(runs_of(mask))}
    return {"segmentation": segmentation, "bbox": [left, top, width, height]}


def _case(loss: float, categories: int, images: int = 1) -> Case:
    """Each object is found without up to this share of its rows."""
    objects: list[Case] = []
    results = []
    for image in range(1, images + 1):
        for number, (top, left, side) in enumerate(_OBJECTS, len(objects) + 1):
            common = {"image_id": image, "category_id": number % categories + 1}
            objects.append(
                {"id": number, **common, **_shape(top, left, side, side), "area": side**2, "iscrowd": 0}
            )
            kept = side - int(side * loss * (number * 3 % 7 + 1) / 7)
            results.append(
                {**common, **_shape(top, left, kept, side), "score": round(0.97 - number * 5 % 23 / 25, 2)}
            )
    listed = [
        {"id": number + 1, "height": _SIDE, "width": _SIDE, "file_name": f"{number}.png"}
        for number in range(images)
    ]
    named = [{"id": number + 1, "name": f"class {number + 1}"} for number in range(categories)]
    return {"truth": {"images": listed, "annotations": objects, "categories": named}, "pred": results}


FORMS = Forms(
    evaluate=evaluate,
    plausible=[{}, {"iou_thresholds": (0.5,)}, {"overlap": "boundary"}],
    examples=Examples([_case(0.33, 3), _case(0.93, 3), _case(0.61, 2)], perfect=_case(0, 3)),
    forms=[
        Form("dicts", "a COCO data set and a list of results"),
        file_form("json", "COCO JSON files", "json_file({}, {})"),
        Form("pycocotools", "objects of pycocotools", "coco_objects(truth)", "coco_objects(truth, pred)"),
        Form("pycocotools", "a COCO object and a list of results", "coco_objects(truth)"),
        Form(
            "pycocotools",
            "a COCO object and a results file",
            "coco_objects(truth)",
            "json_file(pred, 'pred')",
        ),
        Form("json", "a COCO JSON file and a list of results", "json_file(truth, 'truth')"),
        Form("lists", "lists of annotations and of results", "truth['annotations']"),
    ],
    settings=(
        OVERLAP,
        Setting(
            "max_detections",
            names("max_dets max_detection_thresholds"),
            neutral=_STANDARD.max_detections,
            spellings=("list(max_detections)",),
        ),
        DILATION_RATIO,
    ),
    aliases={
        "ap": names("segm_map mask_ap ap_50_95 map_50_95"),
        "ap50": names("map50 segm_map50 ap@0.5 map@0.5"),
        "ap75": names("map75 segm_map75 ap@0.75 map@0.75"),
        **{f"ar{cap}": names(f"mar{cap}") for cap in (1, 10, 100)},
        **{
            f"{kind}_{size}": names(f"{kind}{size[0]} m{kind}{size[0]} m{kind}{size}")
            for kind in ("ap", "ar")
            for size in ("small", "medium", "large")
        },
    },
    order=COCO_KEYS,
    classes=lambda case: [each["id"] for each in case["truth"]["categories"]],
)
