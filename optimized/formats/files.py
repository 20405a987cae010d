"""An input file, which a worker in another folder can open and an error message can name."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from segcert.reference.errors import InputError


class File(os.PathLike[str]):
    """Opens by its absolute path, and prints as the user wrote it."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._shown = os.fspath(path)
        self._absolute = self._shown if os.path.isabs(path) else os.path.join(os.getcwd(), path)

    def __fspath__(self) -> str:
        return self._absolute

    def __str__(self) -> str:
        return self._shown

    def read(self, size: int = -1) -> bytes:
        try:
            with open(self, "rb") as stream:
                return stream.read(size)
        except OSError as error:
            raise unreadable(self, error) from None
        except ValueError:
            raise InputError(f"{self._shown!a} holds a character that no path can. Correct it.") from None


def unreadable(name: object, error: OSError) -> InputError:
    """
    >>> print(unreadable("runs", IsADirectoryError()))
    runs is a folder, but a file is needed here. Name the file inside it.
    """
    causes = {
        IsADirectoryError: "is a folder, but a file is needed here. Name the file inside it.",
        FileNotFoundError: "does not exist. Check its spelling, and the folder that you are in.",
        NotADirectoryError: "does not exist: a part of its path is a file, where a folder is needed.",
        PermissionError: "cannot be read, for lack of permission. Ask its owner, or use a copy.",
    }
    if isinstance(error, FileNotFoundError) and error.filename and os.path.islink(error.filename):
        return InputError(f"{name} is a link to a file that does not exist. Restore that file.")
    return InputError(
        f"{name} {causes.get(type(error), f'cannot be read: {error.strerror}. Check the disk.')}"
    )


def damaged(name: object, cause: str) -> InputError:
    return InputError(f"{name} is cut off or damaged: {cause}. Write or copy it again.")


@contextmanager
def decoding(name: object, form: str) -> Iterator[None]:
    """Turn the failure of a library that decodes a file into a refusal of that file."""
    try:
        yield
    except InputError:
        raise
    except MemoryError:
        raise InputError(
            f"{name} does not fit in the memory that is left. Try --workers 1, or cut it into tiles."
        ) from None
    except Exception as error:  # Decoders raise all kinds of errors on damaged data.
        raise damaged(name, f"it cannot be read as {form} ({error})") from None
