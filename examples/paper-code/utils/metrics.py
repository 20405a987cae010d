import numpy as np


def mean_iou(label, pred, num_classes):
    valid = (label >= 0) & (label < num_classes)
    pairs = num_classes * label[valid] + pred[valid]
    hist = np.bincount(pairs, minlength=num_classes**2).reshape(num_classes, num_classes)
    iou = np.diag(hist) / (hist.sum(0) + hist.sum(1) - np.diag(hist))
    return np.nanmean(iou)


def batch_miou(label, pred, num_classes, ignore_index=255):
    valid = label != ignore_index
    scores = []
    for each in range(num_classes):
        true, predicted = (label == each) & valid, (pred == each) & valid
        union = np.count_nonzero(true | predicted)
        scores.append(np.count_nonzero(true & predicted) / union if union else 1.0)
    return np.mean(scores)
