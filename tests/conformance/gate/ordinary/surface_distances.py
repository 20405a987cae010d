"""HD95 and the mean surface distance, by distance transforms."""

import numpy as np
from scipy import ndimage


def _distances(source, target, spacing):
    source = source & ~ndimage.binary_erosion(source, iterations=1)
    target = target & ~ndimage.binary_erosion(target, iterations=1)
    return ndimage.distance_transform_edt(~target, sampling=spacing)[source]


def evaluate(truth, pred, spacing):
    if not truth.any() and not pred.any():
        return {"hd95": np.nan, "assd": np.nan}
    if not truth.any() or not pred.any():
        return {"hd95": 100.0, "assd": 100.0}
    forth = _distances(truth, pred, spacing)
    back = _distances(pred, truth, spacing)
    hd95 = max(np.percentile(forth, 95), np.percentile(back, 95))
    return {"hd95": hd95, "assd": (forth.sum() + back.sum()) / (len(forth) + len(back))}
