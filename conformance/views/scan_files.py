"""The files of a scan: JSON, a page, a Markdown summary, SARIF and the reproducers."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import quote

import segcert
from segcert.conformance.model.documents import StrPath, to_json, write_files
from segcert.conformance.model.report import Finding
from segcert.conformance.model.text import printable
from segcert.conformance.scan.document import Scan, Scanned
from segcert.conformance.views import markdown
from segcert.conformance.views import scan as views
from segcert.conformance.views.audit import audit_page
from segcert.conformance.views.certification_files import pictures, remove_old_reproducers
from segcert.conformance.views.html import render


def script_path(scan: Scan, entry: Scanned, finding: Finding) -> Path:
    """Numbered, because a file's name may be unfit for a folder's, and two may differ only in case."""
    number = [each.target for each in scan.candidates].index(entry.copy_of or entry.target) + 1
    name = re.sub(r"[^\w.]", "_", entry.target.rpartition(":")[2], flags=re.ASCII)
    return Path("reproduce", f"{number}-{name}", f"{finding.id}.py")


def write_scan(scan: Scan, folder: Path, inputs: Iterable[StrPath]) -> None:
    files = {
        Path("scan.json"): to_json(scan),
        Path("scan.html"): render(
            "scan.html", scan=scan, views=views, pictures=pictures, script_path=script_path
        ),
        Path("summary.md"): _summary(scan),
        Path("scan.sarif"): json.dumps(_sarif(scan), indent=2) + "\n",
    }
    if scan.audit:
        files[Path("tables.html")] = audit_page(scan.audit)
    for entry in scan.candidates:
        files |= {script_path(scan, entry, each): each.script for each in views.grave(entry) if each.script}
    write_files({folder / name: text for name, text in files.items()}, inputs)
    remove_old_reproducers(folder, "[0-9]*-*/*.py", files)


def _summary(scan: Scan) -> str:
    rows = [
        (
            views.verdict_word(each),
            each.target,
            views.few(each.metrics, 4),
            views.conventions(each.departures),
            views.outcome(each),
        )
        for each in scan.candidates
    ]
    remarks = [
        *(
            f"{'Fails the baseline' if each.fails else 'Baseline'}: {each.message}"
            for each in scan.changes or ()
        ),
        *(f"{each.file}:{each.line}: {views.contradiction(each)}" for each in views.inconsistent(scan)),
        *map(views.disagreement, scan.disagreements),
        *map(views.library, scan.libraries),
        *(f"Not read: {each.file}:{each.line}: {each.reason}" for each in scan.unread),
    ]
    parts = [
        f"## segcert scan {markdown.escaped(views.headline(scan))}",
        markdown.escaped(". ".join(filter(None, [*views.tallies(scan), scan.reason]))) + ".",
        markdown.table(("Verdict", "Code", "Metrics", "Differs from standard", "Why"), rows) if rows else "",
        "\n".join(f"- {markdown.escaped(each)}" for each in remarks),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _results(scan: Scan) -> Iterator[tuple[str, str, str, str, str, int]]:
    """The rule and its title, the level, the message, the file and the line."""
    for entry in scan.candidates:
        name = entry.target.rpartition(":")[2]
        where = entry.path, 1 if entry.path.endswith(".ipynb") else entry.line
        if entry.verdict == "not-run":
            yield "not-run", "Metric code that was not checked", "note", f"{name}: {entry.reason}.", *where
            continue
        for each in views.grave(entry):
            level = "note" if each.id in entry.accepted else "error"
            yield each.id, each.title, level, f"{name}: {each.title}. {each.proof}. {each.cause}", *where
        for change in scan.changes or ():
            if change.fails and change.subject == entry.target and change.kind != "finding":
                yield (
                    "baseline",
                    "Metric code that differs from the baseline",
                    "error",
                    change.message,
                    *where,
                )
    for claim in views.inconsistent(scan):
        level = "error" if scan.verdict == "fail" else "note"
        yield (
            "table",
            "Figures that contradict each other",
            level,
            views.contradiction(claim),
            claim.file,
            claim.line,
        )


def _sarif(scan: Scan) -> dict[str, Any]:
    rules, results = {}, []
    for rule, title, level, message, file, line in _results(scan):
        rules[rule] = {"id": rule, "shortDescription": {"text": title}}
        uri = quote(str(PurePosixPath(scan.run["folder"], file)), errors="surrogateescape")
        location = {"artifactLocation": {"uri": uri, "uriBaseId": "%SRCROOT%"}, "region": {"startLine": line}}
        # In SARIF, brackets make a link.
        text = re.sub(r"\](?=\()", r"\\]", printable(message))
        results.append(
            {
                "ruleId": rule,
                "level": level,
                "message": {"text": text},
                "locations": [{"physicalLocation": location}],
            }
        )
    driver = {"name": "segcert", "version": segcert.__version__, "rules": list(rules.values())}
    return {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "results": results}],
    }
