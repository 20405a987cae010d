"""How the objects family is generated, judged, wired and scored."""

from segcert.conformance.model.family import MetricSet

MATCH_KEYS = ("pq", "sq", "rq", "object_f1", "object_precision", "object_recall", "object_accuracy")
LESION_KEYS = ("lesion_dice", "lesion_hd95")
_KEYS = (*MATCH_KEYS[:3], "aji", *MATCH_KEYS[3:], *LESION_KEYS)

METRICS = MetricSet(
    "objects",
    _KEYS,
    {key: key for key in _KEYS},
    image_metric="pq",
    lower_is_better=frozenset({"lesion_hd95"}),
    lengths=frozenset({"lesion_hd95"}),
)
