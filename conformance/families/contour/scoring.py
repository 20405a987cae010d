"""How `score` reads label maps for their contours."""

from segcert.conformance.families.contour.resampling import case_values
from segcert.conformance.model.scoring import Scoring
from segcert.optimized.readers.label_sources import LABEL_OPTIONS, ContourSource

SCORING = Scoring(
    open=lambda request: ContourSource(request.truth, request.pred, request.options, request.dataset),
    options=LABEL_OPTIONS | {"pred_label_map", "spacing", "regions"},
    by_case=case_values,
    featured=("hd95", "nsd"),
    unlisted=lambda protocol: int(protocol.background == "exclude"),
)
