"""Leave the records of a large JSON array in their file, and parse them a few at a time."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from types import GenericAlias
from typing import IO, Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from segcert.optimized.formats.files import File
from segcert.optimized.formats.json_files import Layout, is_path
from segcert.reference.errors import InputError

LEAST_BYTES = 2**22
"""A smaller file is simply parsed whole."""
_CHUNK_BYTES = 2**20
_RECORDS_AT_ONCE = 1000


class _Holder(msgspec.Struct):
    annotations: msgspec.Raw


@dataclass(frozen=True)
class StoredRecords:
    """Stands for an array of records. Indexing selects, and iterating or `tolist` parses."""

    file: File
    stamp: tuple[int, int]
    layout: Layout
    kind: Any
    edges: NDArray[np.int64]
    """For all records of the file, the bytes at which each starts and stops."""
    numbers: NDArray[np.intp]

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, chosen: Any) -> Any:
        if isinstance(chosen, int | np.integer):
            return self[[chosen]].tolist()[0]
        return replace(self, numbers=self.numbers[chosen])

    def __iter__(self) -> Iterator[Any]:
        for start in range(0, len(self), _RECORDS_AT_ONCE):
            yield from self[start : start + _RECORDS_AT_ONCE].tolist()

    def __reduce__(self) -> tuple[Any, ...]:
        """The records travel, since another machine may not have the file."""
        return np.fromiter, (self.tolist(), object)

    def tolist(self) -> list[Any]:
        text = self._text()
        try:
            return list(msgspec.json.decode(text, type=GenericAlias(list, self.kind), strict=False))
        except ValueError:
            for number in self.numbers:
                with self.layout.refusing(str(self.file), f", in record {number} (counting from 0)"):
                    alone = replace(self, numbers=number[None])._text()
                    msgspec.json.decode(alone[1:-1], type=self.kind, strict=False)
            raise

    def _text(self) -> bytes:
        """Records that follow each other in the file are read in one go."""
        numbers, parts = self.numbers, []
        first, last = np.diff(numbers, prepend=-2) != 1, np.diff(numbers, append=-2) != 1
        starts, stops = self.edges[numbers[first], 0].tolist(), self.edges[numbers[last], 1].tolist()
        try:
            with open(self.file, "rb", buffering=0) as stream:
                for start, stop in zip(starts, stops, strict=True):
                    stream.seek(start)
                    parts.append(stream.read(stop - start))
                unchanged = _stamp(stream) == self.stamp
        except OSError as error:
            raise InputError(f"{self.file} can no longer be read: {error.strerror}. Run again.") from None
        if not unchanged:
            raise InputError(f"{self.file} changed while it was being scored. Run again once it is complete.")
        return b"[%b]" % b",".join(parts)


@dataclass(frozen=True)
class Indexed:
    rest: Any
    """The document, with an empty array in the place of the records."""
    heads: list[Any]
    """The few fields of each record that were asked for."""
    records: StoredRecords


def indexed(source: Any, layout: Layout, kind: Any, head: Any) -> Indexed | None:
    """Index a file that is an array of `kind`, or has one as `annotations`.

    None if it is small, or other than a JSON writer would make it. `layout` then reads it, or says why not.
    """
    try:
        if not (is_path(source) and os.path.isfile(source) and os.path.getsize(source) >= LEAST_BYTES):
            return None
        with open(source, "rb") as stream:
            stamp = _stamp(stream)
            start, stop, rest = _array_in(stream)
            document = msgspec.json.decode(rest, type=layout.schema, strict=False)
            heads, edges = [], []
            for text, places in _chunks(stream, start + 1, stop - 1):
                found = msgspec.json.decode(text, type=list[head], strict=False)
                if len(found) != len(places):
                    return None
                heads += found
                edges.append(places)
        spans = np.concatenate(edges)
    except (OSError, ValueError, RecursionError):
        return None
    records = StoredRecords(File(source), stamp, layout, kind, spans, np.arange(len(spans)))
    return Indexed(document, heads, records)


def _stamp(stream: IO[bytes]) -> tuple[int, int]:
    status = os.fstat(stream.fileno())
    return status.st_size, status.st_mtime_ns


def _array_in(stream: IO[bytes]) -> tuple[int, int, bytes]:
    """Where the array starts and stops, and the document without its records."""
    first = stream.read(64)
    if first.lstrip().startswith(b"["):
        end = stream.seek(-64, os.SEEK_END)
        last = stream.read()
        start, stop = first.index(b"["), last.rindex(b"]")
        return start, end + stop + 1, first[: start + 1] + last[stop:]
    stream.seek(0)
    content = stream.read(_stamp(stream)[0])
    array = msgspec.json.decode(content, type=_Holder).annotations
    # A Raw is a view of `content`.
    start = np.frombuffer(array, np.uint8).ctypes.data - np.frombuffer(content, np.uint8).ctypes.data
    return start, start + len(array), content[: start + 1] + content[start + len(array) - 1 :]


def _chunks(stream: IO[bytes], start: int, stop: int) -> Iterator[tuple[bytes, NDArray[np.int64]]]:
    """The records as short arrays, each with the bytes of the file at which its records seem to lie.

    Every "}, {" is taken for a border. One within a record makes too many, or an array that does not parse.
    """
    size = _CHUNK_BYTES
    while start < stop:
        stream.seek(start)
        text = stream.read(min(size, stop - start))
        stops, starts = _borders(np.frombuffer(text, np.uint8))
        starts = np.append(0, starts)
        if size >= stop - start:
            stops, starts = np.append(stops, len(text)), np.append(starts, stop - start)
        if len(stops):
            array = b"".join((b"[", memoryview(text)[: stops[-1]], b"]"))
            yield array, np.column_stack((starts[:-1], stops)) + start
        start, size = start + int(starts[-1]), _CHUNK_BYTES if len(stops) else 2 * size


def _borders(text: NDArray[np.uint8]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """For each "}, {" with any spacing, the place after its first brace and that of its second.

    >>> [each.tolist() for each in _borders(np.frombuffer(b'{"a": {}} ,  {},{}', np.uint8))]
    [[9, 15], [13, 16]]
    """
    opening = at = np.flatnonzero(text == ord("{"))
    for wanted in b",}":
        at = np.maximum(at - 1, 0)
        while (spaces := (text[at] <= ord(" ")) & (at > 0)).any():
            at = at - spaces
        found = text[at] == wanted
        opening, at = opening[found], at[found]
    return at + 1, opening
