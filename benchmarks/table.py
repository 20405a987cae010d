"""The results as Markdown."""

import os
import platform
import re
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from pathlib import Path
from statistics import median

from benchmarks.measuring import Rival, Run, installed_version
from benchmarks.works import Work

START, END = "<!-- benchmark -->", "<!-- end of benchmark -->"
HEADER = (
    "| Work | segcert | Peak memory | Against | Its time | Its peak memory | Its time ÷ segcert's |\n"
    "| --- | ---: | ---: | --- | ---: | ---: | ---: |"
)


def rows(work: Work, images: int | None, ours: Sequence[Run], rivals: Sequence[Rival]) -> Iterator[str]:
    lead = [work.title + (f", {images:,} images" if images else ""), *_cost(ours)]
    if not rivals:
        yield _row([*lead, "", "", "", ""])
    for rival in rivals:
        ratio = median(theirs.seconds / own.seconds for own, theirs in zip(ours, rival.runs, strict=False))
        yield _row([*lead, rival.name, *_cost(rival.runs), f"{ratio:.3g}"])
        lead = [""] * len(lead)


def footer(works: Sequence[Work]) -> str:
    versions = {peer.package: installed_version(peer) for work in works for peer in work.peers}
    versions |= {package: version(package) for package in ("numpy", "numba")}
    found = ", ".join(f"{package} {number}" for package, number in sorted(versions.items()) if number)
    missing = ", ".join(package for package, number in sorted(versions.items()) if not number)
    return (
        f"{_processor()}, {os.cpu_count()} cores, {platform.system()}, Python {platform.python_version()}; "
        f"{found}." + (f" Not installed, and skipped: {missing}." if missing else "")
    )


def put_in(page: Path, table: str) -> None:
    before, _, rest = page.read_text(encoding="utf-8").partition(START)
    page.write_text(f"{before}{START}\n{table}\n{END}{rest.partition(END)[2]}", encoding="utf-8")


def _cost(runs: Sequence[Run]) -> list[str]:
    largest = max(runs, key=lambda each: each.bytes)
    memory = f"{largest.bytes / 1e6:,.0f} MB" + (f" ({largest.note})" if largest.note else "")
    return [f"{median(each.seconds for each in runs):.3g} s", memory]


def _row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _processor() -> str:
    listing = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.+)", listing.read_text()) if listing.exists() else None
    return model[1] if model else platform.machine()
