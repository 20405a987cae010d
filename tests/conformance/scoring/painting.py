"""Label maps that are stored as lists of boxes."""

import numpy as np


def painted(data):
    """The truths and the predictions. A box is a label, then a start and a stop for each axis."""

    def paint(boxes):
        labels = np.full(data["shape"], data["fill"], np.uint8)
        for label, *spans in boxes:
            labels[tuple(slice(*span) for span in spans)] = label
        return labels

    return [[paint(boxes) for boxes in side] for side in zip(*data["cases"], strict=True)]
