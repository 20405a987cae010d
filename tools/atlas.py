"""Certify every built-in adapter, confirm each defect by its reproducer, and write docs/atlas.md.

python tools/atlas.py [--python EXE] [--reports DIR] [ADAPTER]...
"""

import argparse
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import segcert
from segcert.conformance.candidates.adapters import ADAPTERS
from segcert.conformance.engine.counterexamples import contrast, named
from segcert.conformance.families import FAMILIES, family_of
from segcert.conformance.model.documents import read_document, to_json, write_files
from segcert.conformance.model.readings import distance
from segcert.conformance.model.report import FORMAT, Finding, Report
from segcert.conformance.scan.libraries import ATLAS

ROOT = Path(__file__).resolve().parents[1]

INTRODUCTION = """\
# The atlas

Which conventions the public metric libraries follow, and what `segcert certify` finds in them.
`nox -s atlas` generates this page from the versions in `tools/atlas-requirements.txt`.

- Each library is called through a built-in [adapter](candidates.md#writing-an-adapter), on the CPU, with its
  defaults unless the table says otherwise. Other options or versions may behave otherwise.
- A convention is a choice on which correct implementations differ. It is no fault. `segcert protocols`
  explains each value. One in **bold** differs from `standard`, and so gives other figures; – marks one that
  cannot be observed through these calls.
- A *defect* is a broken law, an error on a valid input, or a known fault. Each one here was confirmed by
  running its reproducer, which does not use segcert. *Unexplained* values fit no convention that segcert
  knows. A *note* is only worth knowing. Authors may intend a behaviour that is listed here.
- A defect's *effect* is how far it moves the figure on the realistic case where it moves it most. Those cases
  are synthetic and use the default settings, so your data may show more or less.
- Invalid input, such as repeated annotation ids, gives at most a note, and none if the library warns. What an
  adapter cannot pass on is not held against the library.
- A library without findings passed the checks that ran. That is evidence, not proof.

To see one library's report, with the pictures and reproducers:

```sh
segcert certify torchmetrics-hausdorff --python ENV/bin/python
```
"""


def is_confirmed(finding: Finding, python: str, script: Path) -> bool:
    """A reproducer exits 1 while its finding stands, but so does one that breaks, with a traceback."""
    write_files({script: finding.script})
    done = subprocess.run([python, script], capture_output=True, text=True, timeout=900)
    return done.returncode == 1 and "Traceback" not in done.stderr


def examine(name: str, python: str, folder: Path) -> None:
    """Store the adapter's report, unless a reproducer fails to show its defect."""
    report = segcert.certify(name, python=python)
    for finding in (each for each in report.findings if each.kind == "defect"):
        script = folder / name / f"{finding.id}.py"
        if not is_confirmed(finding, python, script):
            sys.exit(f"{script} does not reproduce its defect.")
    write_files({folder / f"{name}.json": to_json(report)})
    print(f"{name}: {counted(report)}", flush=True)


def counted(report: Report) -> str:
    kinds = [each.kind for each in report.findings]
    counts = {kind: kinds.count(kind) for kind in dict.fromkeys(kinds)}
    return (
        ", ".join(f"{n} {kind}{'s' * (n > 1 and kind != 'unexplained')}" for kind, n in counts.items())
        or "none"
    )


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)


def overview(reports: Mapping[str, Report]) -> str:
    def row(name: str, report: Report) -> list[str]:
        adapter = ADAPTERS[name]
        library = f"{adapter.distribution} {report.versions[adapter.distribution]}"
        checks = f"{report.checks.run} of {report.checks.total}"
        return [f"`{name}`", library, adapter.calls, checks, counted(report)]

    header = ["Adapter", "Library", "Calls", "Checks run", "Findings"]
    return table(header, (row(name, report) for name, report in reports.items()))


def convention_cell(report: Report, convention: str) -> str:
    found = next(each for each in report.identification if each.convention == convention)
    if found.status != "identified":
        return "unexplained" if found.status == "unexplained" else "–"
    values = found.value if isinstance(found.value, list | tuple) else [found.value]
    cell = ", ".join(f"{each:.3g}" if isinstance(each, float) else str(each) for each in values)
    standard = family_of(key.removesuffix("[]") for key in report.metrics).protocol()
    return cell if standard.updated({convention: found.value}) == standard else f"**{cell}**"


def conventions(reports: Mapping[str, Report]) -> str:
    """Conventions that no library shows are left out."""
    names = [each.convention for each in next(iter(reports.values())).identification]
    rows = [[f"`{name}`", *(convention_cell(report, name) for report in reports.values())] for name in names]
    return table(["Convention", *reports], (row for row in rows if set(row[1:]) != {"–"}))


def effect(finding: Finding) -> str:
    if not (found := finding.effect):
        return ""
    if distance(found) < 1e-5:
        return " Effect: none on the realistic cases."
    observed, expected = contrast(found.observed, found.expected)
    return f" Effect: {named(found.metric)} is {observed} for {expected}, on {found.case}."


def findings(name: str, reports: Mapping[str, Report]) -> Iterator[str]:
    model = ADAPTERS[name].mirrors
    inherited = {each.id for each in reports[model].findings} if model else set()
    for each in reports[name].findings:
        parity = f" So it is in {model}, whose figures this library sets out to match." * (
            each.id in inherited
        )
        proof = "" if each.kind == "note" else f"\n\n  ```text\n  {each.proof}\n  ```\n"
        yield f"- **{each.kind.capitalize()}** `{each.id}`: {each.title}.{parity}{effect(each)}{proof}"
    for each in reports[name].results:
        if each.outcome == "not_run" and "--thorough" not in each.detail:
            yield f"- Not run, `{each.id}`: {each.detail}."


def page(reports: Mapping[str, Report]) -> str:
    sections = [INTRODUCTION.rstrip(), "## Libraries", overview(reports)]
    for family in FAMILIES.values():
        own = {name: each for name, each in reports.items() if family_of(ADAPTERS[name].metrics) is family}
        if not own:
            continue
        sections += [f"## {family.name.capitalize()}", conventions(own)]
        for name in own:
            if listed := "\n".join(findings(name, reports)).rstrip():
                sections += [f"### {name}", listed]
    return "\n\n".join(sections) + "\n"


def for_scans(reports: Mapping[str, Report]) -> str:
    """What `segcert scan` says of a call of each library."""

    def entry(name: str, report: Report) -> dict[str, object]:
        cells = {each.convention: convention_cell(report, each.convention) for each in report.identification}
        return {
            "version": report.versions[ADAPTERS[name].distribution],
            "departures": {convention: cell.strip("*") for convention, cell in cells.items() if "*" in cell},
            "defects": [each.title for each in report.findings if each.kind == "defect"],
        }

    return to_json({name: entry(name, report) for name, report in reports.items()})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", default=sys.executable, help="an interpreter that has the libraries")
    parser.add_argument(
        "--reports", type=Path, default=ROOT / "segcert-report" / "atlas", help="where reports are kept"
    )
    parser.add_argument("adapters", nargs="*", help="certify only these, and keep the others' last reports")
    options = parser.parse_args()
    try:
        for name in options.adapters or ADAPTERS:
            examine(name, options.python, options.reports)
        reports = {name: read_document(options.reports / f"{name}.json", Report, FORMAT) for name in ADAPTERS}
    except segcert.InputError as error:
        sys.exit(f"error: {error}")
    write_files({ROOT / "docs" / "atlas.md": page(reports), ATLAS: for_scans(reports)})


if __name__ == "__main__":
    main()
