"""The terminal view and the HTML page of an audit."""

import math

from segcert.conformance.audit.document import Audit, Claim, Verdict
from segcert.conformance.views.html import render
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
    for claim in _remarks(audit):
        say(f"{claim.verdict}  {claim.file}:{claim.line}  {claim.row}", _COLOURS[claim.verdict])
        if claim.implied:
            say(f"  {claim.metric}: printed {claim.printed}, implied {implied_text(claim)} ({claim.rule})")
        say(f"  {claim.assumption}")
    for each in audit.unread[:_MOST_UNREAD]:
        say(f"not read  {each.file}:{each.line}  {each.reason}", "dim")
    if len(audit.unread) > _MOST_UNREAD:
        say(f"not read  {len(audit.unread) - _MOST_UNREAD} more, listed by --json", "dim")
    tally = ", ".join(f"{count} {verdict}" for verdict, count in audit.counts.items() if count)
    total = len(audit.claims)
    say(f"{audit.verdict}: {total} claim{'s' * (total != 1)}: {tally}", "bold")
    say(CAVEAT)


def audit_page(audit: Audit) -> str:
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
    )
