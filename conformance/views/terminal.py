"""Write to a terminal such that text from users stays text."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from rich.console import Console
from rich.table import Table
from rich.text import Text

from segcert.conformance.model.text import printable


def figure(value: float | str | None, digits: int = 4) -> str:
    """A value for people to read.

    >>> figure(0.75), figure(None), figure(float("inf"))
    ('0.7500', '-', 'inf')
    """
    if value is None or isinstance(value, str):
        return value or "-"
    return f"{value:.{digits}f}"


def say(text: str = "", style: str = "", *, stderr: bool = False) -> None:
    Console(stderr=stderr).print(Text(printable(text), style), soft_wrap=True)


def table(header: Sequence[str], rows: Iterable[Sequence[object]], *, left: int = 1) -> None:
    """Print a table, with the first `left` columns aligned left and the others right."""
    grid = Table(box=None, pad_edge=False, header_style="bold")
    for position, title in enumerate(header):
        grid.add_column(
            Text(printable(title)), justify="left" if position < left else "right", overflow="fold"
        )
    for row in rows:
        grid.add_row(*(Text(printable(str(cell))) for cell in row))
    console = Console()
    # A file or a pipe has no width to fit.
    (console if console.is_terminal else Console(width=1000)).print(grid)


@contextmanager
def progress(title: str, total: int) -> Iterator[Callable[[int], None]]:
    """A bar on standard error, if that is a terminal. Call what it yields with the steps just done."""
    console = Console(stderr=True)
    if not console.is_terminal:
        yield lambda steps: None
        return
    from rich.progress import Progress

    with Progress(console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(title, total=total)
        yield lambda steps: bar.advance(task, steps)
