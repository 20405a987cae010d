"""The conventions of each family. Every default is the value of the preset `standard`."""

from dataclasses import dataclass

from segcert.reference.conventions import Convention, Protocol, choice, declare
from segcert.reference.errors import InputError

__all__ = [
    "ContourProtocol",
    "InstanceProtocol",
    "ObjectsProtocol",
    "PanopticProtocol",
    "ProbabilityProtocol",
    "SemanticProtocol",
]

_SMALL_NUMBERS = (1e-8, 1e-7, 1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 0.1, 1.0)
_DILATION = Convention(
    {}, "the boundary band is {} of the image diagonal wide", usual=(0.005, 0.01, 0.02, 0.05, 0.1), most=1
)


@dataclass(frozen=True)
class LabelProtocol(Protocol):
    """What the semantic and probability families share."""

    absent_class: str = choice(
        skip="a class in neither map is left out",
        zero="a class in neither map scores 0",
        one="a class in neither map scores 1",
    )
    predicted_only_class: str = choice(
        score="a class that is only predicted is scored",
        skip="a class that is only predicted is left out",
    )
    background: str = choice(include="background is included", exclude="class 0 is left out")
    ignored_pixels: str = choice(
        drop="ignored pixels are dropped",
        background="ignored pixels count as class 0",
        keep="ignored pixels are counted",
    )
    ignored_class: str = choice(
        "always-zero",
        skip="an ignored class is left out",
        zero="an ignored class stays in like any other, and so scores 0 once it is predicted",
        always_zero="an ignored class always scores 0",
    )
    averaging: str = choice(
        pooled="counts are pooled over the data set",
        classes_then_images="values are averaged over classes, then over images",
        images_then_classes="values are averaged over images, then over classes",
        flat="values are averaged over all pairs of image and class",
    )
    epsilon: float = declare(0.0, Convention({}, "{} is added to denominators", _SMALL_NUMBERS))
    smoothing: float = declare(
        0.0, Convention({}, "{} is added to numerators and denominators", _SMALL_NUMBERS)
    )


@dataclass(frozen=True)
class SemanticProtocol(LabelProtocol):
    """Conventions of IoU, Dice, precision, recall and accuracy on label maps."""

    undefined_ratio: str = choice(
        skip="a precision or recall of 0/0 is left out",
        zero="a precision or recall of 0/0 is 0",
        one="a precision or recall of 0/0 is 1",
    )
    predicted_ignore: str = choice(
        miss="a predicted ignore label is a miss", raise_="a predicted ignore label is an error"
    )


@dataclass(frozen=True)
class ProbabilityProtocol(LabelProtocol):
    """Conventions of pixel AP, cross-entropy and soft Dice."""

    predicted_only_class: str = choice(
        score="a class that is only predicted is scored",
        skip="a class that is only predicted is left out",
        one="a class without true pixels adds nothing to the Dice loss, and so scores 1",
    )
    pixels: str = choice(
        kept="AP ranks the pixels that are predicted or labelled as the class", all="AP ranks all pixels"
    )
    interpolation: str = choice(
        voc2010="AP is the area under the monotone precision envelope (VOC 2010)",
        step="AP is the sum of precision over recall steps",
        voc2007="AP is the mean of the precision envelope at 11 recalls (VOC 2007)",
        coco101="AP is the mean of the precision envelope at 101 recalls (COCO)",
        trapezoid="AP is the trapezoidal area under the precision-recall curve",
    )
    recall_grid: str = choice(
        exact="the recall grid is exact", float="the recall grid is made of floating-point multiples"
    )
    no_positives: str = choice(
        skip="a class without true pixels has no AP", zero="a class without true pixels has AP 0"
    )
    loss_divisor: str = choice(
        weights="the loss is divided by the sum of class weights",
        pixels="the loss is divided by the number of pixels",
    )
    dice_denominator: str = choice(
        linear="soft Dice sums probabilities in its denominator",
        squared="soft Dice sums squared probabilities in its denominator",
    )


