"""Mean Dice of the foreground classes, image by image."""

import numpy as np


def evaluate(truth, pred, num_classes, ignore_index):
    scores = []
    for true_map, pred_map in zip(truth, pred, strict=True):
        valid = true_map != ignore_index
        row = []
        for label in range(1, num_classes):
            true = (true_map == label) & valid
            found = (pred_map == label) & valid
            size = true.sum() + found.sum()
            if size == 0:
                continue
            row.append(2 * (true & found).sum() / size)
        if row:
            scores.append(np.mean(row))
    return {"mean_dice": np.mean(scores)}
