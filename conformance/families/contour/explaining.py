"""How `explain` varies the contour conventions, and which libraries follow which."""

from segcert.conformance.model.explaining import Changes, Explaining, Library
from segcert.optimized.sweeps.contour import ContourSweep

_DISTANCES = ("hausdorff", "hd95", "assd")
_SURFACES = (*_DISTANCES, "nsd")

_CHOSEN = ("background", "tolerance", "dilation_ratio")
_RAISES = {"one_empty": "raise", "both_empty": "raise"}
_POOLED = {"percentile": "pooled"}
_TWO_MEANS = {"mean_distance": "mean-of-means"}
_BY_IMAGE = {"averaging": "classes-then-images"}
_SEG_METRICS = {"surface": "full-rim", "frame": "open", "one_empty": 0.0, "both_empty": "zero"}

_LIBRARIES = (
    Library("MedPy", _DISTANCES, _POOLED | _RAISES, _CHOSEN),
    Library("MONAI", _SURFACES, _BY_IMAGE | {"mean_distance": "pred-to-truth"}, _CHOSEN),
    Library("MONAI with symmetric on", ("assd",), _BY_IMAGE, _CHOSEN),
    Library("surface-distance", _SURFACES, {"surface": "weighted", "both_empty": "inf"}, _CHOSEN),
    Library("panoptica", _SURFACES, _POOLED | _TWO_MEANS | _RAISES | {"nsd": "mean-of-shares"}, _CHOSEN),
    Library("seg-metrics", _DISTANCES, _POOLED | _SEG_METRICS, _CHOSEN),
    Library("SimpleITK", ("hausdorff", "assd"), _TWO_MEANS | _RAISES | {"surface": "filled"}, _CHOSEN),
    Library("scikit-image", ("hausdorff",), {"surface": "filled", "both_empty": "zero"}, _CHOSEN),
    Library(
        "Metrics Reloaded", ("boundary_iou",), {"band": 1.0, "both_empty_overlap": "one"}, ("background",)
    ),
    Library("boundary-iou-api", ("boundary_iou",), takes=_CHOSEN),
)


def _dormant(changes: Changes, key: str) -> list[str]:
    """A filled mask has no rim for the frame to be part of, and a Euclidean band has its own width."""
    if key == "boundary_iou":
        return ["dilation_ratio"] if "band" in changes else []
    return ["frame"] if changes.get("surface") == "filled" else []


EXPLAINING = Explaining(
    sweep=ContourSweep,
    shown=("boundary_iou", *_SURFACES),
    libraries=_LIBRARIES,
    moves={
        "surface": _SURFACES,
        "percentile": ("hd95",),
        "mean_distance": ("assd",),
        "nsd": ("nsd",),
        "both_empty": _DISTANCES,
        "both_empty_overlap": ("boundary_iou", "nsd"),
        "tolerance": ("nsd",),
        "dilation_ratio": ("boundary_iou",),
        "band": ("boundary_iou",),
    },
    dormant=_dormant,
    separate=("surface", "frame", "dilation_ratio", "band"),
    measured=("background", "tolerance"),
)
