"""Standard output and error, such that the exit status stays true when they cannot be written."""

import io
import sys
from typing import Any, TextIO

from segcert.reference.errors import InputError


class _Outlet(io.RawIOBase):
    """A file or a pipe that swallows whatever follows its first failure.

    A reader that has left, as `head` does, has what it wanted, so the verdict stands. Any other failure of an
    `essential` stream ends the run.
    """

    def __init__(self, descriptor: int, essential: bool) -> None:
        self._file = io.FileIO(descriptor, "w", closefd=False)
        self._essential, self._failed = essential, False

    def fileno(self) -> int:
        return self._file.fileno()

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        if not self._failed:
            try:
                return self._file.write(data)
            except OSError as error:
                self._failed = True
                if self._essential and not isinstance(error, BrokenPipeError):
                    raise InputError(
                        f"standard output cannot be written, and is cut off: {error.strerror}. "
                        "Make room, or send it elsewhere."
                    ) from None
        return len(data)


def _guarded(stream: TextIO, essential: bool) -> TextIO:
    if stream in (sys.__stdout__, sys.__stderr__) and not stream.isatty():
        # Always buffered: Python's unbuffered streams take a short write for a whole one.
        outlet = io.BufferedWriter(_Outlet(stream.fileno(), essential))
        stream = io.TextIOWrapper(outlet, stream.encoding, line_buffering=True)
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(errors="backslashreplace")
    return stream


def guard_streams() -> None:
    sys.stderr = _guarded(sys.stderr, essential=False) if sys.stderr else io.StringIO()
    if not sys.stdout:
        raise InputError("standard output is closed. To discard it, send it to /dev/null.")
    sys.stdout = _guarded(sys.stdout, essential=True)
