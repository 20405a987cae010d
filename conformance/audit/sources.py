"""From paths to documents: files of each kind, folders and archives."""

import gzip
import io
import os
import posixpath
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from segcert.conformance.audit import limits
from segcert.conformance.audit.limits import Unreadable, hold
from segcert.conformance.audit.readers import read_tables, split_lines
from segcert.conformance.audit.readers.includes import Splicer
from segcert.conformance.audit.readers.notebook import read_notebook
from segcert.conformance.audit.table import Contents, Place, listed
from segcert.reference.errors import InputError

STANDARD_INPUT = "-"
# What is opened in a folder or an archive. A file that is named is read whatever its name.
_DOCUMENTS = (
    *(".pdf", ".tex", ".md", ".markdown", ".rst", ".html", ".htm", ".txt"),
    *(".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".ipynb", ".log", ".out"),
)
_FOREIGN = ("node_modules", "site-packages", "__MACOSX")


@dataclass(frozen=True)
class _Folder:
    """Files by their paths from a root, on disk or in an archive."""

    shown: str
    """What comes before such a path in a report."""
    read: Callable[[str], bytes | None]
    """None if the folder has no such file."""


def _bytes(stream: IO[bytes] | gzip.GzipFile, limit: int = limits.FILE_BYTES) -> bytes:
    data = bytearray()
    while chunk := stream.read(2**20):
        data += chunk
        hold(len(data), limit, "bytes")
    return bytes(data)


def _file(path: str | Path) -> bytes:
    try:
        with open(path, "rb") as stream:
            return _bytes(stream)
    except OSError as error:
        raise Unreadable(f"cannot be read: {error.strerror}. Name the files that hold the tables.") from None


def _on_disk(root: str) -> _Folder:
    def read(name: str) -> bytes | None:
        # A link may lead out of the folder as well as ".." does.
        path = Path(os.path.realpath(Path(root, name)))
        return _file(path) if path.is_relative_to(os.path.realpath(root)) and os.path.isfile(path) else None

    return _Folder(os.path.join(root, "") if root not in ("", ".") else "", read)


def _text(data: bytes) -> str:
    """Stray bytes become escapes, which keep two names apart and join no figure."""
    hold(len(data), limits.TEXT_BYTES, "bytes of text")
    stray = len(data) - len(data.decode(errors="ignore").encode()) + data.count(0)
    if 4 * stray > len(data):
        raise Unreadable("is not UTF-8 text, a PDF or an .xlsx workbook. Save it as one of these.")
    return data.decode("utf-8-sig", errors="backslashreplace")


def _latex(name: str, data: bytes, folder: _Folder, included: set[str]) -> Contents:
    def read(other: str) -> list[str] | None:
        found = folder.read(other)
        return None if found is None else split_lines(_text(found))

    splicer = Splicer(folder.shown, posixpath.dirname(name), read)
    splicer.add(name, split_lines(_text(data)))
    included |= splicer.names
    return Contents(read_tables("\n".join(splicer.lines), ".tex"), listed(splicer.places), splicer.skipped)


def _document(name: str, data: bytes, folder: _Folder, included: set[str]) -> Contents:
    shown, suffix = folder.shown + name, posixpath.splitext(name)[1].lower()
    if data.startswith(b"%PDF-") or suffix == ".pdf":
        from segcert.conformance.audit.readers.pdf import read_pdf

        source = read_pdf(shown, data)
    elif suffix in (".xlsx", ".xlsm"):
        from segcert.conformance.audit.readers.workbook import read_workbook

        source = read_workbook(shown, data)
    elif suffix == ".ipynb":
        source = read_notebook(shown, _text(data))
    elif suffix == ".tex":
        source = _latex(name, data, folder, included)
    else:
        source = Contents(read_tables(_text(data), suffix), lambda line: Place(shown, line))
    hold(sum(len(row) for table in source.tables for row in table.rows), limits.CELLS, "cells")
    hold(max((len(row) for each in source.tables for row in each.rows), default=0), limits.COLUMNS, "columns")
    return source


def _is_document(name: str) -> bool:
    hidden = any(part.startswith(".") or part in _FOREIGN for part in name.split("/"))
    return name.lower().endswith(_DOCUMENTS) and not hidden


def _documents(folder: _Folder, names: list[str]) -> Iterator[Contents]:
    """Each file once: one that a LaTeX document includes is read as a part of it."""

    def is_part(name: str) -> bool:
        try:
            return not name.endswith(".tex") or b"\\documentclass" not in (folder.read(name) or b"")
        except Unreadable:
            return True

    included: set[str] = set()
    for name in sorted(sorted(filter(_is_document, names)), key=is_part):
        try:
            if name not in included and (data := folder.read(name)) is not None:
                yield _document(name, data, folder, included)
        except Unreadable as error:
            place = Place(folder.shown + name)
            yield Contents([], listed([place]), [(place, f"the file {str(error).partition('. ')[0]}")])


def _walk(root: str) -> list[str]:
    names: list[str] = []
    for parent, folders, files in os.walk(root):
        folders[:] = [each for each in folders if not each.startswith(".") and each not in _FOREIGN]
        names += [Path(parent, each).relative_to(root).as_posix() for each in files if _is_document(each)]
        hold(len(names), limits.FILES, "documents")
    return names


def _members(data: bytes) -> Iterator[tuple[str, int, Callable[[], IO[bytes] | None]]]:
    """The name and size of each entry of an archive, and the way to open it if it is a plain file."""
    if data.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(data)) as zipped:
            for info in zipped.infolist():
                yield info.filename, info.file_size, lambda info=info: zipped.open(info)  # type: ignore[misc]
        return
    with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as tar:
        for each in tar:
            yield each.name, each.size, lambda each=each: tar.extractfile(each) if each.isfile() else None  # type: ignore[misc]


