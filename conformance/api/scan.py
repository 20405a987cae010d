"""`scan`: is the metric code of a repository right?"""

import os
import time
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from segcert.conformance.candidates.runners import Interpreter
from segcert.conformance.gate.baseline import baseline_text
from segcert.conformance.model.documents import StrPath, read_document, write_files
from segcert.conformance.model.verdicts import withdraw_verdict
from segcert.conformance.scan.baseline import FORMAT, ScanBaseline
from segcert.conformance.scan.command import Order, scan_repository
from segcert.conformance.scan.document import Scan, Scanned
from segcert.conformance.views.scan_files import write_scan
from segcert.conformance.views.terminal import progress
from segcert.reference.errors import InputError


def scan(
    path: StrPath,
    *,
    python: StrPath | None = None,
    list: bool = False,
    only: str | Sequence[str] = (),
    budget: float = 300,
    baseline: StrPath | None = None,
    update_baseline: bool = False,
    out: StrPath | None = None,
    on_result: Callable[[Scanned], None] = lambda candidate: None,
) -> Scan:
    """Find the metric code in a folder, judge it, and audit the result tables in its pages.

    The keywords are the command's flags. `on_result` is given each candidate as it finishes. The verdict is
    "not-run" if nothing was checked, and `reason` then says why.
    """
    withdraw_verdict("scan", out, [baseline])
    started, clock = datetime.now(UTC), time.monotonic()
    _check(Path(path), list, budget, baseline, update_baseline, out)
    root, patterns = Path(path).resolve(), [only] if isinstance(only, str) else [*only]
    if root.is_file():
        root, patterns = root.parent, [f"{root.name}:{each}" for each in patterns or ["*"]]
    order = Order(
        root=root,
        only=patterns,
        python=Interpreter(python).python,
        deadline=clock + budget,
        listing=list,
        earlier=read_document(baseline, ScanBaseline, FORMAT)
        if baseline and Path(baseline).exists()
        else None,
        update=update_baseline,
        progress=progress,
        announce=on_result,
    )
    document, accepting = scan_repository(order)
    written = bool(baseline and update_baseline and document.verdict == "pass")
    if baseline and written:
        write_files({Path(baseline): baseline_text(accepting)})
    top = next((each for each in (root, *root.parents) if (each / ".git").exists()), root)
    places = {"path": path, "python": python, "baseline": baseline}
    run = {name: each and os.fspath(each) for name, each in places.items()} | {
        "folder": root.relative_to(top).as_posix(),
        "updated": written,
        "started": started.isoformat(timespec="seconds"),
        "seconds": round(time.monotonic() - clock, 1),
    }
    document = msgspec.structs.replace(document, run=run)
    if out is not None:
        write_scan(document, Path(out), [baseline] if baseline else [])
    return document


def _check(
    path: Path, listing: bool, budget: float, baseline: StrPath | None, update: bool, out: StrPath | None
) -> None:
    if not os.path.exists(path):
        raise InputError(
            f"{path} does not exist. Give the folder of a repository; clone it first if need be."
        )
    if not budget > 0:
        raise InputError(f"--budget takes a number of seconds above 0, not {budget}.")
    if update and not baseline:
        raise InputError("--update-baseline needs --baseline FILE.")
    if baseline and listing:
        raise InputError("--list runs no code, so it cannot be used with --baseline.")
    if baseline and not update and not Path(baseline).exists():
        raise InputError(f"{baseline} does not exist. Write it with --update-baseline.")
    if out is not None and Path(out).is_file():
        raise InputError(f"{out} is a file. --out takes a folder.")
