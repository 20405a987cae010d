"""Draw, adapt, shrink and show COCO data sets with their results."""

from collections.abc import Iterator
from itertools import groupby
from random import Random

import numpy as np

from segcert.conformance.families import matching
from segcert.conformance.families.categories import category_ids, draw_ids, plainer
from segcert.conformance.families.instance import records
from segcert.conformance.families.instance.records import Record, drawn, images, objects
from segcert.conformance.families.label_maps import Labels, chance
from segcert.conformance.model.calls import Limits
from segcert.fixtures.cases import Case
from segcert.reference.annotations import read
from segcert.reference.bands import Mask
from segcert.reference.errors import InputError
from segcert.reference.protocols import InstanceProtocol

CHOICES: matching.Choices = {
    "overlap": ("mask", "mask", "mask", "box", "boundary"),
    "max_detections": (*[[1, 10, 100]] * 6, [1, 2, 3], [1, 2, 100], [1, 10, 300], [100, 300, 1000]),
    "dilation_ratio": matching.DILATION_RATIOS,
}


@matching.generator
def generate(rng: Random, limits: Limits, tie: bool) -> Case:
    large = tie or chance(rng, 0.2)
    shape, mixed = matching.draw_shape(rng, large, tie), not large and chance(rng, 0.1)
    classes = draw_ids(rng, rng.choice((1, 1, 2, 2, 2, 3, 3)))
    images, annotations, pred = [], [], []
    for image in draw_ids(rng, rng.choice((1, 1, 1, 1, 2, 2, 2, 3, 5))):
        height, width = matching.draw_shape(rng, large=False) if mixed else shape
        images.append({"id": image, "height": height, "width": width})
        for category, true, guesses in _draw_scenes(rng, (height, width), classes):
            where = {"image_id": image, "category_id": category}
            annotations += [where | each for each in true]
            pred += [where | drawn(guess) for guess in guesses]
    listed = [{"id": category, "name": f"class {category}"} for category in classes]
    truth = {
        "images": images,
        "categories": listed,
        "annotations": _numbered(
            rng, annotations, may_repeat=not mixed and "repeated_ids" not in limits.without
        ),
    }
    case: Case = {"truth": truth, "pred": _scored(rng, pred)} | matching.draw_settings(rng, CHOICES, limits)
    if annotations and not large and chance(rng, 0.12):
        count = rng.choice((9, 9, 10, 10, 10, 10, 99, 100, 100, 300))
        case["pred"] += records.specks(case, rng.choice(annotations), count)
    if annotations and chance(rng, 0.15):
        case = _respelled(rng, case)
    return _loosened(rng, case) if "irregular" not in limits.without and chance(rng, 0.3) else case


