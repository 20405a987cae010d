"""Decode and check COCO's two run-length forms: a list of runs, and the same as a string."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from segcert.optimized.averaging import Integers
from segcert.optimized.instance.masks import BadMask, Masks
from segcert.optimized.jit import kernel

_ZERO = ord("0")
_MORE, _SIGN, _DIGIT = 32, 16, 31
# Twelve digits of five bits: a longer number could overflow, and no image has such a run.
_MOST_BITS = 60
_NOT_A_STRING, _NEGATIVE, _TOO_LONG, _TOO_SHORT = -1, -2, -3, -4
_CAUSES = {
    _NOT_A_STRING: "a counts string that is cut off or not in COCO's form (bytes need .decode(), not str())",
    _NEGATIVE: "a run of negative length",
    _TOO_LONG: "runs that cover more than the {:,} pixels of its image",
    _TOO_SHORT: "runs that cover fewer than the {:,} pixels of its image",
}


def from_strings(strings: Sequence[str], shapes: Integers) -> Masks:
    """
    >>> from_strings(["12322"], np.array([[3, 5]]))[0].tolist()
    [[1, 3], [6, 10]]
    """
    # Past a character of several bytes the lengths are off, but decoding stops at that character.
    text = np.frombuffer("".join(strings).encode(errors="surrogatepass"), np.uint8)
    lengths = np.fromiter(map(len, strings), np.int64, len(strings))
    pixels = shapes.prod(axis=1)
    edges, counts = np.empty(len(text), np.int32), np.zeros(len(strings), np.int64)
    _decode_all(text, lengths, pixels, edges, counts)
    for index in np.flatnonzero(counts < 0)[:1].tolist():
        raise _bad(index, counts[index], pixels[index])
    return Masks.stacked(edges[: 2 * counts.sum()].reshape(-1, 2), counts)


def from_lists(lists: Sequence[list[int]], shapes: Integers) -> Masks:
    """
    >>> from_lists([[1, 2, 3, 4, 5]], np.array([[3, 5]]))[0].tolist()
    [[1, 3], [6, 10]]
    """
    each = []
    for index, (runs, pixels) in enumerate(zip(lists, shapes.prod(axis=1).tolist(), strict=True)):
        if min(runs, default=0) < 0:
            raise _bad(index, _NEGATIVE, pixels)
        if (total := sum(runs)) != pixels:
            raise _bad(index, _TOO_LONG if total > pixels else _TOO_SHORT, pixels)
        each.append(np.cumsum(runs, dtype=np.int32)[: len(runs) // 2 * 2].reshape(-1, 2))
    return Masks.of(each)


def _bad(index: int, fault: int, pixels: int) -> BadMask:
    return BadMask(index, f"has {_CAUSES[fault].format(pixels)}. Encode the mask again, at the image's size.")


@kernel
def _decode_all(
    text: NDArray[np.uint8], lengths: Integers, pixels: Integers, edges: NDArray[np.int32], counts: Integers
) -> None:
    read = written = 0
    for mask in range(len(lengths)):
        counts[mask] = _decode(text[read : read + lengths[mask]], pixels[mask], edges[written:])
        if counts[mask] < 0:
            return
        read += lengths[mask]
        written += 2 * counts[mask]


@kernel
def _decode(text: NDArray[np.uint8], pixels: int, edges: NDArray[np.int32]) -> int:
    """Write where each run ends, at most one edge a character. Gives the number of spans, or a fault."""
    count = position = value = bits = last = before_last = 0
    for character in text:
        code = int(character) - _ZERO
        if not 0 <= code < 2 * _MORE or bits == _MOST_BITS:
            return _NOT_A_STRING
        # Where a number ends cannot be predicted, so masks stand in for a branch: all ones at an end.
        ends = (code >> 5) - 1
        value |= (code & _DIGIT) << bits
        run = (value - ((code & _SIGN) << (bits + 1)) + (before_last if count > 2 else 0)) & ends
        position += run
        if run < 0 or position > pixels:
            return _NEGATIVE if run < 0 else _TOO_LONG
        edges[np.uint64(count)] = position
        count, value, bits = count - ends, value & ~ends, (bits + 5) & ~ends
        last, before_last = run | (last & ~ends), before_last ^ ((last ^ before_last) & ends)
    if bits:
        return _NOT_A_STRING
    return count // 2 if position == pixels else _TOO_SHORT
