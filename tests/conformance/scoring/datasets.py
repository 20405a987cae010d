"""A small seeded data set on disk for each family."""

import json

import numpy as np

from tests.optimized.readers.saving import save

CATEGORIES = [{"id": 1, "name": "car", "isthing": 1}, {"id": 2, "name": "sky", "isthing": 0}]
_SHAPE = (12, 16)


def write_dataset(family, folder, images=12):
    """The paths of the truth and of the predictions."""
    rng = np.random.default_rng(0)
    truths = rng.integers(0, 3, (images, 3, 4), np.uint8).repeat(4, axis=1).repeat(4, axis=2)
    preds = np.where(rng.random(truths.shape) < 0.1, rng.integers(0, 3, truths.shape, np.uint8), truths)
    if family == "instance":
        return _instances(folder, truths, preds, rng)
    if family == "panoptic":
        return _segments(folder / "gt.json", truths), _segments(folder / "pred.json", preds)
    for image, (truth, pred) in enumerate(zip(truths, preds, strict=True)):
        save(folder / f"gt/{image:03}.png", truth)
        if family == "probability":
            odds = np.exp(rng.normal(size=(3, *_SHAPE)) + (pred == np.arange(3)[:, None, None]))
            save(folder / f"pred/{image:03}.npy", (odds / odds.sum(axis=0)).astype(np.float32))
        else:
            save(folder / f"pred/{image:03}.png", pred)
    return folder / "gt", folder / "pred"


def _images(count):
    return [{"id": image, "height": _SHAPE[0], "width": _SHAPE[1]} for image in range(count)]


def _objects(maps):
    for image, labels in enumerate(maps):
        for label in np.setdiff1d(labels, [0]).tolist():
            pixels = np.append(False, (labels == label).ravel(order="F"))
            counts = np.diff([0, *np.flatnonzero(np.diff(pixels)), labels.size]).tolist()
            yield {
                "image_id": image,
                "category_id": label,
                "segmentation": {"size": _SHAPE, "counts": counts},
            }


def _instances(folder, truths, preds, rng):
    annotations = [each | {"id": number} for number, each in enumerate(_objects(truths), 1)]
    truth = {"images": _images(len(truths)), "categories": CATEGORIES, "annotations": annotations}
    results = [each | {"score": round(rng.random(), 2)} for each in _objects(preds)]
    return _dump(folder / "gt.json", truth), _dump(folder / "pred.json", results)


def _segments(path, maps):
    annotations = []
    for image, ids in enumerate(maps):
        save(path.with_suffix("") / f"{image:03}.png", np.dstack([ids, 0 * ids, 0 * ids]))
        segments = [{"id": label, "category_id": label} for label in np.setdiff1d(ids, [0]).tolist()]
        annotations.append({"image_id": image, "file_name": f"{image:03}.png", "segments_info": segments})
    return _dump(path, {"images": _images(len(maps)), "categories": CATEGORIES, "annotations": annotations})


def _dump(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(data))
    return path
