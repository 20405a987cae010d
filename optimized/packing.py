"""The byte form of an accumulator: a tag line, a checksum, and MessagePack with typed arrays."""

import json
import zlib
from collections.abc import Sequence
from types import GenericAlias
from typing import Any, TypeVar

import msgspec
import numpy as np

from segcert.reference.errors import InputError

Part = TypeVar("Part")

FORMAT = "segcert.accumulator/1"
_CHECKSUM_BYTES = 4


def pack(kind: str, header: dict[str, Any], parts: Sequence[Any]) -> bytes:
    # The header is JSON because it may hold ids beyond the 64 bits of MessagePack.
    body = msgspec.msgpack.encode((json.dumps(header), parts), enc_hook=_flatten)
    return b"".join((_tag(kind), _checksum(body), body))


def unpack(kind: str, data: bytes, part_type: type[Part]) -> tuple[dict[str, Any], list[Part]]:
    tag, view = _tag(kind), memoryview(data)
    if view[: len(tag)] != tag:
        raise InputError(f"These bytes are not a {kind} in the format {FORMAT}. Make them with its to_bytes.")
    checksum, body = view[len(tag) :][:_CHECKSUM_BYTES], view[len(tag) + _CHECKSUM_BYTES :]
    if not body or checksum != _checksum(body):
        raise InputError(f"The bytes of this {kind} were cut off, padded or changed on their way.")
    layout: Any = GenericAlias(tuple, (str, GenericAlias(list, part_type)))
    try:
        header, parts = msgspec.msgpack.decode(body, type=layout, dec_hook=_rebuild)
    except msgspec.DecodeError as error:
        raise InputError(f"This {kind} was not written by this version of segcert: {error}") from error
    return json.loads(header), parts


def _tag(kind: str) -> bytes:
    return f"{FORMAT} {kind}\n".encode()


def _checksum(body: bytes | memoryview) -> bytes:
    return zlib.crc32(body).to_bytes(_CHECKSUM_BYTES)


def _flatten(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    return value.dtype.str, value.shape, value.ravel().view(np.uint8).data


def _rebuild(_: type, flat: Any) -> Any:
    dtype, shape, content = flat
    return np.frombuffer(content, dtype).reshape(shape).astype(np.dtype(dtype).newbyteorder("="))
