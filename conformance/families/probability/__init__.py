"""How the probability family is generated, judged, wired and scored."""

from segcert.conformance.model.family import MetricSet

METRICS = MetricSet(
    "probability",
    ("mean_ap", "loss", "soft_dice"),
    {"pixel_ap": "mean_ap"},
    image_metric="loss",
    lower_is_better=frozenset({"loss"}),
)
