"""segcert certify"""

from pathlib import Path
from typing import Annotated

import typer

from segcert.conformance.cli.shell import Json, ProtocolName, Settings, finish, pairs


def certify(
    target: Annotated[
        str | None, typer.Argument(help="file.py:name, package.module:name, or a built-in adapter.")
    ] = None,
    metric: Annotated[
        list[str] | None, typer.Option(metavar="KEY", help="What it returns, such as miou.")
    ] = None,
    protocol: ProtocolName = None,
    settings: Settings = None,
    num_classes: Annotated[int | None, typer.Option(min=1, help="For code with a fixed class count.")] = None,
    python: Annotated[str | None, typer.Option(metavar="EXE", help="The candidate's interpreter.")] = None,
    command: Annotated[
        str | None, typer.Option(help="A program to certify instead: './eval.sh {truth} {pred}'.")
    ] = None,
    wire: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE", help="Override how the candidate is called.")
    ] = None,
    thorough: Annotated[bool, typer.Option("--thorough", help="More cases, and larger ones.")] = False,
    seed: Annotated[int, typer.Option(min=0, help="The seed of the generated cases.")] = 0,
    atol: Annotated[float | None, typer.Option(help="How far values may differ.  [default: 1e-5]")] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the report goes.")] = Path("segcert-report"),
    as_json: Json = False,
) -> None:
    """Name metric code's conventions and prove its bugs. Without a target, certify segcert itself."""
    from segcert.conformance.certify.command import certify
    from segcert.conformance.report.certification import show

    report = certify(
        target,
        metric=metric or (),
        protocol=protocol,
        set=pairs("--set", settings),
        num_classes=num_classes,
        python=python,
        command=command,
        wire=pairs("--wire", wire),
        thorough=thorough,
        seed=seed,
        atol=atol,
        out=out,
    )
    finish(report, as_json, lambda each: show(each, out), report.verdict == "pass")
