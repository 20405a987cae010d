"""A scan in the terminal, and the sentences that all its views share."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from segcert.conformance.audit.document import Claim
from segcert.conformance.model.report import Finding
from segcert.conformance.scan.document import Disagreement, LibraryUse, Scan, Scanned, spelled
from segcert.conformance.views.audit import implied_text
from segcert.conformance.views.terminal import say

_STYLES = {"pass": "green", "fail": "bold red", "not-run": "dim"}
_MOST_UNREAD = 10


def verdict_word(entry: Scanned) -> str:
    return "found" if entry.obstacle == "listed" else entry.verdict.replace("-", " ")


def place(entry: Scanned) -> str:
    return f"{'cell' if entry.path.endswith('.ipynb') else 'line'} {entry.line}"


def conventions(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={spelled(value)}" for name, value in values.items())


def few(items: Sequence[str], most: int = 2) -> str:
    return ", ".join(items[:most]) + (f" and {len(items) - most} more" if len(items) > most else "")


def usage(entry: Scanned, most: int = 2) -> str:
    given = [f"{entry.num_classes} classes"] * bool(entry.num_classes)
    given += [f"ignore label {entry.ignore_index}"] * (entry.ignore_index is not None)
    used = f"used by {few(entry.used_by, most)}" if entry.used_by else ""
    return used + (f" with {' and '.join(given)}" if given else "")


def grave(entry: Scanned) -> list[Finding]:
    return [each for each in entry.findings if each.kind != "note"]


def outcome(entry: Scanned) -> str:
    """Its worst finding, or why it was not run."""
    if entry.obstacle == "listed":
        return usage(entry)
    more = len([each for each in grave(entry) if each.id not in entry.accepted]) - 1
    if entry.verdict == "fail" and more > 0:
        return f"{entry.reason} (and {more} more)"
    return entry.reason or (f"accepted: {', '.join(entry.accepted)}" if entry.accepted else "")


def show_candidate(entry: Scanned) -> None:
    parts = [
        f"{verdict_word(entry):7}",
        f"{entry.target} ({place(entry)})",
        few(entry.metrics, 4),
        f"[{conventions(entry.departures)}]" if entry.departures else "",
        f"copy of {entry.copy_of}" if entry.copy_of else outcome(entry),
    ]
    if sys.stderr.isatty():
        # The progress bar gives up its line, and is drawn again under this one.
        print("\r\x1b[K", end="", file=sys.stderr, flush=True)
    say("  ".join(filter(None, parts)), "" if entry.obstacle == "listed" else _STYLES[entry.verdict])
    sys.stdout.flush()


def disagreement(each: Disagreement) -> str:
    sides = "; ".join(f"{value} in {few(targets)}" for value, targets in each.targets.items())
    return f"{each.metric} is computed in different ways. {each.convention} is {sides}"


def library(use: LibraryUse) -> str:
    differing = f"has {conventions(use.departures)}" if use.departures else "has the standard conventions"
    defects = "".join(f" Known defect: {each}." for each in use.defects)
    calls = f"{', '.join(use.calls)} at {few(use.used_by)}"
    return f"{calls}. With its default options, version {use.version} {differing}.{defects}"


def inconsistent(scan: Scan) -> list[Claim]:
    return [each for each in (scan.audit.claims if scan.audit else ()) if each.verdict == "inconsistent"]


def contradiction(claim: Claim) -> str:
    printed = f"{claim.row}: {claim.metric} is printed as {claim.printed}"
    return f"{printed}, but the table implies {implied_text(claim)}" if claim.implied else printed


def tallies(scan: Scan) -> Iterator[str]:
    counts = scan.counts
    files = f"{counts['files']} Python file{'s' * (counts['files'] != 1)}"
    if any(each.obstacle == "listed" for each in scan.candidates) or not scan.candidates:
        yield f"{counts['found']} found in {files}"
    else:
        yield (
            f"{counts['found']} found in {files}: "
            f"{counts['passed']} passed, {counts['failed']} failed, {counts['not_run']} not run"
        )
    if scan.audit:
        told = ", ".join(f"{n} {verdict.replace('-', ' ')}" for verdict, n in scan.audit.counts.items() if n)
        yield f"Figures in tables: {told}"


def headline(scan: Scan) -> str:
    return f"{scan.verdict.upper().replace('-', ' ')}: {scan.run['path']}"


def show_summary(scan: Scan, out: Path | None) -> None:
    say()
    if any(each.departures for each in scan.candidates):
        say("In brackets: conventions that differ from the preset `standard`. They are no bugs.", "dim")
    for each in scan.disagreements:
        say(f"Conventions: {disagreement(each)}", "yellow")
    for use in scan.libraries:
        say(f"Library: {library(use)}")
    for unread in scan.unread[:_MOST_UNREAD]:
        say(f"Not read: {unread.file}:{unread.line}: {unread.reason}", "dim")
    if len(scan.unread) > _MOST_UNREAD:
        say(f"Not read: {len(scan.unread) - _MOST_UNREAD} more, which --json lists", "dim")
    for claim in inconsistent(scan):
        say(f"Table: {claim.file}:{claim.line}: {contradiction(claim)}", "red")
    for change in scan.changes or ():
        say(f"Baseline: {change.message}", "bold red" if change.fails else "")
    if scan.run["updated"]:
        say(f"Baseline written: {scan.run['baseline']}")
    for line in tallies(scan):
        say(line)
    if out:
        say(f"Report: {out / 'scan.html'}")
    elif scan.counts["failed"]:
        say("Add --out DIR for a page with the proof of each finding.")
    if scan.verdict != "not-run":
        say(headline(scan), "bold green" if scan.verdict == "pass" else "bold red")
