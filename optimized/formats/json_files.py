"""Read JSON, or the same data from Python, into typed records."""

import json
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec

from segcert.optimized.formats.files import File
from segcert.reference.errors import InputError


@dataclass(frozen=True)
class Layout:
    """One kind of document: its type, what to call it, and what to tell someone whose file is not one."""

    schema: Any
    title: str
    advice: str

    def read(self, source: Any, name: str) -> Any:
        """The records of a file or of data. Numbers may be spelled 1, 1.0 or "1"; other keys are skipped."""
        if not is_path(source):
            return self.read_data(source, name)
        content = File(source).read()
        with self.refusing(name):
            try:
                return msgspec.json.decode(content, type=self.schema, strict=False)
            except msgspec.ValidationError:
                raise
            except ValueError:
                # Python writes NaN and Windows a byte-order mark. Neither is JSON, so msgspec stops there.
                return msgspec.convert(json.loads(content), self.schema, strict=False)

    def read_data(self, data: Any, name: str) -> Any:
        with self.refusing(name):
            try:
                return msgspec.convert(data, self.schema, strict=False)
            except msgspec.ValidationError:
                return msgspec.convert(self._plain(data), self.schema, strict=False)

    @contextmanager
    def refusing(self, name: str, place: str = "") -> Iterator[None]:
        try:
            yield
        except msgspec.ValidationError as error:
            raise InputError(f"{name} is not {self.title}: {error}{place}. {self.advice}") from None
        except UnicodeError as error:
            raise InputError(f"{name} is not UTF-8 text ({error}). Save it as UTF-8.") from None
        except ValueError as error:
            raise InputError(
                f"{name} is cut off or is not one JSON document ({error}). Write or copy it again."
            ) from None
        except RecursionError:
            raise InputError(
                f"{name} is nested too deeply: the limit is about {sys.getrecursionlimit():,} levels, "
                f"and {self.title} needs 5. Remove the nested part, or check that this is the right file."
            ) from None

    def _plain(self, value: Any) -> Any:
        """Built-in values for arrays, tensors and bytes. Unread keys are dropped, as they may hold images."""
        if isinstance(value, Mapping):
            return {key: self._plain(item) for key, item in value.items() if key in self._keys}
        if isinstance(value, bytes):
            return value.decode("latin-1")
        if hasattr(value, "tolist"):
            value = value.tolist()
        return [self._plain(item) for item in value] if isinstance(value, list | tuple) else value

    @cached_property
    def _keys(self) -> frozenset[str]:
        _, records = msgspec.json.schema_components([self.schema])
        return frozenset(key for record in records.values() for key in record.get("properties", ()))


def is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def name_of(source: Any, role: str) -> str:
    """What messages call an input: its path, or its role if it is data."""
    return os.fspath(source) if is_path(source) else role
