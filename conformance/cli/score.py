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

    Name several families with commas, such as semantic,contour, to score them in one pass.

    Label maps are PNG, TIFF, BMP, GIF, .npy, .npz, .mat, NIfTI, NRRD or MetaImage, paired by relative path.
    `instance` takes COCO JSON files, and so does `panoptic`, each with its PNG folder beside it under the
    same stem.
    """
    finish(segcert.score(family, truth, pred, out=out, **inputs), as_json, _show)


def _show(scores: "Scores | list[Scores]") -> None:
    from segcert.conformance.views.scores_text import show

    show(scores if isinstance(scores, list) else [scores])
