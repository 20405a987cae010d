"""Warnings about COCO files that a tool wrote in its own way, each with the way to the right figure."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from segcert.optimized.formats.coco import UNLISTED
from segcert.optimized.formats.coco_lists import map_advice, numbering_suspects
from segcert.optimized.instance.tables import Piece, Tables
from segcert.optimized.relabelling import better_numbering
from segcert.reference.protocols import InstanceProtocol

ONLY_CROWDS = (
    "Every object in the truth is a crowd, so none is counted and every figure is undefined. "
    "Some tools set iscrowd on every run-length mask: set it to 0 for single objects."
)
_MANY = 20
"""Of images or results: enough that a gap in all of them is no accident."""
_POLYGONS = "A polygon needs three points, in pixels."
_BY_COLUMNS = (
    "COCO's runs go down the columns: encode mask.ravel(order='F'), as pycocotools.mask.encode does."
)


def export_cautions(tables: Tables, pieces: Sequence[Piece], protocol: InstanceProtocol) -> Iterator[str]:
    seen = sum((Counter(piece.oddities) for piece in pieces), Counter[str]())
    yield from _rules(seen["federated"], len(tables.images), protocol)
    yield from _numbering(tables, pieces)
    yield from _objects(tables, seen)
    yield from _shapes(seen, "objects", int((tables.objects.category != UNLISTED).sum()))
    yield from _shapes(seen, "results", len(tables.detections.score))
    yield from _runs(seen)
    yield from _coverage(tables)
    if protocol.rules != "lvis":
        yield from _cap(tables, protocol)


def _rules(federated: int, images: int, protocol: InstanceProtocol) -> Iterator[str]:
    if federated and protocol.rules != "lvis":
        yield (
            "The truth is in LVIS's format, which says what was looked for in each image, but these figures "
            "follow COCO's rules and count the rest as false positives. For LVIS's, use --protocol lvis."
        )
    if federated < images and protocol.rules == "lvis":
        yield (
            f"{images - federated:,} of the {images:,} images have no neg_category_ids, which LVIS's rules "
            "need, so they are scored by COCO's. Use the LVIS annotation file as it is published."
        )


def _numbering(tables: Tables, pieces: Sequence[Piece]) -> Iterator[str]:
    ids = json.loads(pieces[0].categories)
    cells = Counter((true, found) for piece in pieces for true, found in piece.confusion.T.tolist())
    objects = tables.objects[tables.objects.category != UNLISTED]
    places = np.unique(objects.image * tables.classes + objects.category)
    sightings = Counter((places % tables.classes).tolist())
    if len(sightings) == 1:
        # A lone category can only be told from something else.
        cells[UNLISTED, UNLISTED] = sightings[UNLISTED] = cells.total()
    position = {key: at for at, key in enumerate(ids)}
    suspects = {
        name: {position[old]: position[new] for old, new in moves.items() if old in position}
        for name, moves in numbering_suspects(ids).items()
    }
    if better := better_numbering(cells, sightings, suspects, least=3):
        used = set(np.unique(tables.detections.category).tolist())
        moves = {ids[old]: ids[new] for old, new in better.moves.items() if old in used and new != UNLISTED}
        if better.suspect and any(piece.oddities.get("unlisted_results") for piece in pieces):
            whole = numbering_suspects(ids)[better.suspect]
            moves |= {old: new for old, new in whole.items() if old not in position}
        unseen = 0 if better.suspect else len(used - {found for _, found in cells})
        yield (
            f"The results' categories seem {better.suspect or 'to be numbered otherwise'}: they lie on "
            f"objects, but of other categories. If so, {map_advice(moves, json.loads(pieces[0].moves))}."
            + f" Check the rest too: {unseen:,} more were seen too seldom to place."
            * bool(unseen)
        )


def _objects(tables: Tables, seen: Counter[str]) -> Iterator[str]:
    objects = tables.objects[tables.objects.category != UNLISTED]
    count, crowds = len(objects.crowd), int(objects.crowd.sum())
    unlisted = len(tables.objects.crowd) - count
    if unlisted or seen["unlisted_results"]:
        yield (
            f"Left out for having a category that the truth does not list: {unlisted:,} of the annotations "
            f"and {seen['unlisted_results']:,} of the results."
        )
    if 2 * crowds > count:
        yield (
            ONLY_CROWDS
            if crowds == count
            else (
                f"{crowds:,} of the {count:,} objects are crowds, which need not be found and earn nothing. "
                "Some tools set iscrowd on every run-length mask: set it to 0 for single objects."
            )
        )
    if seen["file_names_used"]:
        yield (
            "The results' image ids are not the truth's, but each is the name or stem of a file_name, as "
            "Ultralytics writes them. The results were matched to the images by name."
        )
    few_match = 2 * len(np.unique(tables.pairs.target)) < count
    if few_match and 2 * seen["stray_polygons"] > seen["boxed_polygons"]:
        yield (
            f"Few results match, and {seen['stray_polygons']:,} of the truth's polygons lie outside their "
            "own bbox, as when x and y are exchanged or the image was resized. "
            "Write each as x, y, x, y, ... in the image's pixels."
        )
    if seen["file_names_possible"] and few_match:
        yield (
            "Few results match, and their image ids are also the numbers in the file names of other images. "
            "If they are file stems, as Ultralytics writes them, put each image's file_name in their place."
        )
    if negative := int((objects.area < 0).sum()):
        yield f"The area field of {negative:,} of the objects is negative, and COCO counts no such object."
    sizes = "It decides what is small, medium and large; leave it out to have the masks measured."
    if 2 * seen["box_area_stated"] > seen["unlike_box"]:
        yield (
            f"The truth's area field holds the box area, not the mask area ({seen['box_area_stated']:,} "
            f"of the {seen['unlike_box']:,} objects in which the two clearly differ). {sizes}"
        )
    elif 10 * seen["wrong_area"] > count and seen["wrong_size"]:
        yield (
            f"The area field of {seen['wrong_area']:,} of the {count:,} objects is far from their real "
            f"area, like a placeholder or an area at another scale. {sizes}"
        )


def _shapes(seen: Counter[str], side: str, count: int) -> Iterator[str]:
    fractions, boxes, empty = (seen[f"{key}_{side}"] for key in ("fractions", "box_only", "empty"))
    if scaled := 10 * fractions > count:
        yield (
            f"The coordinates of {min(fractions, count):,} of the {count:,} {side} lie between 0 and 1, "
            "as in YOLO, but COCO's are in pixels. Multiply them by the image's width and height."
        )
    if boxes:
        yield (
            f"{boxes:,} of the {count:,} {side} have only a box, so their masks are empty and match nothing. "
            "Give them a segmentation, or score boxes with --set overlap=box."
        )
    if side == "objects" and empty > boxes and not scaled:
        yield (
            f"The masks of {empty - boxes:,} of the {count:,} objects are empty, and no result can overlap "
            f"them. {_POLYGONS}"
        )
    if side == "results" and empty == count > boxes and not scaled:
        yield f"The mask of every result is empty. {_POLYGONS}"
    if 10 * seen[f"beyond_{side}"] > count >= 3 and not seen[f"no_corners_{side}"]:
        yield (
            f"The boxes of the {side} look like two corners (x1, y1, x2, y2): {seen[f'beyond_{side}']:,} of "
            f"{count:,} would reach beyond their image. Write each bbox as x, y, width, height."
        )


def _runs(seen: Counter[str]) -> Iterator[str]:
    if 2 * seen["stray_runs"] > seen["boxed_runs"]:
        yield (
            f"{seen['stray_runs']:,} of the truth's run-length masks lie outside their own bbox, as when the "
            f"runs are written along rows. {_BY_COLUMNS}"
        )
    elif sides := [
        side for side in ("objects", "results") if 2 * seen[f"by_rows_{side}"] > max(seen["reread"], 2)
    ]:
        yield (
            f"Few results match, but most would if the runs of the {' or of the '.join(sides)} were read "
            f"along rows. {_BY_COLUMNS}"
        )


def _coverage(tables: Tables) -> Iterator[str]:
    """Results for a part of the truth score as if the model had missed all the rest."""
    objects, found = tables.objects[tables.objects.category != UNLISTED], tables.detections
    images, categories = np.unique(objects.image), np.unique(objects.category)
    bare = np.setdiff1d(images, found.image).size
    if found.image.size and bare >= max(_MANY, images.size / 2):
        yield (
            f"{bare:,} of the {images.size:,} images with objects have no result, so all in them is missed. "
            "If the model ran on a part of the data, leave the other images out of the truth."
        )
    if found.image.size >= _MANY and np.ptp(found.category) == 0 and categories.size > 1:
        yield (
            f"All results have one category, but the objects have {categories.size:,}, and the others "
            "score 0. For a model that does not classify, give all objects that category."
        )


def _cap(tables: Tables, protocol: InstanceProtocol) -> Iterator[str]:
    true, found, caps = tables.objects, tables.detections, protocol.max_detections
    places, counts = np.unique(
        (true.image * tables.classes + true.category)[~true.crowd & (true.category != UNLISTED)],
        return_counts=True,
    )
    if not (crowded := places[counts > caps[-1]]).size:
        return
    results = np.bincount(found.group[np.isin(found.image * tables.classes + found.category, crowded)])
    if results.max(initial=0) > caps[-1]:
        raised = ",".join(map(str, (*caps[:-1], np.bincount(found.group).max())))
        kept = ",".join(fault for fault in protocol.faults if fault != "headline-cap-100")
        yield (
            f"An image has {counts.max():,} objects of one category, but only its {caps[-1]:,} best results "
            f"count, so even a perfect model loses AP. To count all, use --set max_detections={raised}"
            + (f" --set faults={kept}." if "headline-cap-100" in protocol.faults else ".")
        )
