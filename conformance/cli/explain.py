"""segcert explain"""

from typing import Annotated, Any

import segcert
from segcert.conformance.cli import flags
from segcert.conformance.cli.inputs import FamilyName, Pred, Truth, with_input_options
from segcert.conformance.cli.shell import Json, Out, finish, pairs
from segcert.reference.errors import InputError


@with_input_options
def explain(
    family: FamilyName,
    truth: Truth,
    pred: Pred,
    *,
    reported: Annotated[
        list[str] | None, flags.Option(metavar="KEY=FIGURE", help="A figure as it was printed: miou=63.7.")
    ] = None,
    inputs: dict[str, Any],
    seed: Annotated[int, flags.Option(min=0, help="Of the pixel samples.")] = 0,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Find the protocols that give reported figures.

    Repeat --reported for more figures, which make a chance match less likely. Without it, show how far each
    convention moves the result.
    """
    from segcert.conformance.views.explanation import show

    figures = pairs("--reported", reported)
    if len(figures) < len(reported or ()):
        raise InputError("--reported names a metric twice. Give one figure for each metric.")
    found = segcert.explain(family, truth, pred, reported=figures, seed=seed, out=out, **inputs)
    finish(found, as_json, show, found.passed)
