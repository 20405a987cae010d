"""The `segcert` program. Each command has a module here, which imports its work only when it runs."""

import sys
from importlib import import_module
from typing import Annotated

import typer

import segcert
from segcert.reference.errors import InputError

COMMANDS = ("certify", "score", "explain", "compare", "history", "audit", "verify", "protocols", "fixtures")

app = typer.Typer(
    add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None
)
for _name in COMMANDS:
    app.command(_name)(getattr(import_module(f"{__name__}.{_name}"), _name))


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"segcert {segcert.__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Certify segmentation metric code, gate CI on it, and audit published results.

    Exit 0: passed. Exit 1: a failed verdict, a regression or an inconsistency. Exit 2: could not run.
    """


def main(arguments: list[str] | None = None) -> None:
    try:
        app(arguments, prog_name="segcert")
    except InputError as error:
        from segcert.conformance.report.terminal import printable

        print(f"error: {printable(str(error))}", file=sys.stderr)
        sys.exit(2)
