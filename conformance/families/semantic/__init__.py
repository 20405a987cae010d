"""How the semantic family is generated, judged, wired and scored."""

from segcert.conformance.model.family import MetricSet

METRICS = MetricSet(
    "semantic",
    ("miou", "mean_dice", "mean_precision", "mean_accuracy", "pixel_accuracy", "fwiou", "micro_iou"),
    {
        "iou": "miou",
        "dice": "mean_dice",
        "f1": "mean_dice",
        "precision": "mean_precision",
        "recall": "mean_accuracy",
    },
    image_metric="miou",
)