def _draw_mask(rng: Random, shape: tuple[int, int]) -> Mask:
    """A rectangle, or a shape whose box says little about it."""
    mask = matching.draw_rectangle(rng, shape)
    if chance(rng, 0.3):
        step = rng.randint(1, 1 + min(shape) // 4)
        return mask & ~np.roll(mask, (step, step), (0, 1)) if min(shape) > 2 else mask
    return mask


def _draw_scenes(
    rng: Random, shape: tuple[int, int], classes: list[int]
) -> Iterator[tuple[int, list[Record], list[Mask]]]:
    """Pieces of one image: a category, at most one object, and the detections that go with it."""
    usual = rng.choice(classes)
    for _ in range(0 if chance(rng, 0.12) else rng.choice((1, 1, 2, 2, 3, 5))):
        category = rng.choice(classes) if chance(rng, 0.4) else usual
        mask, crowd = _draw_mask(rng, shape), chance(rng, 0.07)
        guesses = [matching.draw_guess(rng, mask) for _ in range(rng.choice((1, 1, 1, 1, 0, 2)) + crowd)]
        yield category, [{"iscrowd": int(crowd), "area": int(mask.sum())} | drawn(mask)], []
        yield rng.choice(classes) if chance(rng, 0.1) else category, [], guesses
    for _ in range(rng.choice((0, 1, 1, 2))):
        yield rng.choice((usual, rng.choice(classes))), [], [_draw_mask(rng, shape)]


def _numbered(rng: Random, annotations: list[Record], may_repeat: bool) -> list[Record]:
    """Ids repeat only among images of one size, where a mask that is mixed up still fits its image."""
    first = rng.choice((*[1] * 10, 0, 900_100_000_001))
    period = rng.randint(1, 2) if may_repeat and chance(rng, 0.08) else len(annotations)
    return [{"id": first + index % period} | record for index, record in enumerate(annotations)]


def _scored(rng: Random, pred: list[Record]) -> list[Record]:
    """Scores differ even in float32, unless ties are wanted."""
    if chance(rng, 0.08):
        return [record | {"score": rng.choice((0.5, 0.9))} for record in pred]
    # A third of the cases have only high scores, so that a cut-off can be told from other faults.
    unused = [n / 100 if len(pred) % 3 else (125 + n) / 250 for n in range(98, 0, -1)]
    return [record | {"score": unused.pop(rng.randint(0, len(unused) - 1))} for record in pred]


def _respelled(rng: Random, case: Case) -> Case:
    """The first object as a run list, as a polygon, or with an area that is not its mask's."""
    first, *others = objects(case)
    true = records.runs(case, first)
    way = rng.choice(("runs", "polygon", "area"))
    if way == "runs":
        first = first | {"segmentation": {"size": [true.height, true.width], "counts": list(true.lengths)}}
    elif way == "polygon":
        x, y, width, height = first["bbox"]
        corners = (x, y, x + width, y, x + width, y + height, x, y + height)
        first = first | {
            "segmentation": [[each + rng.choice((0, 0, 0.3, -0.5, 0.5, -1.1)) for each in corners]]
        }
        filled = records.runs(case, first)
        first |= {"area": filled.area, "bbox": [float(number) for number in filled.box]}
    else:
        first = first | {"area": rng.choice((1024, 9216, 2000.5, 10_000, 0))}
    return records.with_objects(case, [first, *others])


def _loosened(rng: Random, case: Case) -> Case:
    """Forms that files have, but that a candidate need not take."""
    way = rng.choice(("no boxes", "loose boxes", "no field", "other category"))
    if way == "no boxes":
        return records.with_results(case, (_without(record, "bbox") for record in case["pred"]))
    if way == "no field":
        field = rng.choice(("area", "iscrowd", "bbox", "id"))
        return records.with_objects(case, (_without(record, field) for record in objects(case)))
    if way == "other category":
        return records.each_record(
            case, lambda each: each | {"category_id": 999} if chance(rng, 0.2) else each
        )
    slack = [rng.choice((0, 0.1, 0.25, -0.3)) for _ in range(4)]
    return records.with_results(
        case, (each | {"bbox": np.add(each["bbox"], slack).tolist()} for each in case["pred"])
    )


def _without(record: Record, field: str) -> Record:
    return {name: value for name, value in record.items() if name != field}


def adapt(case: Case, limits: Limits) -> Case | None:
    """With a box on every record, as detectors write them, since much code cannot do without."""
    try:
        read(case["truth"], case["pred"], InstanceProtocol())
    except InputError:
        return None

    def boxed(record: Record) -> Record:
        return (
            record
            if record.get("bbox")
            else record | {"bbox": drawn(records.runs(case, record).pixels())["bbox"]}
        )

    return matching.with_settings(records.each_record(case, boxed), CHOICES, limits)


def smaller(case: Case) -> Iterator[Case]:
    for kept in matching.shorter(range(len(images(case)))):
        if kept:
            yield records.select(case, kept)
    yield from (records.with_results(case, kept) for kept in matching.shorter(case["pred"]))
    yield from (records.with_objects(case, kept) for kept in matching.shorter(objects(case)))
    yield from plainer(case, (*objects(case), *case["pred"]), records.renamed_categories)
    counted = [each | {"area": records.runs(case, each).area} for each in objects(case)]
    if counted != objects(case):
        yield records.with_objects(case, counted)
    yield from matching.plainer_settings(case, CHOICES)
    for crop in matching.crops(records.shapes(case)):
        yield records.redrawn(case, lambda mask: mask[crop])  # noqa: B023 - called at once


def _region(case: Case, record: Record) -> str:
    mask = records.runs(case, record)
    _, _, width, height = box = mask.box
    form = "rectangle" if mask.area == width * height else f"{mask.area} pixels within"
    where = [f"image {record['image_id']}"] * ([each["id"] for each in images(case)] != [record["image_id"]])
    where += [f"category {record['category_id']}"] * (category_ids(case) != [1] or record["category_id"] != 1)
    area = [f"stated area {record['area']}"] if record.get("area", mask.area) != mask.area else []
    return ", ".join([f"{form} {list(box)}", *where, *area])


def describe(case: Case) -> str:
    sizes = ", ".join(f"{height} × {width}" for height, width in records.shapes(case))
    true = [
        f"{'crowd' if each.get('iscrowd') else 'object'} {each.get('id')} ({_region(case, each)})"
        for each in objects(case)
    ]
    found = []
    for region, alike in groupby(case["pred"], lambda record: _region(case, record)):
        first, *others = (record["score"] for record in alike)
        found.append(
            f"{len(others) + 1} × score {first} to {others[-1]} ({region})"
            if others
            else f"score {first} ({region})"
        )
    listed = f"; categories {category_ids(case)}" if category_ids(case) != [1] else ""
    return (
        f"{'images' if len(images(case)) > 1 else 'image'} {sizes}{listed}; "
        f"truth: {', '.join(true) or 'nothing'}; "
        f"results: {', '.join(found) or 'none'}{matching.describe_settings(case, CHOICES)}"
    )


def maps(case: Case) -> Iterator[tuple[int, Labels, Labels]]:
    """Each object or result has its own colour on grey, the smaller on top."""

    def painted(image: Record, listed: list[Record]) -> Labels:
        canvas = np.full((image["height"], image["width"]), -1, np.int64)
        masks = {records.runs(case, each): None for each in listed if each["image_id"] == image["id"]}
        for colour, mask in sorted(enumerate(masks), key=lambda pair: -pair[1].area):
            canvas[mask.pixels()] = colour
        return canvas

    return ((each["id"], painted(each, objects(case)), painted(each, case["pred"])) for each in images(case))
