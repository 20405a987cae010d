"""Numba, with a cache that loads quickly and may fail. Only `jit` imports this, on a kernel's first call."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime.nrt import rtsys


class _Cache(FunctionCache):
    """Whatever cannot be read is compiled again, and whatever cannot be written stays in this process."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # Numba would first import its whole compiler, and SciPy with it. Machine code needs only the runtime.
        rtsys.initialize(target_context)
        try:
            return self._load_overload(sig, target_context)
        except Exception:  # Unpickling a damaged file raises all kinds of errors.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):
            super().save_overload(sig, data)  # type: ignore[no-untyped-call]


def dispatcher(function: Callable[..., Any]) -> Any:
    compiled: Any = numba.njit(nogil=True, error_model="numpy")(function)
    # With no writable folder, each process compiles for itself.
    with suppress(RuntimeError, OSError):
        compiled._cache = _Cache(function)
    return compiled
