"""The cross-entropy of logits."""

import numpy as np


def evaluate(truth, logits, ignore_index):
    valid = truth != ignore_index
    rows = np.moveaxis(logits, 1, -1)[valid].astype(float)
    rows = rows - rows.max(axis=1, keepdims=True)
    log_probs = rows - np.log(np.exp(rows).sum(axis=1, keepdims=True))
    return {"loss": -log_probs[np.arange(len(rows)), truth[valid]].mean()}
