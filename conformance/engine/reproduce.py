"""Finish the script that shows a finding again without segcert."""

from collections.abc import Sequence

from segcert.conformance.model.report import Holds, Shown

_AGREE = """
def agree(a, b):
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(agree, a, b))
    if isinstance(a, str) or isinstance(b, str):  # text stands for an error
        return isinstance(a, str) and isinstance(b, str)
    if isinstance(a, (int, float)) and isinstance(b, (int, float)):
        return a == b or abs(a - b) / max(1, abs(a)) <= {atol!r}
    return a is None and b is None

"""
_ENDINGS: dict[Holds, str] = {
    "expected": _AGREE
    + """
inf = float("inf")
expected = {expected!r}
print("expected:", *expected)
print("observed:", *observed)
raise SystemExit(0 if agree(expected, observed) else 1)
""",
    "itself": _AGREE
    + """
print("these should be equal:", observed[0], "and", observed[-1])
raise SystemExit(0 if agree(observed[0], observed[-1]) else 1)
""",
    "unchanged": """
print("inputs changed:", any(changed))
raise SystemExit(1 if any(changed) else 0)
""",
}


def reproducer(title: str, body: str, expected: Sequence[Shown], holds: Holds, atol: float) -> str:
    """`body` makes the calls, and leaves `observed` and `changed` with one entry for each."""
    ending = _ENDINGS[holds].format(expected=list(expected), atol=atol)
    return f"# {title}\n# Exits 1 while the finding stands.\n\n{body.strip()}\n\n{ending}"
