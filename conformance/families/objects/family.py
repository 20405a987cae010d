"""The objects family, with its parts."""

from typing import TYPE_CHECKING

from segcert.conformance.families.objects import METRICS
from segcert.conformance.model.family import Family, Resampler

if TYPE_CHECKING:
    from segcert.conformance.model.explaining import Explaining
    from segcert.conformance.model.forms import Forms
    from segcert.conformance.model.scores import Scores
    from segcert.conformance.model.scoring import Scoring
    from segcert.conformance.model.suite import Suite


class ObjectsFamily(Family):
    @property
    def suite(self) -> "Suite":
        from segcert.conformance.families.objects.suite import SUITE

        return SUITE

    @property
    def forms(self) -> "Forms":
        from segcert.conformance.families.objects.forms import FORMS

        return FORMS

    @property
    def scoring(self) -> "Scoring":
        from segcert.conformance.families.objects.scoring import SCORING

        return SCORING

    @property
    def explaining(self) -> "Explaining":
        from segcert.conformance.families.objects.explaining import EXPLAINING

        return EXPLAINING

    def resampler(self, scores: "Scores") -> Resampler:
        from segcert.conformance.families.objects.resampling import resampler

        return resampler(scores)


OBJECTS = ObjectsFamily(**vars(METRICS))
