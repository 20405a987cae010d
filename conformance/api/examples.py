"""`examples`: the files on which the walkthroughs run."""

import shutil
from pathlib import Path

from segcert.conformance.model.documents import StrPath
from segcert.reference.errors import InputError

# Beside `conformance`, in a clone as in the wheel.
_SHIPPED = Path(__file__).resolve().parents[2] / "examples"


def examples(folder: StrPath = "segcert-examples") -> list[Path]:
    """Copy the example projects into `folder`, which must be new or empty, and give the path of each."""
    place = Path(folder)
    try:
        if place.exists() and (place.is_file() or any(place.iterdir())):
            raise InputError(f"{place} already exists, and nothing in it was changed. Name a new folder.")
        leftovers = shutil.ignore_patterns("__pycache__", ".*_cache", "segcert-report")
        shutil.copytree(_SHIPPED, place, ignore=leftovers, copy_function=shutil.copyfile, dirs_exist_ok=True)
    except OSError as error:
        raise InputError(f"{place} cannot be written: {error.strerror or error}.") from None
    return sorted(each for each in place.iterdir() if each.is_dir())
