"""Remember the reference's recent results, since every model of a fault starts from them."""

import pickle
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

from segcert.conformance.model.dependence import ByConventions
from segcert.conformance.model.suite import Model
from segcert.fixtures.cases import Case
from segcert.reference.results import Result


@dataclass(frozen=True)
class _Keyed:
    key: bytes
    case: Case = field(compare=False)


def remembered(evaluate: Callable[..., Result]) -> Model:
    """A family's `evaluate`, as a model."""

    @lru_cache(maxsize=2048)
    def results(keyed: _Keyed) -> ByConventions[Result]:
        return ByConventions(lambda protocol: evaluate(**keyed.case, protocol=protocol))

    def model(case: Case, protocol: Any) -> Result:
        kept, _ = results(_Keyed(pickle.dumps(case), case))(protocol)
        # A model of a fault may edit the values that it is given.
        per_class = {key: list(values) for key, values in kept.per_class.items()}
        return replace(kept, metrics=dict(kept.metrics), per_class=per_class)

    return model
