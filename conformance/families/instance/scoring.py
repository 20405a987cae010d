"""How `score` reads COCO files, and shows their precision-recall curves."""

from segcert.conformance.families.instance import LVIS_KEYS
from segcert.conformance.families.plots import curves_section
from segcert.conformance.model.scoring import Request, Scoring
from segcert.optimized.instance.exports import ONLY_CROWDS
from segcert.optimized.readers.instance_source import InstanceSource

_NOTE = (
    "The best precision at each recall or beyond, averaged over the IoU thresholds; its mean is the AP. "
    "The matches in the table above are summed over those thresholds."
)


def _open(request: Request) -> InstanceSource:
    options = request.options
    return InstanceSource(
        request.truth,
        request.pred,
        skip_unknown_categories=options.skip_unknown_categories,
        pred_label_map=options.pred_label_map,
        lvis=request.protocol.rules == "lvis",
    )


SCORING = Scoring(
    open=_open,
    options=frozenset({"skip_unknown_categories", "pred_label_map"}),
    sections=lambda scores: [curves_section(scores, "ap", _NOTE)],
    inapplicable=lambda protocol: () if protocol.get("rules") == "lvis" else LVIS_KEYS,
    only_warns=lambda result: ONLY_CROWDS in result.warnings,
)
