"""The instance family, with its parts."""

from typing import TYPE_CHECKING

from segcert.conformance.families.instance import METRICS
from segcert.conformance.model.family import Family

if TYPE_CHECKING:
    from segcert.conformance.model.explaining import Explaining
    from segcert.conformance.model.forms import Forms
    from segcert.conformance.model.scoring import Scoring
    from segcert.conformance.model.suite import Suite


class InstanceFamily(Family):
    @property
    def suite(self) -> "Suite":
        from segcert.conformance.families.instance.suite import SUITE

        return SUITE

    @property
    def forms(self) -> "Forms":
        from segcert.conformance.families.instance.forms import FORMS

        return FORMS

    @property
    def scoring(self) -> "Scoring":
        from segcert.conformance.families.instance.scoring import SCORING

        return SCORING

    @property
    def explaining(self) -> "Explaining":
        from segcert.conformance.families.instance.explaining import EXPLAINING

        return EXPLAINING


INSTANCE = InstanceFamily(**vars(METRICS))
