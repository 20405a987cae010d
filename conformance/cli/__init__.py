"""The `segcert` program. Each command has a module here, which imports its work only when it runs."""

import atexit
import gc
import io
import sys
import traceback
from importlib import import_module
from typing import Annotated

import typer

import segcert
from segcert.reference.errors import InputError

COMMANDS = (
    "certify",
    "score",
    "explain",
    "compare",
    "history",
    "audit",
    "verify",
    "protocols",
    "fixtures",
    "examples",
)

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
    if arguments is None:
        # Loading Numba and parsing JSON make many objects that all stay alive, and the collector would
        # spend half a second on them, during the run and at exit.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(arguments, prog_name="segcert")
    except (InputError, MemoryError) as error:
        from segcert.conformance.model.text import printable

        cause = str(error) if isinstance(error, InputError) else "Out of memory. Try fewer --workers."
        print(f"error: {printable(cause)}", file=sys.stderr)
        sys.exit(2)
    except Exception:
        # Python would exit 1, which here means a verdict on the user's code.
        traceback.print_exc()
        print("error: segcert itself failed, and gives no verdict. Please report this.", file=sys.stderr)
        sys.exit(2)
