"""Write to a terminal such that text from users stays text. Only a real terminal loads Rich."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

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
    stream = sys.stderr if stderr else sys.stdout
    if stream.isatty():
        from rich.console import Console
        from rich.text import Text

        Console(stderr=stderr).print(Text(printable(text), style), soft_wrap=True)
    else:
        print(printable(text), file=stream)


def table(header: Sequence[str], rows: Iterable[Sequence[object]], *, left: int = 1) -> None:
    """Print a table, with the first `left` columns aligned left and the others right.

    >>> table(["class", "iou"], [["road", 0.75], ["car", 1]])
    class   iou
    road   0.75
    car       1
    """
    cells = [[printable(str(cell)) for cell in row] for row in (header, *rows)]
    plain = all(len(row) == len(header) and all(map(_one_column_each, row)) for row in cells)
    if plain and not sys.stdout.isatty():
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        for row in cells:
            print("  ".join(f"{cell:{'<' if at < left else '>'}{widths[at]}}" for at, cell in enumerate(row)))
        return
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    grid = Table(box=None, pad_edge=False, header_style="bold")
    for position, title in enumerate(cells[0]):
        grid.add_column(Text(title), justify="left" if position < left else "right", overflow="fold")
    for row in cells[1:]:
        grid.add_row(*map(Text, row))
    # A file or a pipe has no width to fit.
    Console(width=None if sys.stdout.isatty() else 1000).print(grid)


def _one_column_each(text: str) -> bool:
    return text.isascii() and text.isprintable()


@contextmanager
def progress(title: str, total: int) -> Iterator[Callable[[int], None]]:
    """A bar on standard error, if that is a terminal. Call what it yields with the steps just done."""
    if not (sys.stderr and sys.stderr.isatty()):
        yield lambda steps: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(title, total=total)
        yield lambda steps: bar.advance(task, steps)