def _unpacked(data: bytes) -> dict[str, bytes]:
    """The documents and style files of an archive. Nothing is written to disk."""
    files, total = {}, 0
    for count, (name, size, opened) in enumerate(_members(data), 1):
        total += size
        hold(count, limits.FILES, "files in an archive")
        hold(total, limits.UNPACKED_BYTES, "unpacked bytes")
        if name.lower().endswith((*_DOCUMENTS, ".sty")) and (stream := opened()):
            files[posixpath.normpath(name).lstrip("/")] = _bytes(stream)
    return files


def _named(name: str, data: bytes, folder: _Folder) -> Iterator[Contents]:
    """A file that the user named. Archives are known by their content, as arXiv's may have no suffix."""
    files = None
    try:
        if data.startswith(b"\x1f\x8b"):
            data = _bytes(gzip.GzipFile(fileobj=io.BytesIO(data)))
        zipped = data.startswith(b"PK\x03\x04") and not name.lower().endswith((".xlsx", ".xlsm"))
        if zipped or data[257:262] == b"ustar":
            files = _unpacked(data)
    except (
        OSError,
        EOFError,
        RuntimeError,
        ValueError,
        zlib.error,
        tarfile.TarError,
        zipfile.BadZipFile,
    ) as error:
        if isinstance(error, Unreadable):
            raise
        raise Unreadable(
            f"is a damaged or locked archive ({error}). Unpack it and name the folder."
        ) from None
    if files is None:
        yield _document(name, data, folder, set())
    else:
        yield from _documents(_Folder(f"{folder.shown}{name}/", files.get), list(files))


def read_sources(path: str) -> list[Contents]:
    """The documents at a path. A file in a folder or an archive that cannot be read is only noted."""
    name = "standard input" if path == STANDARD_INPUT else path
    try:
        if path == STANDARD_INPUT:
            sources = list(_named(name, _bytes(sys.stdin.buffer), _Folder("", lambda _: None)))
        elif os.path.isdir(path):
            sources = list(_documents(_on_disk(path), _walk(path)))
        else:
            root, base = os.path.split(path)
            folder = _Folder(path.removesuffix(base), _on_disk(root).read)
            sources = list(_named(base, _file(path), folder))
    except Unreadable as error:
        raise InputError(f"{name} {error}") from None
    nothing = [(Place(name), "it holds no PDF, LaTeX, Markdown, table or log")]
    return sources or [Contents([], listed([Place(name)]), nothing)]
