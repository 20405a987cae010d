"""How `explain` varies the COCO conventions, and which libraries follow which."""

from collections.abc import Iterator

from segcert.conformance.families.instance import COCO_KEYS, METRICS
from segcert.conformance.model.explaining import Changes, Explaining, Library
from segcert.optimized.sweeps.instance import InstanceSweep

_ALL = COCO_KEYS
_AP_BY_SIZE = ("ap_small", "ap_medium", "ap_large")

_CHOSEN = ("max_detections", "iou_thresholds", "area_limits", ("overlap", "box"))
_WITH_BOUNDARY = (*_CHOSEN, "overlap", "dilation_ratio")
_BOX_AREAS: Changes = {"result_area": "box"}
_OFFICIAL = {**_BOX_AREAS, "headline-cap-100": True, "id-zero": True, "repeated-ids": True}

_LIBRARIES = (
    Library("pycocotools", _ALL, _OFFICIAL, _CHOSEN),
    Library("boundary-iou-api", _ALL, _OFFICIAL | {"overlap": "boundary"}, ("dilation_ratio",)),
    Library("faster-coco-eval", _ALL, {**_BOX_AREAS, "id-zero": True}, _WITH_BOUNDARY),
    Library("hotcoco", _ALL, {**_BOX_AREAS, "repeated-ids": True}, _CHOSEN),
    Library(
        "lvis",
        METRICS.metrics,
        {**_BOX_AREAS, "rules": "lvis", "max_detections": (1, 10, 300)},
        (("overlap", "box"),),
    ),
    Library("torchmetrics, up to its float32 grids", _ALL, {"empty_images": "skip"}),
)


def _dormant(changes: Changes, key: str) -> Iterator[str]:
    if changes.get("overlap") != "boundary":
        yield "dilation_ratio"
    if "max_detections" not in changes:
        yield "headline-cap-100"


EXPLAINING = Explaining(
    sweep=InstanceSweep,
    shown=("ap", "ap50", "ap_small", "ar100"),
    libraries=_LIBRARIES,
    moves={"result_area": _AP_BY_SIZE, "area_limits": (*_AP_BY_SIZE, "ar_small", "ar_medium", "ar_large")},
    dormant=_dormant,
    separate=("overlap", "dilation_ratio"),
    measured=("iou_thresholds",),
)
