"""`history`: what the per-epoch scores of a training run say about overfitting."""

from collections.abc import Sequence
from pathlib import Path

from segcert.conformance.gate.history import History, history_of
from segcert.conformance.model.documents import StrPath, listed_paths
from segcert.conformance.views.history import write_history
from segcert.reference.errors import InputError


def history(
    *files: StrPath | Sequence[StrPath], metric: str | None = None, out: StrPath | None = None
) -> History:
    """Read a training log, a folder that holds one, or score files. `metric` is a key or a column's name."""
    paths = [*map(Path, listed_paths(files))]
    if not paths:
        raise InputError("history needs a training log, or score files.")
    found = history_of(paths, metric)
    if out is not None:
        write_history(found, Path(out), paths)
    return found
