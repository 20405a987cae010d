"""segcert certify"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from segcert.conformance.cli import flags
from segcert.conformance.cli.inputs import with_input_options
from segcert.conformance.cli.shell import (
    Baseline,
    Json,
    ProtocolName,
    Settings,
    UpdateBaseline,
    finish,
    pairs,
)
from segcert.reference.errors import InputError


@with_input_options
def certify(
    target: Annotated[
        str | None, flags.Argument(help="file.py:name, package.module:name, an adapter, or a listed name.")
    ] = None,
    metric: Annotated[
        list[str] | None,
        flags.Option(metavar="KEY", help="Judge only this, such as miou.  [default: all that it gives]"),
    ] = None,
    protocol: ProtocolName = None,
    settings: Settings = None,
    num_classes: Annotated[int | None, flags.Option(min=1, help="For code with a fixed class count.")] = None,
    python: Annotated[str | None, flags.Option(metavar="EXE", help="The candidate's interpreter.")] = None,
    command: Annotated[
        str | None, flags.Option(help="A program to certify instead: './eval.sh {truth} {pred}'.")
    ] = None,
    wire: Annotated[
        list[str] | None, flags.Option(metavar="KEY=VALUE", help="Override how the candidate is called.")
    ] = None,
    baseline: Baseline = None,
    update_baseline: UpdateBaseline = False,
    on: Annotated[
        tuple[str, str] | None,
        flags.Option(metavar="TRUTH PRED", help="Also run it on these files, which are read as by score."),
    ] = None,
    *,
    inputs: dict[str, Any],
    every: Annotated[bool, flags.Option("--all", help="Every target listed in pyproject.toml.")] = False,
    thorough: Annotated[bool, flags.Option("--thorough", help="More cases, and larger ones.")] = False,
    seed: Annotated[
        int | None, flags.Option(min=0, help="Of the generated cases.  [default: the baseline's, or 0]")
    ] = None,
    atol: Annotated[float | None, flags.Option(help="How far values may differ.  [default: 1e-5]")] = None,
    out: Annotated[Path, flags.Option(metavar="DIR", help="Where the report goes.")] = Path("segcert-report"),
    as_json: Json = False,
) -> None:
    """Name metric code's conventions and prove its bugs. Without a target, certify segcert itself."""
    from segcert.conformance.api.certify import certify
    from segcert.conformance.api.project import listed_targets
    from segcert.conformance.model.report import Report
    from segcert.conformance.views.certification import show

    run: Callable[..., Report] = partial(
        certify,
        metric=metric or (),
        protocol=protocol,
        set=pairs("--set", settings),
        num_classes=num_classes,
        python=python,
        command=command,
        wire=pairs("--wire", wire),
        baseline=baseline,
        update_baseline=update_baseline,
        thorough=thorough,
        seed=seed,
        atol=atol,
        on=on,
        **inputs,
    )

    def show_each(report: Report, folder: Path) -> None:
        for each in (*report.others, report):
            show(each, folder / each.run.get("folder", ""))

    if not every:
        report = run(target, out=out)
        finish(report, as_json, lambda each: show_each(each, out), report.verdict == "pass")
    if target or command or baseline or not listed_targets():
        raise InputError(
            "--all runs the targets under [tool.segcert.targets] in ./pyproject.toml. It needs at least one, "
            "and takes no TARGET, --command or --baseline."
        )
    reports = {name: run(name, out=out / name) for name in listed_targets()}
    passed = all(each.verdict == "pass" for each in reports.values())
    document = {"format": "segcert.reports/1", "verdict": "pass" if passed else "fail", "reports": reports}

    def show_all(_: object) -> None:
        for name, each in reports.items():
            show_each(each, out / name)

    finish(document, as_json, show_all, passed)
