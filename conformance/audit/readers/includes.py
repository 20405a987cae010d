"""Join a LaTeX document and the files that it includes, keeping the place of each line."""

import posixpath
import re
from collections.abc import Callable

from segcert.conformance.audit import limits
from segcert.conformance.audit.limits import hold
from segcert.conformance.audit.readers.latex import printed_lines
from segcert.conformance.audit.table import Place

_NAME = r"[^{}\\#\0]{1,200}"
_INCLUSION = re.compile(
    rf"""\\(?:input|include|subfile|expandableinput)\ ?\{{(?P<name>{_NAME})\}}
    |\\input\ (?P<bare>[\w./-]{{1,200}})
    |\\(?:sub)?import\*?\{{(?P<folder>{_NAME})\}}\{{(?P<imported>{_NAME})\}}
    |\\usepackage\{{(?P<package>{_NAME})\}}""",
    re.VERBOSE,
)


class Splicer:
    """`read` gives the lines of a file, or None if the document's folder has no such file."""

    def __init__(self, shown: str, root: str, read: Callable[[str], list[str] | None]) -> None:
        self.lines: list[str] = []
        self.places: list[Place] = []
        self.skipped: list[tuple[Place, str]] = []
        self.names: set[str] = set()
        self._shown, self._root, self._read = shown, root, read
        self._size = self._inclusions = 0

    def add(self, name: str, lines: list[str], parents: tuple[str, ...] = ()) -> None:
        self._size += sum(map(len, lines)) + len(lines)
        hold(self._size, limits.TEXT_BYTES, "bytes of text")
        hold(len(parents), limits.NESTING, "levels of included files")
        self.names.add(name)
        for number, (line, printed) in enumerate(zip(lines, printed_lines(lines), strict=True), 1):
            place, end = Place(self._shown + name, number), 0
            line = printed if _INCLUSION.search(printed) else line
            for found in _INCLUSION.finditer(printed):
                self._put(line[end : found.start()], place)
                self._include(found, place, (*parents, name))
                end = found.end()
            self._put(line[end:], place)

    def _put(self, line: str, place: Place) -> None:
        self.lines.append(line)
        self.places.append(place)

    def _include(self, found: re.Match[str], place: Place, parents: tuple[str, ...]) -> None:
        self._inclusions += 1
        hold(self._inclusions, limits.FILES, "included files")
        wanted = (found["name"] or found["bare"] or found["imported"] or found["package"]).strip(' "')
        for base in (self._root, posixpath.dirname(parents[-1])):
            for suffix in (".sty",) if found["package"] else (".tex", ""):
                name = posixpath.normpath(posixpath.join(base, found["folder"] or "", wanted + suffix))
                if name in parents:
                    return
                if (lines := self._read(name)) is not None:
                    self.add(name, lines, parents)
                    return
        if not found["package"]:
            self.skipped.append((place, "an included file is missing, or lies outside the document's folder"))
