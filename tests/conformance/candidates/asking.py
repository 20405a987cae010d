"""A case small enough to work out by eye, and the source of a metric for it."""

import numpy as np

from segcert.conformance.model.calls import Call

ACCURACY = "def accuracy(truth, pred):\n    return (truth == pred).mean()\n"
PIXEL_ACCURACY = {"metrics": ["pixel_accuracy"]}


def case(dtype=np.int64, **changes):
    """Three of four pixels are right. The IoUs are 1/2 and 2/3."""
    truth, pred = np.array([[[0, 0], [1, 1]]], dtype), np.array([[[0, 1], [1, 1]]], dtype)
    return {"truth": truth, "pred": pred, "num_classes": 2, "ignore_index": 255, **changes}


def ask(candidate, *batches, timeout=60, **options):
    return candidate.ask(Call(batches or [case()], **options), timeout)
