"""Time segcert and its peers in turn, check that their values agree, and print a Markdown table."""

import argparse
import sys
import tempfile
from contextlib import nullcontext
from pathlib import Path

from benchmarks import table
from benchmarks.measuring import ROOT, BenchmarkError, measure, resized, run
from benchmarks.works import WORKS, Work

MAKER = ROOT.parent / "shared" / "workloads" / "make.py"


def main(arguments: list[str] | None = None) -> int:
    """Exit 1 if any contender fails or disagrees. Times never decide it."""
    options = _parse(arguments)
    works = [WORKS[name] for name in options.works or WORKS]
    failures = 0
    print(table.HEADER)
    for work in works:
        try:
            folder = _workload(work, options.workloads.resolve())
            resizing = work.family and options.images
            with resized(folder, str(options.images)) if resizing else nullcontext(folder) as chosen:
                print(*table.rows(work, *measure(work, chosen, options.repeats)), sep="\n", flush=True)
        except BenchmarkError as error:
            print(f"error: {work.title}: {error}", file=sys.stderr)
            failures += 1
    print(f"\n{table.footer(works, options.repeats, options.images)}")
    return 1 if failures else 0


def _parse(arguments: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("works", nargs="*", metavar="WORK", help=f"any of {', '.join(WORKS)} (default: all)")
    parser.add_argument(
        "--workloads",
        type=Path,
        default=ROOT / ".benchmark_cache",
        help="a folder with one workload for each family; missing ones are made (default: .benchmark_cache)",
    )
    parser.add_argument("--repeats", type=int, default=3, help="rounds of each work (default: 3)")
    parser.add_argument("--images", type=int, help="use this many images, repeating them if need be")
    options = parser.parse_args(arguments)
    for name in set(options.works) - WORKS.keys():
        parser.error(f"there is no work {name!r}; choose from {', '.join(WORKS)}")
    if options.repeats < 1 or (options.images is not None and options.images < 1):
        parser.error("--repeats and --images start at 1")
    return options


def _workload(work: Work, workloads: Path) -> Path:
    folder = workloads / (work.family or "")
    if work.family and not folder.exists():
        print(f"Making the {work.family} workload in {folder}", file=sys.stderr)
        workloads.mkdir(parents=True, exist_ok=True)
        # Moved into place once complete, so that an interrupted run leaves no half workload.
        with tempfile.TemporaryDirectory(dir=workloads) as scratch:
            run([sys.executable, str(MAKER), work.family, f"{scratch}/made"])
            Path(scratch, "made").rename(folder)
    return folder


if __name__ == "__main__":
    sys.exit(main())
