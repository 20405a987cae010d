"""How the contour family is generated, judged, wired and scored."""

from segcert.conformance.model.family import MetricSet

_KEYS = ("boundary_iou", "hausdorff", "hd95", "assd", "nsd")
_DISTANCES = frozenset({"hausdorff", "hd95", "assd"})

METRICS = MetricSet(
    "contour",
    _KEYS,
    {key: key for key in _KEYS},
    image_metric="hd95",
    lower_is_better=_DISTANCES,
    lengths=_DISTANCES,
)
