"""How `explain` varies the panoptic conventions, and which libraries follow which."""

from segcert.conformance.families.panoptic import METRICS
from segcert.conformance.model.explaining import Changes, Explaining, Library
from segcert.optimized.sweeps.panoptic import PanopticSweep

_ALL = METRICS.metrics
_OFFICIAL = {"crowds": "last", "area-field": True}

_LIBRARIES = (
    Library("panopticapi", _ALL, _OFFICIAL),
    Library("cityscapesScripts", _ALL, _OFFICIAL),
    Library("hotcoco", _ALL, _OFFICIAL),
    Library(
        "boundary-iou-api",
        _ALL,
        _OFFICIAL | {"overlap": "boundary", "filler-collision": True},
        ("dilation_ratio",),
    ),
    Library("vernier, corrected", _ALL),
    Library("torchmetrics", ("pq", "sq", "rq"), {"stuff": "merged", "predicted_void": "forgiven"}),
)


def _dormant(changes: Changes, key: str) -> list[str]:
    return [] if changes.get("overlap") == "boundary" else ["dilation_ratio", "filler-collision"]


EXPLAINING = Explaining(
    sweep=PanopticSweep,
    shown=("pq", "sq", "rq"),
    libraries=_LIBRARIES,
    dormant=_dormant,
    measured=(
        *("overlap", "stuff", "predicted_void", "crowds", "dilation_ratio"),
        *("area-field", "filler-collision"),
    ),
)
