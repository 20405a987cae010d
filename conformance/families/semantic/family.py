"""The semantic family, with its parts."""

from typing import TYPE_CHECKING

from segcert.conformance.families.semantic import METRICS
from segcert.conformance.model.family import Family, Resampler

if TYPE_CHECKING:
    from segcert.conformance.model.explaining import Explaining
    from segcert.conformance.model.forms import Forms
    from segcert.conformance.model.scores import Scores
    from segcert.conformance.model.scoring import Scoring
    from segcert.conformance.model.suite import Suite


class SemanticFamily(Family):
    @property
    def suite(self) -> "Suite":
        from segcert.conformance.families.semantic.suite import SUITE

        return SUITE

    @property
    def forms(self) -> "Forms":
        from segcert.conformance.families.semantic.forms import FORMS

        return FORMS

    @property
    def scoring(self) -> "Scoring":
        from segcert.conformance.families.semantic.scoring import SCORING

        return SCORING

    @property
    def explaining(self) -> "Explaining":
        from segcert.conformance.families.semantic.explaining import EXPLAINING

        return EXPLAINING

    def resampler(self, scores: "Scores") -> Resampler:
        from segcert.conformance.families.semantic.resampling import resampler

        return resampler(scores)


SEMANTIC = SemanticFamily(**vars(METRICS))
