"""Named protocols, by family. A preset named after a data set also brings its numbering (see `datasets`)."""

from segcert.reference.conventions import Protocol
from segcert.reference.datasets import DATASETS
from segcert.reference.protocols import (
    ContourProtocol,
    InstanceProtocol,
    ObjectsProtocol,
    PanopticProtocol,
    ProbabilityProtocol,
    SemanticProtocol,
)

__all__ = ["PRESETS"]


def _standard(protocol: Protocol) -> dict[str, Protocol]:
    return dict.fromkeys(("standard", *DATASETS), protocol)


PRESETS: dict[str, dict[str, Protocol]] = {
    "semantic": {
        **_standard(SemanticProtocol()),
        "scikit-learn": SemanticProtocol(undefined_ratio="zero", ignored_class="zero"),
        "visin-fusion": SemanticProtocol(
            absent_class="zero", undefined_ratio="zero", background="exclude", ignored_pixels="background"
        ),
    },
    "probability": {
        **_standard(ProbabilityProtocol()),
        "scikit-learn": ProbabilityProtocol(pixels="all", interpolation="step", no_positives="zero"),
        "visin-fusion": ProbabilityProtocol(
            no_positives="zero", background="exclude", ignored_pixels="background"
        ),
    },
    "contour": {
        **_standard(ContourProtocol()),
        "medpy": ContourProtocol(percentile="pooled", one_empty="raise", both_empty="raise"),
        "monai": ContourProtocol(mean_distance="pred-to-truth"),
        "surface-distance": ContourProtocol(surface="weighted", both_empty="inf"),
    },
    "instance": {
        "standard": InstanceProtocol(),
        "pycocotools": InstanceProtocol(
            result_area="box", faults=("headline-cap-100", "id-zero", "repeated-ids")
        ),
    },
    "panoptic": {
        "standard": PanopticProtocol(),
        "panopticapi": PanopticProtocol(crowds="last", faults=("area-field", "filler-collision")),
    },
    "objects": {
        "standard": ObjectsProtocol(),
        "stardist": ObjectsProtocol(at_threshold="match", both_empty="zero"),
        "hovernet": ObjectsProtocol(assignment="largest-iou", averaging="images-then-classes"),
        "brats2023": ObjectsProtocol(
            objects="components",
            averaging="images-then-classes",
            both_empty="one",
            lesion_dilation=3,
            lesion_volume=50,
            lesion_penalty=374,
        ),
    },
}
