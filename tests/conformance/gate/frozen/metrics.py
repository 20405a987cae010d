"""A team's own mean IoU. It has one known fault, which the baseline accepts."""

import numpy as np


def mean_iou(y_true, y_pred, num_classes, ignore_index=255):
    counted = (y_true != ignore_index) & (y_pred != ignore_index)
    ious = []
    for label in range(num_classes):
        true, predicted = (y_true == label) & counted, (y_pred == label) & counted
        union = np.count_nonzero(true | predicted)
        ious.append(np.count_nonzero(true & predicted) / union if union else np.nan)
    return np.nanmean(ious)
