"""A conformance suite for image-segmentation metrics.

Each command of the `segcert` program is the function of the same name here.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from segcert.conformance.audit.command import audit
    from segcert.conformance.certify.command import certify
    from segcert.conformance.explain.command import explain
    from segcert.conformance.gate.compare import compare
    from segcert.conformance.gate.history import history
    from segcert.conformance.gate.verify import verify
    from segcert.conformance.listing import protocols
    from segcert.conformance.pytest_plugin import parametrize_with_checks
    from segcert.conformance.scoring.command import score
    from segcert.reference.errors import InputError

__version__ = "0.1.0"
__all__ = [
    "InputError",
    "audit",
    "certify",
    "compare",
    "explain",
    "history",
    "parametrize_with_checks",
    "protocols",
    "score",
    "verify",
]

# Loaded on first use, so that `import segcert` does not pay for NumPy, Numba or scikit-learn.
_HOMES = {
    "InputError": "reference.errors",
    "audit": "conformance.audit.command",
    "certify": "conformance.certify.command",
    "compare": "conformance.gate.compare",
    "explain": "conformance.explain.command",
    "history": "conformance.gate.history",
    "parametrize_with_checks": "conformance.pytest_plugin",
    "protocols": "conformance.listing",
    "score": "conformance.scoring.command",
    "verify": "conformance.gate.verify",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'segcert' has no attribute {name!r}")
    return getattr(import_module(f"segcert.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
