"""segcert score"""

from typing import TYPE_CHECKING, Any

import segcert
from segcert.conformance.cli.inputs import FamilyName, Pred, Truth, with_input_options
from segcert.conformance.cli.shell import Json, Out, finish

if TYPE_CHECKING:
    from segcert.conformance.model.scores import Scores


@with_input_options
def score(
    family: FamilyName,
    truth: Truth,
    pred: Pred,
    *,
    inputs: dict[str, Any],
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Score predictions against the ground truth.

    Label maps are PNG, TIFF, BMP, GIF, .npy or NIfTI files, paired by relative path. `instance` takes COCO
    JSON files, and so does `panoptic`, each with its PNG folder beside it under the same stem.
    """
    finish(segcert.score(family, truth, pred, out=out, **inputs), as_json, _show)


def _show(scores: "Scores") -> None:
    from segcert.conformance.families import FAMILIES
    from segcert.conformance.model.scores import scored_classes
    from segcert.conformance.views import scores as summary
    from segcert.conformance.views.terminal import figure, say, table

    say(f"{scores.family}: {summary.headline(scores)}\n", "bold")
    rows = [
        [
            scores.classes[at].id,
            scores.classes[at].name,
            *(figure(each[at]) for each in scores.per_class.values()),
        ]
        for at in scored_classes(scores)
    ]
    table(["id", "class", *scores.per_class], rows, left=2)
    if note := summary.unscored_note(scores):
        say(note, "dim")
    say()
    table(["metric", "value"], [[key, figure(value)] for key, value in scores.metrics.items()])
    if remark := FAMILIES[scores.family].scoring.remark(scores):
        say(f"\n{remark}")
    for warning in scores.warnings:
        say(f"warning: {warning}", "yellow", stderr=True)
