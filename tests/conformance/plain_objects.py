"""The steps from which the honest and faulty implementations of object metrics are put together."""

import numpy as np
from scipy.optimize import linear_sum_assignment


def masks(ids, values=None):
    values = np.setdiff1d(ids, [0]) if values is None else values
    return np.equal.outer(values, np.ravel(ids)).astype(np.int64)


def table(true, pred):
    """The shared pixels and the union of each pair of masks."""
    shared = true @ pred.T
    return shared, true.sum(axis=1)[:, None] + pred.sum(axis=1) - shared


def ious(true, pred):
    shared, union = table(true, pred)
    return shared / np.maximum(union, 1)


def assigned(iou, passes):
    """The IoU of each match, with as many matches as there can be."""
    pairs = linear_sum_assignment(passes * (1 + len(iou)) + iou, maximize=True)
    return iou[pairs][passes[pairs]]


def quality(found, true, pred):
    return found.sum() / ((true + pred) / 2) if true + pred else np.nan


def aji(true, pred, *, unused=True):
    shared, union = table(true, pred)
    best = {t: (shared[t] / union[t]).argmax() for t in range(len(true)) if shared[t].any()}
    total = sum(union[t, best[t]] if t in best else mask.sum() for t, mask in enumerate(true))
    total += unused * np.delete(pred, list(best.values()), axis=0).sum()
    return sum(shared[pair] for pair in best.items()) / total if total else np.nan
