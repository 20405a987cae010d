"""Run one contender in this process, and print its report as the last line of output."""

import json
import resource
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

Item = TypeVar("Item")
Metrics: TypeAlias = dict[str, float]
Report: TypeAlias = dict[str, Any]
"""`metrics`, and for work in memory its own `seconds` and `bytes`, and perhaps a `note`."""

PEAK_UNIT = 1 if sys.platform == "darwin" else 1024
"""The bytes in one unit of `ru_maxrss`."""


def timed(work: Callable[[Sequence[Item]], Metrics], items: Sequence[Item], sample: Sequence[Item]) -> Report:
    """Time work on inputs that are loaded already. A run on `sample` first pays for imports and kernels."""
    work(sample)
    # Linux can forget the peak so far. Elsewhere, only what goes beyond it is seen.
    with suppress(OSError):
        Path("/proc/self/clear_refs").write_text("5")
    peak, start = _peak(), time.perf_counter()
    metrics = work(items)
    return {"seconds": time.perf_counter() - start, "bytes": _peak() - peak, "metrics": metrics}


def file_pairs(folder: Path) -> list[tuple[Path, Path]]:
    return list(zip(sorted((folder / "gt").iterdir()), sorted((folder / "pred").iterdir()), strict=True))


def _peak() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * PEAK_UNIT


if __name__ == "__main__":
    module, function = sys.argv[1].split(":")
    report = getattr(import_module(f"benchmarks.{module}"), function)(Path(sys.argv[2]))
    print(f"\n{json.dumps(report)}")
