"""The views of a comparison: terminal, HTML, JUnit XML and Markdown."""

import math
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from segcert.conformance.families import FAMILIES
from segcert.conformance.gate.compare import Change, Comparison
from segcert.conformance.model.documents import StrPath, to_json, write_files
from segcert.conformance.views import markdown
from segcert.conformance.views.junit import Entry, junit
from segcert.conformance.views.terminal import figure, say, table

_LISTED_CLASSES = 25
_CARDS = 5
_HEADER = ("metric", "class", "base", "new", "difference", "95% interval", "gate")


@dataclass(frozen=True)
class _Table:
    title: str
    header: tuple[str, ...]
    rows: list[list[str]]
    failed: Collection[int] = ()

    @classmethod
    def of(cls, title: str, changes: list[Change]) -> "_Table":
        failed = {at for at, each in enumerate(changes) if each.regressed}
        return cls(title, _HEADER, [_row(each) for each in changes], failed)

    @property
    def left(self) -> int:
        """How many columns hold names."""
        return self.header.index("base")


def _gate(change: Change) -> str:
    if change.max_drop is None:
        return ""
    if change.base is None or change.new is None:
        return "FAIL: undefined"
    if change.base == change.new == math.inf:
        return "FAIL: infinite in both runs" if change.regressed else "judged by its cases"
    if not change.max_drop:
        return "FAIL: worse" if change.regressed else "ok: no worse"
    return (
        f"FAIL: worse by over {change.max_drop:.4g}"
        if change.regressed
        else f"ok: may lose {change.max_drop:g}"
    )


def _value(value: float | None) -> str:
    """Some guards count cases."""
    return str(value) if isinstance(value, int) else figure(value)


def _name(change: Change) -> str:
    return change.metric if change.class_ is None else f"{change.metric}:{change.class_}"


def _sentence(change: Change) -> str:
    return f"{_value(change.base)} became {_value(change.new)}. {_gate(change)}"


def _row(change: Change) -> list[str]:
    difference = (
        "-"
        if change.difference is None
        else f"{change.difference:+{'d' if isinstance(change.difference, int) else '.4f'}}"
    )
    interval = "{:+.4f} to {:+.4f}".format(*change.interval) if change.interval else "-"
    values = _value(change.base), _value(change.new), difference, interval
    return [change.metric, change.class_ or "", *values, _gate(change)]


def _tables(comparison: Comparison) -> Iterator[_Table]:
    yield _Table.of("Overall", [each for each in comparison.changes if each.class_ is None])
    first = next(iter(FAMILIES[comparison.family].per_class))
    by_class = [each for each in comparison.changes if each.class_ is not None]
    failed = [each for each in by_class if each.regressed]
    others = [
        each
        for each in by_class
        if not each.regressed and (each.metric == first or each.max_drop is not None)
    ]
    others.sort(key=lambda each: -abs(each.difference or 0))
    title = "By class" + (f", the {_LISTED_CLASSES} that moved most" if len(others) > _LISTED_CLASSES else "")
    yield _Table.of(title, failed + others[:_LISTED_CLASSES])
    if comparison.worst_images:
        rows = [[each.name, figure(each.base), figure(each.new)] for each in comparison.worst_images]
        yield _Table(
            f"The images that lost most in {comparison.image_metric}", ("image", "base", "new"), rows
        )


def _headline(comparison: Comparison) -> str:
    gated = [each for each in comparison.changes if each.max_drop is not None]
    regressed = sum(each.regressed for each in gated)
    return f"{comparison.verdict.upper()}: {regressed} of {len(gated)} gated values regressed"


def show(comparison: Comparison) -> None:
    for each in _tables(comparison):
        say(each.title, "bold")
        table(each.header, each.rows, left=each.left)
        say()
    for note in comparison.notes:
        say(note)
    say(_headline(comparison), "bold green" if comparison.verdict == "pass" else "bold red")


def _page(comparison: Comparison) -> str:
    from segcert.conformance.views.html import render

    regressions = [(_name(each), _sentence(each)) for each in comparison.changes if each.regressed]
    return render(
        "comparison.html",
        comparison=comparison,
        headline=_headline(comparison),
        regressions=regressions[:_CARDS],
        unshown=len(regressions[_CARDS:]),
        tables=list(_tables(comparison)),
    )


def write_comparison(comparison: Comparison, folder: Path, inputs: Iterable[StrPath]) -> None:
    entries = [
        Entry(_name(each), "failure" if each.regressed else "passed", _sentence(each))
        for each in comparison.changes
        if each.max_drop is not None
    ]
    parts = [f"## segcert compare {_headline(comparison)}", *map(markdown.escaped, comparison.notes)]
    parts += [f"### {each.title}\n\n{markdown.table(each.header, each.rows)}" for each in _tables(comparison)]
    files = {
        "comparison.json": to_json(comparison),
        "comparison.html": _page(comparison),
        "junit.xml": junit(f"segcert compare {comparison.family}", entries),
        "summary.md": "\n\n".join(parts) + "\n",
    }
    write_files({folder / name: text for name, text in files.items()}, inputs)
