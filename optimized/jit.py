"""How every kernel is compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use, without the GIL and without fastmath, and keep the result on disk.

    Numba caches beside the source or, in a read-only install, in the user's cache folder. It notices
    changes to the kernel's own file only, so a kernel calls no kernel of another module.
    Indices are not checked: callers validate what a kernel indexes with.
    """
    try:
        compiled = numba.njit(cache=True, nogil=True, error_model="numpy")(function)
    except RuntimeError:  # No folder is writable, so each process compiles for itself.
        compiled = numba.njit(nogil=True, error_model="numpy")(function)
    return cast("Function", compiled)
