"""Cut an instance case down, and show it."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np

from segcert.conformance.families import matching
from segcert.conformance.families.categories import categories, category_ids, with_categories
from segcert.conformance.families.instance import records
from segcert.conformance.families.instance.generate import CHOICES
from segcert.conformance.families.instance.records import Record, images, objects
from segcert.conformance.families.label_maps import Labels
from segcert.fixtures.cases import Case


def smaller(case: Case) -> Iterator[Case]:
    for kept in matching.shorter(range(len(images(case)))):
        if kept:
            yield records.select(case, kept)
    yield from (records.with_results(case, kept) for kept in matching.shorter(case["pred"]))
    yield from (records.with_objects(case, kept) for kept in matching.shorter(objects(case)))
    used = {record["category_id"] for record in (*objects(case), *case["pred"])}
    for kept_categories in matching.shorter(categories(case)):
        if kept_categories and used <= {each["id"] for each in kept_categories}:
            yield with_categories(case, kept_categories)
    plain = {id_: number for number, id_ in enumerate(category_ids(case), 1)}
    if list(plain) != list(plain.values()):
        yield records.renamed_categories(case, plain)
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


def pictures(case: Case) -> list[tuple[str, Labels]]:
    """The first images' objects and results, each in its own colour on grey, the smaller on top."""
    shown = []
    for image in images(case)[:4]:
        for name, listed in (("truth", objects(case)), ("pred", case["pred"])):
            canvas = np.full((image["height"], image["width"]), -1, np.int64)
            masks = {records.runs(case, each): None for each in listed if each["image_id"] == image["id"]}
            for colour, mask in sorted(enumerate(masks), key=lambda pair: -pair[1].area):
                canvas[mask.pixels()] = colour
            shown.append((name if len(images(case)) == 1 else f"{name} {image['id']}", canvas))
    return shown
