"""segcert explain"""

from typing import Annotated, Any

import segcert
from segcert.conformance.cli import flags
from segcert.conformance.cli.inputs import FamilyName, Pred, Truth, with_input_options
from segcert.conformance.cli.shell import Json, Out, finish, pairs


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

    Repeat --reported for more figures, which make a chance match less likely. Two figures for one metric are
    each explained, with what sets them apart. Without any, show how far each convention moves the result.
    """
    from segcert.conformance.views.explanation import show

    figures: dict[str, list[str]] = {}
    for each in reported or ():
        ((key, figure),) = pairs("--reported", [each]).items()
        figures.setdefault(key.lower(), []).append(figure)
    found = segcert.explain(family, truth, pred, reported=figures, seed=seed, out=out, **inputs)
    finish(found, as_json, show, found.passed)
