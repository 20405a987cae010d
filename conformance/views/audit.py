"""The terminal view and the HTML page of an audit."""

import math

from segcert.conformance.audit.document import Audit, Claim, ReadTable, Unread, Verdict, where
from segcert.conformance.views.terminal import say

CAVEAT = (
    "Consistent means that the figures fit one another, not that they are correct. "
    "A mismatch is often a slip in copying, and this does not say whose."
)
# The gravest first.
_COLOURS: dict[Verdict, str] = {
    "inconsistent": "red",
    "conditional": "yellow",
    "marginal": "yellow",
    "not-checkable": "dim",
    "consistent": "green",
}
_MOST_UNREAD = 20
_MOST_MILD = 20


def place_text(each: Claim | Unread | ReadTable) -> str:
    return where(each.file, each.line, each.page, each.part)


def unread_text(each: Unread, most: int = 3) -> str:
    others = [other.removeprefix(f"{each.file}, ") for other in each.others[:most]]
    unnamed = each.count - 1 - len(others)
    places = "; ".join([place_text(each), *others]) + f" and {unnamed} more" * bool(unnamed)
    return f"{places}: {each.reason}"


def _as_read(audit: Audit, claim: Claim) -> str:
    """The figure's inputs in a PDF, so that the reader can hold them against the page."""
    inputs = (audit.tables[table].rows[row][column] for table, row, column in claim.cells[1:])
    return " ".join(text or "-" for text in inputs) if claim.page else ""


def summary_text(audit: Audit) -> str:
    coverage, total = audit.coverage, len(audit.claims)
    tally = {"consistent when recomputed": coverage.recomputed, "only within a bound": coverage.bounded}
    tally |= {verdict: count for verdict, count in audit.counts.items() if verdict != "consistent"}
    counts = ", ".join(f"{count} {verdict}" for verdict, count in tally.items() if count)
    tables = f"{coverage.checked} of {coverage.tables} table{'s' * (coverage.tables != 1)}"
    return f"{total} claim{'s' * (total != 1)} from {tables}: {counts}"


def implied_text(claim: Claim) -> str:
    """The implied interval, rounded outwards, with a digit more than the printed figure."""
    if claim.implied is None:
        return "-"
    digits = min(len(claim.printed.replace(",", ".").partition(".")[2]) + 1, 5)
    low, high = (round(end * 10**digits, 6) for end in claim.implied)
    return f"{math.floor(low) / 10**digits:.{digits}f} to {math.ceil(high) / 10**digits:.{digits}f}"


def _remarks(audit: Audit) -> list[Claim]:
    """The claims that are not plainly consistent, the gravest first."""
    order = list(_COLOURS)
    remarks = (claim for claim in audit.claims if claim.verdict != "consistent")
    return sorted(remarks, key=lambda claim: order.index(claim.verdict))


def show_audit(audit: Audit) -> None:
    remarks, most = _remarks(audit), audit.counts["inconsistent"] + _MOST_MILD
    for claim in remarks[:most]:
        say(f"{claim.verdict}  {place_text(claim)}  {claim.row}", _COLOURS[claim.verdict])
        if claim.implied:
            say(f"  {claim.metric}: printed {claim.printed}, implied {implied_text(claim)} ({claim.rule})")
        if read := _as_read(audit, claim):
            say(f"  Inputs as read: {read}")
        say(f"  {claim.assumption}")
    if remarks[most:]:
        say(f"{len(remarks[most:])} more claims, none of them inconsistent, are listed by --out and --json")
    for each in audit.unread[:_MOST_UNREAD]:
        say(f"not checked  {unread_text(each)}", "dim")
    if len(audit.unread) > _MOST_UNREAD:
        say(f"not checked  {len(audit.unread) - _MOST_UNREAD} more, listed by --out and --json", "dim")
    say(f"{audit.verdict}: {summary_text(audit)}", "bold")
    say(CAVEAT)


def audit_page(audit: Audit) -> str:
    from segcert.conformance.views.html import render

    on_cell: dict[tuple[int, int, int], list[Claim]] = {}
    remarks = _remarks(audit)
    for claim in (*remarks, *(claim for claim in audit.claims if claim.verdict == "consistent")):
        for place in claim.cells[:1]:
            on_cell.setdefault(place, []).append(claim)
    inputs = {place for claim in remarks for place in claim.cells[1:]}
    return render(
        "audit.html",
        audit=audit,
        remarks=remarks,
        on_cell=on_cell,
        inputs=inputs,
        implied=implied_text,
        caveat=CAVEAT,
        place_text=place_text,
        unread_text=unread_text,
        as_read=lambda claim: _as_read(audit, claim),
    )
