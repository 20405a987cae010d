"""Digests of what was read, which the form of the file does not change."""

import hashlib
from typing import Any

import imagecodecs
import msgspec
import numpy as np
from numpy.typing import NDArray


def checksum(values: NDArray[Any], *more: object) -> bytes:
    """Of the values and not of the file, so that saving it again changes nothing.

    A CRC shows an accidental change as surely as is needed, at a twentieth of the cost of SHA-256.
    """
    content: Any = np.ascontiguousarray(values).reshape(-1).view(np.uint8)
    return ascii((values.shape, values.dtype.str, imagecodecs.deflate_crc32(content), *more)).encode()


def fingerprint(*records: Any) -> bytes:
    """A digest of what was read, which spacing, key order and unread keys do not change."""
    try:
        content = msgspec.msgpack.encode(records)
    except (OverflowError, UnicodeEncodeError):  # An id beyond 64 bits, or half of a surrogate pair.
        content = ascii(records).encode()
    return hashlib.sha256(content).digest()
