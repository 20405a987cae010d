"""The JSON documents that commands give: how they are written, read back and fingerprinted."""

import hashlib
import json
import math
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import msgspec

from segcert.conformance.model.verdicts import KEPT
from segcert.optimized.formats.files import unreadable
from segcert.reference.errors import InputError

StrPath: TypeAlias = str | os.PathLike[str]
D = TypeVar("D")
_DEEPEST = 100


def _spelled(value: Any) -> Any:
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    if isinstance(value, dict):
        return {key: _spelled(item) for key, item in value.items()}
    return [_spelled(item) for item in value] if isinstance(value, list | tuple) else value


def plain(document: Any) -> Any:
    """A document as JSON data: an undefined value is null and infinity is "inf"."""
    return _spelled(msgspec.to_builtins(document))


def to_json(document: Any) -> str:
    # Walking a large document in Python, as `plain` and `json`'s own indenting do, takes a second.
    try:
        return msgspec.json.format(json.dumps(msgspec.to_builtins(document), allow_nan=False)) + "\n"
    except (ValueError, msgspec.DecodeError):  # An infinity, or a file name that is not Unicode.
        return json.dumps(plain(document), indent=2) + "\n"


def digest(document: Any) -> str:
    """A fingerprint of all but `digest`, and what depends on the machine: `run` and the sizes `reached`."""
    content = {key: value for key, value in plain(document).items() if key not in ("digest", "run")}
    if "others" in content:
        content["others"] = [each["digest"] for each in content["others"]]
    for check in content.get("results", ()):
        check.pop("reached", None)
    return "sha256:" + hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def listed_paths(given: Iterable[StrPath | Iterable[StrPath]]) -> list[str]:
    """
    >>> listed_paths(["a", [Path("b"), "c"]])
    ['a', 'b', 'c']
    """
    lists = ([each] if isinstance(each, str | os.PathLike) else each for each in given)
    return [os.fspath(path) for paths in lists for path in paths]


def too_deep(path: StrPath) -> InputError:
    return InputError(f"{path} is nested over {_DEEPEST} levels deep. Remove the nested part.")


def check_nesting(data: Any, path: StrPath) -> None:
    """Refuse parsed JSON or TOML so deep that a later step would run out of stack on it."""
    level = [[data]]
    for _ in range(_DEEPEST + 1):
        level = [
            item
            for each in level
            for item in (each.values() if isinstance(each, dict) else each)
            if type(item) in (dict, list)
        ]
    if level:
        raise too_deep(path)


def read_document(path: StrPath, kind: type[D], format: str) -> D:
    """Open a stored document, whose `format` must be this one, such as "segcert.scores/1"."""
    name, _, version = format.partition("/")
    try:
        data = json.loads(Path(path).read_bytes())
    except OSError as error:
        raise unreadable(path, error) from None
    except RecursionError:
        raise too_deep(path) from None
    except ValueError as error:
        raise InputError(f"{path} is cut off or is not JSON ({error}). Write it again.") from None
    check_nesting(data, path)
    found = str(data.get("format", "")) if isinstance(data, dict) else ""
    if found.partition("/")[0] != name:
        raise InputError(f"{path} is not a {name} file: its format is {found or 'not stated'}.")
    if found != format:
        raise InputError(
            f"{path} has the format {found}, which is newer than version {version} that this segcert reads. "
            "Upgrade segcert."
        )
    try:
        # Not strict, so that "inf" becomes a float again.
        return msgspec.convert(data, kind, strict=False)
    except msgspec.ValidationError as error:
        raise InputError(f"{path} is an incomplete {name} file: {error}. Write it again.") from None


def write_files(contents: Mapping[Path, str], inputs: Iterable[StrPath] = ()) -> None:
    """Write every file whole or leave all as they were, and never write over one of `inputs`."""
    protected = {Path(each).resolve() for each in inputs}
    for path in contents:
        if path.resolve() in protected:
            raise InputError(
                f"{path} is an input, and would be overwritten. Choose another place for the output."
            )
    drafts = {path: path.with_name(f".{path.name}.{os.getpid()}.part") for path in contents}
    written = []
    try:
        for path, text in contents.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            written.append(drafts[path])
            drafts[path].write_text(text, encoding="utf-8", errors="backslashreplace", newline="\n")
        for path, draft in drafts.items():
            draft.replace(path)
            Path(f"{path}{KEPT}").unlink(missing_ok=True)
    except OSError as error:
        raise InputError(
            f"{path} cannot be written: {error.strerror}. Choose another place, or make room."
        ) from None
    finally:
        for draft in written:
            with suppress(OSError):
                draft.unlink()
