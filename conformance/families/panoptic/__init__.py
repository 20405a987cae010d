"""How the panoptic family is generated, judged, wired and scored."""

from segcert.conformance.model.family import MetricSet

_QUALITIES = ("pq", "sq", "rq")

METRICS = MetricSet(
    "panoptic",
    tuple(key + group for group in ("", "_things", "_stuff") for key in _QUALITIES),
    {key: key for key in _QUALITIES},
    image_metric="pq",
)
