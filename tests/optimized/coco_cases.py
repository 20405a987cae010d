"""Seeded COCO and panoptic inputs, full of ties, near copies, crowds and odd ids, with protocols for them."""

import numpy as np

from segcert.optimized import InstanceAccumulator, PanopticAccumulator
from segcert.reference.errors import InputError
from segcert.reference.masks import runs_of, to_string
from segcert.reference.protocols import InstanceProtocol, PanopticProtocol
from tests.fixtures.agreement import differences, entries

CATEGORIES = [{"id": 3, "isthing": 1}, {"id": 0, "isthing": 0}, {"id": 4, "isthing": 0}]


def fast_instance(truth, pred, protocol=None):
    accumulator = InstanceAccumulator(protocol)
    accumulator.update(truth, pred)
    return accumulator.compute()


def fast_panoptic(truth, pred, categories=CATEGORIES, protocol=None, image_ids=None):
    accumulator = PanopticAccumulator(categories, protocol)
    accumulator.update(truth, pred, image_ids=image_ids)
    return accumulator.compute()


def pick(rng, *options):
    return options[rng.integers(len(options))]


def subset(rng, *options):
    return tuple(each for each in options if rng.random() < 0.35)


def outcome(evaluate, case, protocol):
    """Every value of the result, or the fact that the input was refused."""
    try:
        return entries(evaluate(**case, protocol=protocol))
    except InputError:
        return {"refused": 1}


def disagreements(first, second, case, protocol):
    expected, observed = outcome(first, case, protocol), outcome(second, case, protocol)
    return differences(expected, observed) or differences(observed, expected)


def rectangle(image, category, x, y, width, height, **fields):
    outline = [x, y, x + width, y, x + width, y + height, x, y + height]
    return {"image_id": image, "category_id": category, "segmentation": [outline], **fields}


def dataset(objects, images=(1,), categories=(1,), side=120):
    return {
        "images": [{"id": key, "height": side, "width": side} for key in images],
        "categories": [{"id": key, "name": f"kind {key}"} for key in categories],
        "annotations": [{"id": number, **each} for number, each in enumerate(objects, 1)],
    }


def _segmentation(rng, box, shape):
    x, y, width, height = box
    if rng.random() < 0.3:
        corners = np.array([[x, y], [x + width, y], [x + width, y + height], [x, y + height]])
        noise = pick(rng, 0, 0.7)
        return [(corners + rng.normal(0, noise, (4, 2))).ravel().tolist() for _ in range(pick(rng, 1, 1, 2))]
    mask = np.zeros(shape, bool)
    mask[y : y + height, x : x + width] = True
    runs = runs_of(mask ^ (rng.random(shape) < pick(rng, 0, 0, 0.03)))
    return {"size": list(shape), "counts": pick(rng, to_string(runs), list(runs))}


def instance_case(rng):
    images = pick(rng, [1], [5, 2, 10], ["b", "10", "9"], [0, 10**30])
    shapes = {key: pick(rng, (9, 14), (12, 7), (1, 9), (8, 1), (16, 16)) for key in images}
    categories, boxed = pick(rng, [1], [7, 0, 3]), rng.random() < 0.5
    places = [[*rng.integers(0, 4, 2).tolist(), *rng.integers(0, 12, 2).tolist()] for _ in range(3)]

    def record(with_box):
        image, box = pick(rng, *images), [each + pick(rng, 0, 0, 1) for each in pick(rng, *places)]
        made = {"image_id": image, "category_id": pick(rng, *categories * 6, 99)}
        made["segmentation"] = _segmentation(rng, box, shapes[image])
        return made | ({"bbox": [each + pick(rng, 0, 0, 0.3) for each in box]} if with_box else {})

    ids = pick(rng, range(1, 20), range(20), rng.integers(0, 6, 20).tolist())
    objects = [
        record(rng.random() < 0.7)
        | {"id": ids[number], "iscrowd": int(rng.random() < 0.15)}
        | pick(rng, {}, {"area": pick(rng, 0, 9, 16, 40, 64, 200, -1)})
        for number in range(pick(rng, 0, 2, 6, 12))
    ]
    truth = {
        "images": [{"id": key, "height": h, "width": w} for key, (h, w) in shapes.items()],
        "categories": [{"id": key} for key in categories],
        "annotations": objects,
    }
    scores = pick(rng, (0.5, 0.9), (-1.0, 0.0, -0.0, 3.0), rng.random(30).tolist())
    return {
        "truth": truth,
        "pred": [record(boxed) | {"score": pick(rng, *scores)} for _ in range(pick(rng, 0, 3, 12, 24))],
    }


def instance_protocol(rng):
    return InstanceProtocol(
        overlap=pick(rng, "mask", "box", "boundary"),
        max_detections=pick(rng, (1, 10, 100), (1, 2, 3), (2,), (1, 2, 4, 100), (100, 200, 300)),
        iou_thresholds=pick(rng, InstanceProtocol().iou_thresholds, (0.0, 0.5, 1.0), (0.25, 0.75)),
        area_limits=(16.0, 64.0),
        result_area=pick(rng, "mask", "box"),
        empty_images=pick(rng, "score", "skip"),
        dilation_ratio=pick(rng, 0.02, 0.125),
        faults=subset(rng, "headline-cap-100", "id-zero", "repeated-ids"),
    )


def panoptic_case(rng):
    truth, pred = [], []
    for _ in range(pick(rng, 1, 2, 4)):
        cell = pick(rng, 1, 3, 5)
        true = rng.integers(0, 7, rng.integers(1, 5, 2)).repeat(cell, 0).repeat(cell, 1)
        found = np.roll(true, pick(rng, 0, 1, 2), pick(rng, 0, 1))
        found[rng.random(true.shape) < pick(rng, 0, 0, 0.2)] = pick(rng, 0, 1)
        kinds = [pick(rng, 3, 3, 0, 4) for _ in range(7)]
        for side, cells in ((truth, true), (pred, found)):
            ids = np.append(0, rng.permutation([1, 2, 5, 6, 300, 2**24 - 1]))
            segments = [
                {"id": int(ids[each]), "category_id": kinds[each], "iscrowd": pick(rng, 0, 0, 0, 0, 1, 1, 2)}
                | pick(rng, {}, {"area": int((cells == each).sum() * pick(rng, 1, 1, 0.5, 0, 2))})
                for each in rng.permutation(np.unique(cells[cells > 0]))
            ]
            side.append({"ids": ids[cells], "segments_info": segments})
    return {"truth": truth, "pred": pred, "categories": CATEGORIES}


def panoptic_protocol(rng):
    return PanopticProtocol(
        overlap=pick(rng, "mask", "boundary"),
        stuff=pick(rng, "separate", "merged"),
        predicted_void=pick(rng, "miss", "forgiven"),
        crowds=pick(rng, "all", "last"),
        dilation_ratio=pick(rng, 0.02, 0.1),
        faults=subset(rng, "area-field", "filler-collision"),
    )
