"""The class lists of the data sets that published tables most often report on."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from segcert.reference.datasets import ADE20K_CLASSES, CITYSCAPES_CLASSES, VOC_CLASSES

Names = tuple[str, ...]


@dataclass(frozen=True, eq=False)
class ClassList:
    title: str
    names: Names
    things: Names = ()
    subsets: Mapping[str, Names] = field(default_factory=dict)
    """Usual means over fewer classes, each with the classes that it leaves out."""
    unlisted: str | None = None
    """A further class that some count in the mean without showing it."""
    only_for: str | None = None
    """The one metric for which these are all the classes."""


def _names(listed: str) -> Names:
    return tuple(listed.split(", "))


def _without(names: Names, dropped: Names) -> Names:
    return tuple(name for name in names if name not in dropped)


_NOT_IN_16 = _names("terrain, truck, train")
_NOT_IN_13 = _names("wall, fence, pole")
_KITTI = _names(
    "car, bicycle, motorcycle, truck, other-vehicle, person, bicyclist, motorcyclist, road, parking, "
    "sidewalk, other-ground, building, fence, vegetation, trunk, terrain, pole, traffic-sign"
)
_NUSCENES = _names(
    "barrier, bicycle, bus, car, construction vehicle, motorcycle, pedestrian, traffic cone, trailer, "
    "truck, driveable surface, other flat, sidewalk, terrain, manmade, vegetation"
)
_COCO = _names(
    "person, bicycle, car, motorcycle, airplane, bus, train, truck, boat, traffic light, fire hydrant, "
    "stop sign, parking meter, bench, bird, cat, dog, horse, sheep, cow, elephant, bear, zebra, giraffe, "
    "backpack, umbrella, handbag, tie, suitcase, frisbee, skis, snowboard, sports ball, kite, baseball bat, "
    "baseball glove, skateboard, surfboard, tennis racket, bottle, wine glass, cup, fork, knife, spoon, "
    "bowl, banana, apple, sandwich, orange, broccoli, carrot, hot dog, pizza, donut, cake, chair, couch, "
    "potted plant, bed, dining table, toilet, tv, laptop, mouse, remote, keyboard, cell phone, microwave, "
    "oven, toaster, sink, refrigerator, book, clock, vase, scissors, teddy bear, hair drier, toothbrush"
)
_FURTHER = {
    "CamVid": "sky, building, pole, road, sidewalk, tree, sign symbol, fence, car, pedestrian, bicyclist",
    "SUN RGB-D": "wall, floor, cabinet, bed, chair, sofa, table, door, window, bookshelf, picture, counter, "
    "blinds, desk, shelves, curtain, dresser, pillow, mirror, floor mat, clothes, ceiling, books, fridge, "
    "tv, paper, towel, shower curtain, box, whiteboard, person, night stand, toilet, sink, lamp, "
    "bathtub, bag",
    "S3DIS": "ceiling, floor, wall, beam, column, window, door, table, chair, sofa, bookcase, board, clutter",
    "ScanNet": "wall, floor, cabinet, bed, chair, sofa, table, door, window, bookshelf, picture, counter, "
    "desk, curtain, refrigerator, shower curtain, toilet, sink, bathtub, other furniture",
    "LoveDA": "background, building, road, water, barren, forest, agriculture",
}

CLASS_LISTS = (
    ClassList(
        "Cityscapes",
        CITYSCAPES_CLASSES,
        things=CITYSCAPES_CLASSES[11:],
        subsets={"SYNTHIA's 16": _NOT_IN_16, "SYNTHIA's 13": _NOT_IN_16 + _NOT_IN_13},
    ),
    ClassList("SYNTHIA", _without(CITYSCAPES_CLASSES, _NOT_IN_16), subsets={"SYNTHIA's 13": _NOT_IN_13}),
    ClassList("SYNTHIA's 13", _without(CITYSCAPES_CLASSES, _NOT_IN_16 + _NOT_IN_13)),
    ClassList("Cityscapes instances", CITYSCAPES_CLASSES[11:], only_for="ap"),
    ClassList("VOC", VOC_CLASSES),
    ClassList("VOC objects", VOC_CLASSES[1:], unlisted="background"),
    ClassList("ADE20K", ADE20K_CLASSES),
    ClassList("SemanticKITTI", _KITTI, things=_KITTI[:8]),
    ClassList("nuScenes", _NUSCENES, things=_NUSCENES[:10]),
    ClassList("COCO", ("background", *_COCO)),
    ClassList("COCO objects", _COCO, unlisted="background"),
    ClassList("ISPRS", _names("impervious surface, building, low vegetation, tree, car"), unlisted="clutter"),
    ClassList(
        "Synapse", _names("aorta, gallbladder, left kidney, right kidney, liver, pancreas, spleen, stomach")
    ),
    *(ClassList(title, _names(names)) for title, names in _FURTHER.items()),
)

SYNONYMS = [
    _names(group)
    for group in (
        "background, bg, bkg, bgr",
        "aeroplane, airplane, plane, aero",
        "bicycle, bike",
        "motorcycle, motorbike, mbike, motor, moto",
        "person, pedestrian",
        "bicyclist, cyclist",
        "sidewalk, pavement",
        "pole, column pole",
        "traffic light, light",
        "traffic sign, sign symbol, sign",
        "diningtable, table",
        "pottedplant, plant",
        "tvmonitor, tv, monitor",
        "sofa, couch",
        "refrigerator, fridge",
        "left kidney, kidney l, kidney left",
        "right kidney, kidney r, kidney right",
    )
]
BACKGROUNDS = _names("background, bg, bkg, bgr, clutter, void, unlabeled, unlabelled, ignore, empty, free, 0")

# The numbers of thing and stuff classes, by the word that names the data set.
PANOPTIC_SPLITS = {
    "coco": (80, 53),
    "cityscapes": (8, 11),
    "kitti": (8, 11),
    "ade": (100, 50),
    "vistas": (37, 28),
    "mapillary": (37, 28),
    "nuscenes": (10, 6),
}
