"""How the instance family is generated, judged, wired and scored."""

from segcert.conformance.model.family import MetricSet

_SIZES = ("small", "medium", "large")

METRICS = MetricSet(
    "instance",
    (
        *("ap", "ap50", "ap75", *(f"ap_{size}" for size in _SIZES)),
        *("ar1", "ar10", "ar100", *(f"ar_{size}" for size in _SIZES)),
    ),
    {"ap": "ap"},
    image_metric="ar100",
)
