"""Named protocols, by family. A preset named after a data set also brings its numbering (see `datasets`)."""

from segcert.reference.conventions import Protocol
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
    return dict.fromkeys(("standard", "cityscapes", "voc", "ade20k"), protocol)


_BY_CASE = SemanticProtocol(background="exclude", averaging="images-then-classes")
_CHALLENGE = _BY_CASE.updated({"absent_class": "one"})
_CHALLENGE_SURFACES = ContourProtocol(surface="weighted", both_empty="zero", both_empty_overlap="one")


PRESETS: dict[str, dict[str, Protocol]] = {
    "semantic": {
        **_standard(SemanticProtocol()),
        "ade20k": SemanticProtocol(absent_class="zero"),
        "scikit-learn": SemanticProtocol(undefined_ratio="zero", ignored_class="zero"),
        "visin-fusion": SemanticProtocol(
            absent_class="zero", undefined_ratio="zero", background="exclude", ignored_pixels="background"
        ),
        "monai": SemanticProtocol(predicted_only_class="skip", averaging="classes-then-images"),
        "nnunet": _BY_CASE,
        "brats2023": _CHALLENGE,
        "kits23": _CHALLENGE,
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
        "cityscapes": ContourProtocol(background="include", dilation_ratio=0.005),
        "medpy": ContourProtocol(percentile="pooled", one_empty="raise", both_empty="raise"),
        "monai": ContourProtocol(mean_distance="pred-to-truth", averaging="classes-then-images"),
        "surface-distance": ContourProtocol(surface="weighted", both_empty="inf"),
        "brats2023": _CHALLENGE_SURFACES.updated({"one_empty": 374}),
        "kits23": _CHALLENGE_SURFACES.updated(
            {"tolerance": (1.0330772532390826, 1.1328796488598762, 1.1498198361434828)}
        ),
    },
    "instance": {
        "standard": InstanceProtocol(),
        "pycocotools": InstanceProtocol(
            result_area="box", faults=("headline-cap-100", "id-zero", "repeated-ids")
        ),
        "lvis": InstanceProtocol(
            rules="lvis", max_detections=(1, 10, 300), result_area="box", faults=("id-zero", "repeated-ids")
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
