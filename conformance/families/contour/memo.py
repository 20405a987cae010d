"""The reference, with recent results remembered, since every model of a fault starts from them."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from segcert.fixtures.cases import Case
from segcert.reference.contour import evaluate
from segcert.reference.protocols import ContourProtocol
from segcert.reference.results import Result


@dataclass(frozen=True)
class _Keyed:
    key: Hashable
    case: Case = field(compare=False)


def _content(value: object) -> Hashable:
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.tobytes()
    return tuple(map(_content, value)) if isinstance(value, list | tuple) else repr(value)


@lru_cache(maxsize=8192)
def _evaluated(keyed: _Keyed, protocol: ContourProtocol) -> Result:
    return evaluate(**keyed.case, protocol=protocol)


def reference(case: Case, protocol: ContourProtocol) -> Result:
    return _evaluated(_Keyed(_content(list(case.items())), case), protocol)
