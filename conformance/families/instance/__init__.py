"""How the instance family is generated, judged, wired and scored."""

from segcert.conformance.model.family import MetricSet

_SIZES = ("small", "medium", "large")
COCO_KEYS = (
    *("ap", "ap50", "ap75", *(f"ap_{size}" for size in _SIZES)),
    *("ar1", "ar10", "ar100", *(f"ar_{size}" for size in _SIZES)),
)
"""The twelve numbers of COCO's summary, in its order."""
LVIS_KEYS = ("ap_rare", "ap_common", "ap_frequent")

METRICS = MetricSet(
    "instance",
    (*COCO_KEYS, *LVIS_KEYS),
    {"ap": "ap"},
    image_metric="ar100",
)
