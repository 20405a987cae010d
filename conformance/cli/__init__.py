"""The `segcert` program. Each command has a module here, which imports its work only when it runs."""

import atexit
import errno
import gc
import sys
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

import segcert
from segcert.conformance.cli.streams import guard_streams
from segcert.conformance.model.verdicts import VERDICT_FILES, withdraw_verdict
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


class _Program(TyperGroup):
    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        name, command, rest = found = super().resolve_command(ctx, args)
        if command and name in VERDICT_FILES and "--help" not in rest:
            # Read leniently, since a mistyped flag must not leave the last verdict standing either.
            lenient = command.make_context(name, [*rest], resilient_parsing=True, ignore_unknown_options=True)
            given = lenient.params
            # The default is skipped in a lenient reading.
            out = given.get("out") or next(each.default for each in command.params if each.name == "out")
            inputs = [each.rpartition("=")[2] if each.startswith("--") else each for each in rest]
            for folder in Path(str(out)).glob("*/") if given.get("every") else [out]:
                withdraw_verdict(name, folder, inputs)
        return found

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except (EOFError, BrokenPipeError) as error:  # Typer would exit 1.
            raise RuntimeError("a pipe or a file ended early") from error


app = typer.Typer(
    cls=_Program,
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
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


def _cause(error: Exception) -> str | None:
    """What to tell the user of a failure that is not segcert's own."""
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, MemoryError):
        return "Out of memory. Try fewer --workers."
    if isinstance(error, RecursionError):
        return "An input is nested too deeply to be read. Remove the nested part, or check the paths."
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS):
        place = error.filename or "A temporary file"
        return f"{place} cannot be written: {error.strerror}. Make room, or set TMPDIR to another folder."
    return None


def main(arguments: list[str] | None = None) -> None:
    try:
        if arguments is None:
            # Loading libraries and parsing JSON make many objects that all stay alive, and the collector
            # would spend half a second on them, during the run and at exit.
            gc.set_threshold(200_000)
            atexit.register(gc.freeze)
            guard_streams()
        try:
            app(arguments, prog_name="segcert")
        finally:
            sys.stdout.flush()
    except Exception as error:
        from segcert.conformance.model.text import printable

        cause = _cause(error)
        if cause is None:
            sys.excepthook(type(error), error, error.__traceback__)
            cause = "segcert itself failed, and gives no verdict. Please report this."
        print(f"error: {printable(cause)}", file=sys.stderr)
        # Python would exit 1, which here means a verdict on the user's code.
        sys.exit(2)
