"""How `explain` varies the conventions of objects, and which libraries follow which."""

from segcert.conformance.families.objects import LESION_KEYS, MATCH_KEYS
from segcert.conformance.model.explaining import Changes, Explaining, Library
from segcert.optimized.sweeps.objects import ObjectsSweep

_BY_IMAGE = {"averaging": "images-then-classes"}
_OF_LESIONS = ("lesion_dilation", "lesion_volume", "lesion_penalty")
_BRATS = {"lesion_dilation": 3, "lesion_volume": 50.0, "lesion_penalty": 374.0}

_LIBRARIES = (
    Library(
        "StarDist", MATCH_KEYS, {"at_threshold": "match", "both_empty": "zero"}, ("threshold", "averaging")
    ),
    Library(
        "HoVer-Net",
        ("pq", "sq", "rq", "aji"),
        _BY_IMAGE | {"assignment": "largest-iou"},
        ("threshold", ("aji", "one-to-one")),
    ),
    Library(
        "Cellpose",
        ("object_accuracy", "aji"),
        _BY_IMAGE | {"at_threshold": "match", "aji": "foreground"},
        ("threshold",),
    ),
    Library("MONAI", ("pq", "sq", "rq"), {"assignment": "largest-iou", "both_empty": "zero"}, ("threshold",)),
    Library(
        "BraTS 2023",
        LESION_KEYS,
        _BY_IMAGE | _BRATS | {"objects": "components", "both_empty": "one"},
        _OF_LESIONS[:2],
    ),
)


def _dormant(changes: Changes, key: str) -> list[str]:
    names = ["assignment"] if changes.get("threshold", 0.5) >= 0.5 else []
    if changes.get("objects") != "components":
        names += _OF_LESIONS
    return names if "objects" in changes else [*names, "connectivity"]


EXPLAINING = Explaining(
    sweep=ObjectsSweep,
    shown=("pq", "aji", "object_f1", "object_accuracy", "lesion_dice"),
    libraries=_LIBRARIES,
    moves={
        **dict.fromkeys(("threshold", "at_threshold", "assignment"), MATCH_KEYS),
        **dict.fromkeys(_OF_LESIONS, LESION_KEYS),
        "aji": ("aji",),
        "undefined_ratio": ("sq", "object_precision", "object_recall"),
        "lesion_penalty": ("lesion_hd95",),
    },
    dormant=_dormant,
    separate=("objects", "connectivity", "lesion_dilation"),
)
