"""mIoU and pixel accuracy from one confusion matrix, with no parameter for void."""

import numpy as np


def evaluate(label_trues, label_preds, n_class):
    hist = np.zeros((n_class, n_class))
    for true, pred in zip(label_trues, label_preds, strict=True):
        true, pred = true.flatten(), pred.flatten()
        mask = (true >= 0) & (true < n_class)
        cells = n_class * true[mask].astype(int) + pred[mask]
        hist += np.bincount(cells, minlength=n_class**2).reshape(n_class, n_class)
    iou = np.diag(hist) / (hist.sum(axis=1) + hist.sum(axis=0) - np.diag(hist))
    return {"miou": np.nanmean(iou), "pixel_accuracy": np.diag(hist).sum() / hist.sum()}
