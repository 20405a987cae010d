"""A conformance suite for image-segmentation metrics.

Each command of the `segcert` program is the function of the same name here.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from segcert.conformance.api.accumulated import scores_of
    from segcert.conformance.api.audit import audit
    from segcert.conformance.api.certify import certify
    from segcert.conformance.api.compare import compare
    from segcert.conformance.api.examples import examples
    from segcert.conformance.api.explain import explain
    from segcert.conformance.api.history import history
    from segcert.conformance.api.protocols import protocols
    from segcert.conformance.api.scan import scan
    from segcert.conformance.api.score import score
    from segcert.conformance.api.verify import verify
    from segcert.conformance.pytest_plugin import parametrize_with_checks
    from segcert.reference.errors import InputError

__version__ = "0.1.0"
__all__ = [
    "InputError",
    "audit",
    "certify",
    "compare",
    "examples",
    "explain",
    "history",
    "parametrize_with_checks",
    "protocols",
    "scan",
    "score",
    "scores_of",
    "verify",
]

# Loaded on first use, so that `import segcert` does not pay for NumPy, Numba or scikit-learn.
_HOMES = {
    "InputError": "reference.errors",
    "audit": "conformance.api.audit",
    "certify": "conformance.api.certify",
    "compare": "conformance.api.compare",
    "examples": "conformance.api.examples",
    "explain": "conformance.api.explain",
    "history": "conformance.api.history",
    "parametrize_with_checks": "conformance.pytest_plugin",
    "protocols": "conformance.api.protocols",
    "scan": "conformance.api.scan",
    "score": "conformance.api.score",
    "scores_of": "conformance.api.accumulated",
    "verify": "conformance.api.verify",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'segcert' has no attribute {name!r}")
    return getattr(import_module(f"segcert.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
