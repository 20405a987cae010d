"""Time segcert and its peers in turn, check that their values agree, and print a Markdown table."""

import argparse
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks import table
from benchmarks.measuring import ROOT, BenchmarkError, measure, run
from benchmarks.works import WORKS, Work

MAKER = ROOT.parent / "shared" / "workloads" / "make.py"


def main(arguments: list[str] | None = None) -> int:
    """Exit 1 if any contender fails or disagrees. Times never decide it."""
    options = _parse(arguments)
    works = [WORKS[name] for name in options.works or WORKS]
    lines, failures = [table.HEADER], 0
    print(table.HEADER)
    for work in works:
        try:
            images = options.images or work.images
            folder = _workload(work, options.workloads.resolve(), images)
            rows = list(table.rows(work, images, *measure(work, folder, options.repeats or work.rounds)))
        except BenchmarkError as error:
            print(f"error: {work.title}: {error}", file=sys.stderr)
            failures += 1
        else:
            print(*rows, sep="\n", flush=True)
            lines += rows
    print(footer := f"\n{table.footer(works)}")
    if options.write and not failures:
        table.put_in(options.write, "\n".join([*lines, footer]))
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
    parser.add_argument("--repeats", type=int, help="rounds of each work (default: 3 for most)")
    parser.add_argument("--images", type=int, help="use this many images, repeating them if need be")
    parser.add_argument("--write", type=Path, metavar="PAGE", help="replace the table in this Markdown file")
    options = parser.parse_args(arguments)
    for name in set(options.works) - WORKS.keys():
        parser.error(f"there is no work {name!r}; choose from {', '.join(WORKS)}")
    if any(each is not None and each < 1 for each in (options.repeats, options.images)):
        parser.error("--repeats and --images start at 1")
    if options.write and table.START not in options.write.read_text(encoding="utf-8"):
        parser.error(f"{options.write} has no line {table.START}")
    return options


def _workload(work: Work, workloads: Path, images: int | None) -> Path:
    if work.family is None:
        return workloads
    whole = _made(workloads / work.family, lambda target: [str(MAKER), str(work.family), target])
    if images is None:
        return whole
    resizing = ["-m", "benchmarks.resizing", str(whole)]
    return _made(workloads / f"{work.family}-{images}", lambda target: [*resizing, target, str(images)])


def _made(folder: Path, arguments: Callable[[str], list[str]]) -> Path:
    if not folder.exists():
        print(f"Making the workload {folder}", file=sys.stderr)
        folder.parent.mkdir(parents=True, exist_ok=True)
        # Moved into place once complete, so that an interrupted run leaves no half workload.
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            run([sys.executable, *arguments(f"{scratch}/made")])
            Path(scratch, "made").rename(folder)
    return folder


if __name__ == "__main__":
    sys.exit(main())
