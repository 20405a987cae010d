"""The `segcert` program. Each command has a module here, which imports its work only when it runs."""

import atexit
import errno
import gc
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import click

import segcert
from segcert.conformance.cli import flags
from segcert.conformance.cli.streams import guard_streams
from segcert.conformance.model.verdicts import VERDICT_FILES, withdraw_verdict
from segcert.reference.errors import InputError

COMMANDS = (
    "scan",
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


class _Program(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for name in [cmd_name] if cmd_name in COMMANDS else COMMANDS:  # All, to suggest one for a typo.
            self.add_command(flags.command(getattr(import_module(f"{__name__}.{name}"), name)))
        return super().get_command(ctx, cmd_name)

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        name, command, rest = found = super().resolve_command(ctx, args)
        if command and name in VERDICT_FILES and "--help" not in rest:
            # Read leniently, since a mistyped flag must not leave the last verdict standing either.
            lenient = command.make_context(name, [*rest], resilient_parsing=True, ignore_unknown_options=True)
            out, every = lenient.params["out"], lenient.params.get("every")
            inputs = [each.rpartition("=")[2] if each.startswith("--") else each for each in rest]
            if isinstance(out, Path):
                for folder in out.glob("*/") if every is True else [out]:
                    withdraw_verdict(name, folder, inputs)
        return found

    def invoke(self, ctx: click.Context) -> Any:
        # Click would exit 1 on each of these.
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            sys.exit(130)
        except (EOFError, BrokenPipeError) as error:
            raise RuntimeError("a pipe or a file ended early") from error


@click.group(cls=_Program, context_settings={"max_content_width": 110})
@click.version_option(segcert.__version__, message="segcert %(version)s", help="Print the version.")
def app() -> None:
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