@dataclass(frozen=True)
class ContourProtocol(Protocol):
    """Conventions of Boundary IoU and the surface distances."""

    surface: str = choice(
        face_rim="the contour is the inner rim by face neighbours",
        full_rim="the contour is the inner rim by all neighbours",
        filled="distances are measured between the filled masks",
        weighted="the contour is made of surface elements weighted by their size",
    )
    frame: str = choice(contour="the image frame is a contour", open="the image frame is no contour")
    percentile: str = choice(
        max_directed="HD95 is the larger of the two directed percentiles",
        pooled="HD95 is the percentile of both directions pooled",
    )
    mean_distance: str = choice(
        pooled="ASSD pools both directions",
        mean_of_means="ASSD is the mean of the two directed means",
        pred_to_truth="the mean distance runs from prediction to truth only",
    )
    nsd: str = choice(
        pooled="NSD pools both contours", mean_of_shares="NSD is the mean of the two contours' shares"
    )
    one_empty: str | float = declare(
        "inf",
        Convention(
            {
                "inf": "one empty mask gives an infinite distance",
                "undefined": "a case with one empty mask is left out",
                "raise": "one empty mask is an error",
                "diagonal": "one empty mask gives the image diagonal as its distance",
            },
            "one empty mask gives a distance of {}",
            usual=(100.0, 373.13, 374.0),
        ),
    )
    predicted_only_class: str = choice(
        score="an empty truth is treated like an empty prediction", skip="a case with empty truth is left out"
    )
    both_empty: str = choice(
        undefined="two empty masks have no distance",
        zero="two empty masks are at distance 0",
        inf="two empty masks are infinitely far apart",
        raise_="two empty masks are an error",
    )
    both_empty_overlap: str = choice(
        undefined="two empty masks have no NSD or Boundary IoU",
        zero="two empty masks have NSD and Boundary IoU 0",
        one="two empty masks have NSD and Boundary IoU 1",
    )
    background: str = choice(exclude="class 0 is left out", include="background is included")
    tolerance: float | tuple[float, ...] = declare(
        1.0,
        Convention(
            {}, "the NSD tolerance is {}", usual=(0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 4.0, 5.0, 10.0), by_class=True
        ),
    )
    dilation_ratio: float = declare(0.02, _DILATION)
    band: str | float = declare(
        "square",
        Convention(
            {"square": "the boundary band is what erosion by a square removes"},
            "the boundary band holds the pixels at a Euclidean distance below {} from the rim",
            usual=(1.0, 2.0, 3.0, 5.0),
        ),
    )
    averaging: str = choice(
        images_then_classes="values are averaged over images, then over classes",
        classes_then_images="values are averaged over classes, then over images",
        flat="values are averaged over all pairs of image and class",
    )

    def check_tolerances(self, classes: int) -> None:
        """A list of tolerances must fit the classes, counted without a background that is left out."""
        if isinstance(self.tolerance, tuple) and len(self.tolerance) != classes:
            without = ", leaving out class 0" if self.background == "exclude" else ""
            raise InputError(
                f"tolerance has {len(self.tolerance)} values, but the number of classes is {classes}. "
                f"Give one value for all, or one for each class{without}."
            )


@dataclass(frozen=True)
class InstanceProtocol(Protocol):
    """Conventions of COCO AP and AR."""

    overlap: str = choice(
        mask="objects are matched by mask IoU",
        box="objects are matched by box IoU",
        boundary="objects are matched by the smaller of mask IoU and Boundary IoU",
    )
    max_detections: tuple[int, ...] = declare(
        (1, 10, 100),
        Convention({}, "the detection caps are {}", usual=((1, 10, 300), (100, 300, 1000)), many=int),
    )
    iou_thresholds: tuple[float, ...] = declare(
        (0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.8999999999999999, 0.95),
        Convention({}, "the IoU thresholds are {}", usual=((0.5,), (0.5, 0.75)), many=float, most=1),
    )
    area_limits: tuple[float, ...] = declare(
        (1024.0, 9216.0), Convention({}, "small, medium and large objects divide at areas {}", many=float)
    )
    result_area: str = choice(
        mask="a result's area is that of its mask",
        box="a result's area is that of its box, if the results have boxes",
    )
    empty_images: str = choice(
        score="images without objects are scored", skip="images without objects are left out"
    )
    dilation_ratio: float = declare(0.02, _DILATION)
    faults: tuple[str, ...] = declare(
        (),
        Convention(
            {
                "headline-cap-100": "headline AP is undefined unless one cap is 100",
                "id-zero": "a match to an object with id 0 is not counted",
                "repeated-ids": "objects that share an id are replaced by the last of them",
            },
            many=str,
        ),
    )
    rules: str = choice(
        coco="every category is judged in every image",
        lvis="a category is judged only where LVIS looked for it, and the cap is on the whole image",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.area_limits) != 2:
            raise InputError("area_limits takes two different areas, such as 1024,9216.")


