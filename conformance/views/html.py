"""Render self-contained HTML pages. Templates escape all text, and pictures are embedded."""

import base64
import io
from functools import cache
from typing import TYPE_CHECKING, Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from segcert.conformance.model.text import printable
from segcert.conformance.views.terminal import figure

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("segcert.conformance.views"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["figure"] = figure
    return environment


def render(template: str, **values: Any) -> str:
    return printable(_environment().get_template(template).render(**values))


def plot_source(plot: "Figure") -> str:
    """A plot as the `src` of an image, the same bytes each time."""
    import matplotlib
    from matplotlib.text import Text

    for text in plot.findobj(Text):
        text.set_parse_math(False)
    buffer = io.BytesIO()
    with matplotlib.rc_context({"svg.hashsalt": "segcert", "svg.fonttype": "none", "text.parse_math": False}):
        plot.savefig(buffer, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(buffer.getvalue()).decode()
