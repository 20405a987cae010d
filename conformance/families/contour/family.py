"""The contour family, with its parts."""

from typing import TYPE_CHECKING

from segcert.conformance.families.contour import METRICS
from segcert.conformance.model.family import Family, Resampler

if TYPE_CHECKING:
    from segcert.conformance.model.explaining import Explaining
    from segcert.conformance.model.forms import Forms
    from segcert.conformance.model.scores import Scores
    from segcert.conformance.model.scoring import Scoring
    from segcert.conformance.model.suite import Suite


class ContourFamily(Family):
    @property
    def suite(self) -> "Suite":
        from segcert.conformance.families.contour.suite import SUITE

        return SUITE

    @property
    def forms(self) -> "Forms":
        from segcert.conformance.families.contour.forms import FORMS

        return FORMS

    @property
    def scoring(self) -> "Scoring":
        from segcert.conformance.families.contour.scoring import SCORING

        return SCORING

    @property
    def explaining(self) -> "Explaining":
        from segcert.conformance.families.contour.explaining import EXPLAINING

        return EXPLAINING

    def resampler(self, scores: "Scores") -> Resampler:
        from segcert.conformance.families.contour.resampling import resampler

        return resampler(scores)


CONTOUR = ContourFamily(**vars(METRICS))
