"""How `score` reads class probabilities, and shows their precision-recall curves."""

from segcert.conformance.families.plots import curves_section
from segcert.conformance.model.scoring import Scoring
from segcert.optimized.readers.label_sources import LABEL_OPTIONS, ProbabilitySource

_NOTE = "Precision before any interpolation, over the ranked pixels of all images."

SCORING = Scoring(
    open=lambda request: ProbabilitySource(request.truth, request.pred, request.options, request.dataset),
    options=LABEL_OPTIONS | {"logits", "class_weights"},
    sections=lambda scores: [curves_section(scores, "pixel_ap", _NOTE)],
)
