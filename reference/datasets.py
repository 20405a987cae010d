"""The classes and label numbering of the public data sets that have a preset."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class FileNames:
    """How a data set names its files. Letter case plays no part."""

    image: str | None = None
    """A pattern whose first matching group is the part of a relative path that identifies the image."""
    companions: tuple[str, ...] = ()
    """Endings of the files that lie beside the label maps, and are none."""
    renumbered: tuple[str, ...] = ()
    """Endings of the label maps that already hold class ids."""

    def image_name(self, path: str) -> str:
        """
        >>> DATASETS["cityscapes"].file_names.image_name("val/bonn/bonn_000001_000019_gtFine_labelIds")
        'bonn_000001_000019'
        """
        found = re.fullmatch(self.image, path, re.IGNORECASE) if self.image else None
        return next(filter(None, found.groups())) if found else path

    def is_companion(self, stem: str) -> bool:
        return stem.lower().endswith(self.companions)

    def is_renumbered(self, stem: str) -> bool:
        return stem.lower().endswith(self.renumbered)


@dataclass(frozen=True)
class Dataset:
    """How a data set numbers and names its classes."""

    class_names: tuple[str, ...]
    ignore_index: int
    label_map: Mapping[int, int] = field(default_factory=dict)
    """From the labels in the files to class ids; empty if they are the same."""
    file_names: FileNames = FileNames()
    regions: Mapping[str, tuple[int, ...]] = field(default_factory=dict)
    """The sets of labels that are scored in place of the classes."""


def _names(listed: str) -> tuple[str, ...]:
    return tuple(listed.split(", "))


CITYSCAPES_CLASSES = _names(
    "road, sidewalk, building, wall, fence, pole, traffic light, traffic sign, vegetation, terrain, "
    "sky, person, rider, car, truck, bus, train, motorcycle, bicycle"
)
VOC_CLASSES = _names(
    "background, aeroplane, bicycle, bird, boat, bottle, bus, car, cat, chair, cow, diningtable, dog, "
    "horse, motorbike, person, pottedplant, sheep, sofa, train, tvmonitor"
)
ADE20K_CLASSES = _names(
    "wall, building, sky, floor, tree, ceiling, road, bed, windowpane, grass, cabinet, sidewalk, "
    "person, earth, door, table, mountain, plant, curtain, chair, car, water, painting, sofa, shelf, "
    "house, sea, mirror, rug, field, armchair, seat, fence, desk, rock, wardrobe, lamp, bathtub, "
    "railing, cushion, base, box, column, signboard, chest of drawers, counter, sand, sink, skyscraper, "
    "fireplace, refrigerator, grandstand, path, stairs, runway, case, pool table, pillow, screen door, "
    "stairway, river, bridge, bookcase, blind, coffee table, toilet, flower, book, hill, bench, "
    "countertop, stove, palm, kitchen island, computer, swivel chair, boat, bar, arcade machine, hovel, "
    "bus, towel, light, truck, tower, chandelier, awning, streetlight, booth, television receiver, "
    "airplane, dirt track, apparel, pole, land, bannister, escalator, ottoman, bottle, buffet, poster, "
    "stage, van, ship, fountain, conveyer belt, canopy, washer, plaything, swimming pool, stool, "
    "barrel, basket, waterfall, tent, bag, minibike, cradle, oven, ball, food, step, tank, trade name, "
    "microwave, pot, animal, bicycle, lake, dishwasher, screen, blanket, sculpture, hood, sconce, vase, "
    "traffic light, tray, ashcan, fan, pier, crt screen, plate, monitor, bulletin board, shower, "
    "radiator, glass, clock, flag"
)

_CITYSCAPES_LABEL_IDS = (7, 8, 11, 12, 13, 17, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 31, 32, 33)

DATASETS = {
    "cityscapes": Dataset(
        CITYSCAPES_CLASSES,
        ignore_index=255,
        label_map=dict.fromkeys((*range(-1, 34), 255), 255)
        | {label: train_id for train_id, label in enumerate(_CITYSCAPES_LABEL_IDS)},
        file_names=FileNames(
            # Like the official script, pair by city, sequence and frame, whatever the folder and the ending.
            image=r"(?:.*/)?([^/]+?_\d{6}_\d{6})(?:_[^/]*)?|(.+?)_(?:gtFine|gtCoarse|leftImg8bit)[^/]*",
            companions=tuple(
                f"_{quality}_{kind}"
                for quality in ("gtfine", "gtcoarse")
                for kind in ("color", "instanceids", "instancetrainids", "panoptic")
            ),
            renumbered=("_labeltrainids",),
        ),
    ),
    "voc": Dataset(VOC_CLASSES, ignore_index=255),
    "ade20k": Dataset(("unlabelled", *ADE20K_CLASSES), ignore_index=0),
    "brats2023": Dataset(
        _names("background, necrosis, oedema, enhancing tumour"),
        ignore_index=255,
        file_names=FileNames(r"(?:.*/)?([^/]+?)(?:-seg)?", companions=("-t1c", "-t1n", "-t2f", "-t2w")),
        regions={"WT": (1, 2, 3), "TC": (1, 3), "ET": (3,)},
    ),
    "kits23": Dataset(
        _names("background, kidney, tumor, cyst"),
        ignore_index=255,
        file_names=FileNames(
            r"(.+)/segmentation", companions=("imaging", "_annotation-1", "_annotation-2", "_annotation-3")
        ),
        regions={"kidney_and_mass": (1, 2, 3), "mass": (2, 3), "tumor": (2,)},
    ),
}
