"""Read a Jupyter notebook: its Markdown cells and what its code printed."""

import msgspec

from segcert.conformance.audit.limits import Unreadable
from segcert.conformance.audit.readers import read_tables, split_lines
from segcert.conformance.audit.table import Contents, Place, listed

# Enough blank lines that no summary is taken to belong to the classes in another cell.
_APART = 8
_Text = str | list[str]


class _Shown(msgspec.Struct):
    html: _Text = msgspec.field(name="text/html", default="")
    markdown: _Text = msgspec.field(name="text/markdown", default="")
    plain: _Text = msgspec.field(name="text/plain", default="")


class _CellOutput(msgspec.Struct):
    text: _Text = ""
    data: _Shown = msgspec.field(default_factory=_Shown)

    def printed(self) -> str:
        html = "".join(self.data.html)
        shown = html if "<table" in html else "".join(self.data.markdown or self.data.plain)
        return "".join(self.text) or f"\n{shown}\n"


class _NotebookCell(msgspec.Struct):
    cell_type: str
    source: _Text = ""
    outputs: list[_CellOutput] = []


class _Notebook(msgspec.Struct):
    cells: list[_NotebookCell]


def read_notebook(name: str, text: str) -> Contents:
    try:
        cells = msgspec.json.decode(text, type=_Notebook).cells
    except (msgspec.DecodeError, RecursionError) as error:
        raise Unreadable(f"is cut off or is no notebook ({error}). Save it again from Jupyter.") from None
    lines, places = [""], [Place(name)]
    for number, cell in enumerate(cells, 1):
        shown = cell.source if cell.cell_type == "markdown" else [each.printed() for each in cell.outputs]
        own = split_lines("".join(shown)) + [""] * _APART
        lines += own
        places += [Place(name, line, part=f"cell {number}") for line in range(1, len(own) + 1)]
    return Contents(read_tables("\n".join(lines), ".ipynb"), listed(places))
