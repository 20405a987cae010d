"""Read a training log as rows of named values: CSV, JSON, JSON lines or TensorBoard events."""

import json
import re
import struct
import unicodedata
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from segcert.conformance.gate.log_names import clock_of, read_name
from segcert.conformance.model.documents import check_nesting
from segcert.optimized.formats.files import File
from segcert.optimized.readers.tables import Line, column_name
from segcert.reference.errors import InputError

_FLOAT32 = 1


class LogRow(NamedTuple):
    where: str
    cells: dict[str, str]


def is_events(path: Path) -> bool:
    return "tfevents" in path.name


def read_log(path: Path, notes: list[str]) -> list[LogRow]:
    if is_events(path):
        return _events(path, notes)
    if path.suffix.lower() in (".json", ".jsonl") or File(path).read(1) == b"{":
        return list(_json(path, notes))
    return list(_csv(path))


def _text(path: Path) -> str:
    try:
        return File(path).read().decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(
            f"{path} is not UTF-8 text. Save it as CSV or JSON, with the encoding UTF-8."
        ) from None


def _is_header(cells: list[str]) -> bool:
    names = [cell for cell in cells if cell]
    return len(names) > 1 and any(map(clock_of, names))


def _csv(path: Path) -> Iterator[LogRow]:
    numbered = enumerate(re.split("\r\n?|\n", _text(path)), 1)
    lines = [Line(f"{path}, line {at}", text) for at, text in numbered if text.strip() and text[0] != "#"]
    starts = (at for at, line in enumerate(lines) if _is_header(line.cells()))
    named = (at for at, line in enumerate(lines) if any(read_name(cell).split for cell in line.cells()))
    start = next(starts, None)
    if start is None and (start := next(named, None)) is None:
        raise InputError(
            f"{path} has no header with a column epoch or step, such as epoch,train_iou,val_iou."
        )
    header, delimiter = lines[start].cells(), lines[start].delimiter
    names = [column_name(cell) for cell in header if clock_of(cell) or read_name(cell).key]
    if len({*names}) < len(names):
        raise InputError(
            f"{lines[start].where} needs each column once. Say in its name which split it is of."
        )
    for line in lines[start + 1 :]:
        cells = [unicodedata.normalize("NFKC", cell) for cell in line.cells(delimiter)]
        if any(cells[len(header) :]):
            raise InputError(
                f"{line.where} has more cells than the header. Quote those that hold {delimiter!r}."
            )
        if any(cells) and not _is_header(cells):
            yield LogRow(line.where, dict(zip_longest(header, cells[: len(header)], fillvalue="")))


def _flat(record: Any, prefix: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(record, dict):
        for key, value in record.items():
            yield from _flat(value, f"{prefix}/{key}" if prefix else key)
    elif isinstance(record, list):
        for at, value in enumerate(record if re.search("class|categor", prefix) else ()):
            yield from _flat(value, f"{prefix}/{at}")
    elif record is not None:
        yield prefix, str(record)


def _records(document: Any) -> list[Any]:
    """The list of records in a document, or its lists of values set side by side, as Keras keeps them."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else []
    lists = {key: value for key, value in document.items() if isinstance(value, list) and value}
    if records := [each for each in lists.values() if isinstance(each[0], dict)]:
        return max(records, key=len)
    if not lists or any(map(clock_of, document.keys() - lists.keys())):
        return [document]
    longest = max(map(len, lists.values()))
    whole = {key: values for key, values in lists.items() if len(values) == longest}
    return [dict(zip(whole, values, strict=True)) for values in zip(*whole.values(), strict=True)]


def _json(path: Path, notes: list[str]) -> Iterator[LogRow]:
    text = _text(path)
    documents: list[tuple[int, Any]] = []
    decoder, blank, at, line = json.JSONDecoder(), re.compile(r"\s*"), 0, 1
    while (found := blank.match(text, at)) and found.end() < len(text):
        line += found[0].count("\n")
        try:
            document, at = decoder.raw_decode(text, found.end())
        except (ValueError, RecursionError):
            if not documents or "\n" in text[found.end() :].strip():
                raise InputError(
                    f"{path}, line {line} is cut off or is not JSON. Copy the log again."
                ) from None
            notes.append("The last record is cut off, and was not read.")
            break
        check_nesting(document, path)
        documents.append((line, document))
        line += text.count("\n", found.end(), at)
    if len(documents) == 1:
        for number, record in enumerate(_records(documents[0][1]), 1):
            yield LogRow(f"{path}, record {number}", dict(_flat(record)))
    else:
        yield from (LogRow(f"{path}, line {line}", dict(_flat(record))) for line, record in documents)


def _scalar(value: Any) -> float | None:
    if value.HasField("simple_value"):
        return float(value.simple_value)
    tensor = value.tensor
    if tensor.dtype == _FLOAT32 and len(tensor.tensor_content) == 4:
        return float(struct.unpack("<f", tensor.tensor_content)[0])
    listed = [*tensor.float_val, *tensor.double_val]
    return listed[0] if len(listed) == 1 else None


def _events(path: Path, notes: list[str]) -> list[LogRow]:
    """Each record is its length, a checksum, an event and a checksum. Images are passed over."""
    from google.protobuf.message import DecodeError
    from tensorboardX.proto.event_pb2 import Event
    from tensorboardX.record_writer import masked_crc32c

    data, at = memoryview(File(path).read()), 0
    steps: dict[int, dict[str, str]] = {}
    damaged = InputError(f"{path} is damaged or is no TensorBoard event file. Copy it again.")
    while at + 12 <= len(data):
        length, checksum = struct.unpack_from("<QI", data, at)
        end = at + 16 + length
        if (not at or end > len(data)) and masked_crc32c(bytes(data[at : at + 8])) != checksum:
            raise damaged
        if end > len(data):
            break
        try:
            event = Event.FromString(bytes(data[at + 12 : end - 4]))
        except DecodeError:
            raise damaged from None
        for value in event.summary.value:
            if (number := _scalar(value)) is not None:
                steps.setdefault(event.step, {"step": str(event.step)})[value.tag] = str(np.float32(number))
        at = end
    if at < len(data):
        notes.append("The last record is cut off, and was not read.")
    return [LogRow(f"{path}, step {step}", steps[step]) for step in sorted(steps)]