@dataclass(frozen=True)
class PanopticProtocol(Protocol):
    """Conventions of Panoptic Quality."""

    overlap: str = choice(
        mask="segments are matched by mask IoU",
        boundary="segments are matched by the smaller of mask IoU and Boundary IoU",
    )
    stuff: str = choice(
        separate="stuff segments are kept apart", merged="the stuff segments of a class are merged"
    )
    predicted_void: str = choice(
        miss="predicted void counts as a miss", forgiven="predicted void is forgiven"
    )
    crowds: str = choice(
        all="every crowd of a class can excuse a prediction",
        last="only the last crowd of a class can excuse a prediction",
    )
    dilation_ratio: float = declare(0.02, _DILATION)
    faults: tuple[str, ...] = declare(
        (),
        Convention(
            {
                "area-field": "true areas are taken from the area field unchecked",
                "filler-collision": "a segment whose id is one above the last category id gets a wrong band",
            },
            many=str,
        ),
    )


@dataclass(frozen=True)
class ObjectsProtocol(Protocol):
    """Conventions of matching cells, nuclei and lesions in label images."""

    objects: str = choice(
        ids="each value but 0 is one object",
        components="the objects are the connected components of each class",
        pieces="each connected piece of each value is one object",
    )
    connectivity: str = choice(
        full="pixels that touch at a corner are connected", face="only pixels that share a side are connected"
    )
    threshold: float = declare(
        0.5,
        Convention(
            {},
            "the IoU threshold is {}",
            usual=(0.1, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.7, 0.75, 0.8, 0.9),
            most=1,
        ),
    )
    at_threshold: str = choice(
        miss="an IoU equal to the threshold is no match", match="an IoU equal to the threshold is a match"
    )
    assignment: str = choice(
        most_matches="objects are paired for the most matches",
        largest_iou="objects are paired for the largest sum of IoU",
        greedy="objects are paired in order of falling IoU",
    )
    aji: str = choice(
        best="AJI gives each true object the prediction of the highest IoU",
        largest_overlap="AJI gives each true object the prediction that covers most of it",
        one_to_one="AJI uses each prediction once (AJI+)",
        in_turn="AJI gives each true object, in order of id, the best prediction that is still free",
        foreground="AJI uses each prediction once, and divides by the union of the two foregrounds",
    )
    averaging: str = choice(
        pooled="counts are pooled over the data set",
        images_then_classes="values are averaged over images, then over classes",
    )
    both_empty: str = choice(
        skip="a case without objects on either side is left out",
        zero="a case without objects on either side scores 0",
        one="a case without objects on either side scores 1",
        raise_="a case without objects on either side is an error",
    )
    predicted_only_class: str = choice(
        score="a case with only predicted objects is scored",
        skip="a case with only predicted objects is left out",
    )
    undefined_ratio: str = choice(
        zero="an SQ, precision or recall of 0/0 is 0",
        skip="an SQ, precision or recall of 0/0 is left out",
        one="an SQ, precision or recall of 0/0 is 1",
    )
    lesion_dilation: int = declare(
        0,
        Convention(
            {},
            "true lesions are dilated {} times to join them and find their predictions",
            (1, 3),
            most=100,
            whole=True,
        ),
    )
    lesion_volume: float = declare(
        0.0, Convention({}, "true lesions with a volume of at most {} are left out", (2.0, 50.0))
    )
    lesion_penalty: str | float = declare(
        "diagonal",
        Convention(
            {"diagonal": "a missed or false lesion has the image diagonal as its HD95"},
            "a missed or false lesion has an HD95 of {}",
            usual=(374.0,),
        ),
    )
