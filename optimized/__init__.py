"""The same metrics, fast: mergeable accumulators, kernels and file readers."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from segcert.optimized.contour import ContourAccumulator
    from segcert.optimized.instance import InstanceAccumulator
    from segcert.optimized.objects import ObjectsAccumulator
    from segcert.optimized.panoptic import PanopticAccumulator
    from segcert.optimized.probability import ProbabilityAccumulator
    from segcert.optimized.semantic import SemanticAccumulator

__all__ = [
    "ContourAccumulator",
    "InstanceAccumulator",
    "ObjectsAccumulator",
    "PanopticAccumulator",
    "ProbabilityAccumulator",
    "SemanticAccumulator",
]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that one family does not pay for the imports of the others.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    family = name.removesuffix("Accumulator").lower()
    return getattr(import_module(f"{__name__}.{family}"), name)
