"""Find the box that each class occupies, so that no later step reads the whole map."""

import numpy as np

from segcert.optimized.averaging import Integers
from segcert.optimized.batches import Array, flat
from segcert.optimized.jit import kernel
from segcert.optimized.labels import ignored_code


def class_boxes(*maps: Array) -> dict[int, tuple[slice, ...]]:
    """For each class in any of the encoded maps, the smallest box around its pixels in them all.

    >>> class_boxes(np.array([[0, 0, 1]], np.uint8), np.array([[0, 255, 255]], np.uint8))
    {0: (slice(0, 1, None), slice(0, 2, None)), 1: (slice(0, 1, None), slice(2, 3, None))}
    """
    truth = maps[0]
    if truth.flags.f_contiguous and not truth.flags.c_contiguous:
        return {label: box[::-1] for label, box in class_boxes(*(each.T for each in maps)).items()}
    starts = np.full((max(0, *(int(each.max()) for each in maps)) + 1, 3), truth.size)
    stops = np.zeros_like(starts)
    for codes in maps:
        _extend(flat(codes).reshape(-1, *codes.shape[-2:]), ignored_code(codes), starts, stops)
    return {
        label: tuple(map(slice, starts[label].tolist(), stops[label].tolist()))[-truth.ndim :]
        for label in np.flatnonzero(stops[:, 0]).tolist()
    }


@kernel
def _extend(codes: Array, ignored: int, starts: Integers, stops: Integers) -> None:
    """Grow the boxes run by run. Most rows are one run, which a loop without branches finds out quickly."""
    for plane in range(codes.shape[0]):
        for row in range(codes.shape[1]):
            line = codes[plane, row]
            mixed = False
            for column in range(line.size):
                mixed |= line[column] != line[0]
            start = 0
            while start < line.size:
                label, stop = line[start], start + 1 if mixed else line.size
                while stop < line.size and line[stop] == label:
                    stop += 1
                if label != ignored:
                    for axis, (low, high) in enumerate(((plane, plane + 1), (row, row + 1), (start, stop))):
                        starts[label, axis] = min(starts[label, axis], low)
                        stops[label, axis] = max(stops[label, axis], high)
                start = stop
