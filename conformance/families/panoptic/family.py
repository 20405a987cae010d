"""The panoptic family, with its parts."""

from typing import TYPE_CHECKING

from segcert.conformance.families.panoptic import METRICS
from segcert.conformance.model.family import Family, Resampler

if TYPE_CHECKING:
    from segcert.conformance.model.explaining import Explaining
    from segcert.conformance.model.forms import Forms
    from segcert.conformance.model.scores import Scores
    from segcert.conformance.model.scoring import Scoring
    from segcert.conformance.model.suite import Suite


class PanopticFamily(Family):
    @property
    def suite(self) -> "Suite":
        from segcert.conformance.families.panoptic.suite import SUITE

        return SUITE

    @property
    def forms(self) -> "Forms":
        from segcert.conformance.families.panoptic.forms import FORMS

        return FORMS

    @property
    def scoring(self) -> "Scoring":
        from segcert.conformance.families.panoptic.scoring import SCORING

        return SCORING

    @property
    def explaining(self) -> "Explaining":
        from segcert.conformance.families.panoptic.explaining import EXPLAINING

        return EXPLAINING

    def resampler(self, scores: "Scores") -> Resampler:
        from segcert.conformance.families.panoptic.resampling import resampler

        return resampler(scores)


PANOPTIC = PanopticFamily(**vars(METRICS))
