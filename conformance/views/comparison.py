"""The views of a comparison: terminal, JUnit XML and Markdown."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from segcert.conformance.families import FAMILIES
from segcert.conformance.gate.compare import Change, Comparison
from segcert.conformance.model.documents import StrPath, to_json, write_files
from segcert.conformance.views import markdown
from segcert.conformance.views.junit import Entry, junit
from segcert.conformance.views.terminal import figure, say, table

_LISTED_CLASSES = 25
_HEADER = ("metric", "class", "base", "new", "difference", "95% interval", "gate")


def _gate(change: Change) -> str:
    if change.max_drop is None:
        return ""
    if change.base is None or change.new is None:
        return "FAIL: undefined"
    return f"FAIL: worse by over {change.max_drop:g}" if change.regressed else f"within {change.max_drop:g}"


def _row(change: Change) -> list[str]:
    difference = "-" if change.difference is None else f"{change.difference:+.4f}"
    interval = "{:+.4f} to {:+.4f}".format(*change.interval) if change.interval else "-"
    values = figure(change.base), figure(change.new), difference, interval
    return [change.metric, change.class_ or "", *values, _gate(change)]


def _tables(comparison: Comparison) -> Iterator[tuple[str, tuple[str, ...], list[list[str]]]]:
    yield "Overall", _HEADER, [_row(each) for each in comparison.changes if each.class_ is None]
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
    yield title, _HEADER, [_row(each) for each in failed + others[:_LISTED_CLASSES]]
    if comparison.worst_images:
        rows = [[each.name, figure(each.base), figure(each.new)] for each in comparison.worst_images]
        yield f"The images that lost most in {comparison.image_metric}", ("image", "base", "new"), rows


def _headline(comparison: Comparison) -> str:
    gated = [each for each in comparison.changes if each.max_drop is not None]
    regressed = sum(each.regressed for each in gated)
    return f"{comparison.verdict.upper()}: {regressed} of {len(gated)} gated values regressed"


def show(comparison: Comparison) -> None:
    for title, header, rows in _tables(comparison):
        say(title, "bold")
        table(header, rows, left=header.index("base"))
        say()
    for note in comparison.notes:
        say(note)
    say(_headline(comparison), "bold green" if comparison.verdict == "pass" else "bold red")


def write_comparison(comparison: Comparison, folder: Path, inputs: Iterable[StrPath]) -> None:
    entries = [
        Entry(
            each.metric if each.class_ is None else f"{each.metric}:{each.class_}",
            "failure" if each.regressed else "passed",
            f"{figure(each.base)} became {figure(each.new)}. {_gate(each)}",
        )
        for each in comparison.changes
        if each.max_drop is not None
    ]
    parts = [f"## segcert compare {_headline(comparison)}", *map(markdown.escaped, comparison.notes)]
    parts += [f"### {title}\n\n{markdown.table(header, rows)}" for title, header, rows in _tables(comparison)]
    files = {
        "comparison.json": to_json(comparison),
        "junit.xml": junit(f"segcert compare {comparison.family}", entries),
        "summary.md": "\n\n".join(parts) + "\n",
    }
    write_files({folder / name: text for name, text in files.items()}, inputs)
