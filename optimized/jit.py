"""Kernels, which load Numba when the first is called, and the rule for when that is worth it."""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])

ENDLESS = 10**15
"""The steps of a job that repays every kernel."""
_LOADING_SECONDS = 0.35
# An accumulator that is called directly is taken to sit in a validation loop.
_repeats = ContextVar("repeats", default=1000)


class Kernel:
    def __init__(self, function: Callable[..., Any]) -> None:
        functools.update_wrapper(self, function)
        self.py_func = function

    def __call__(self, *arguments: Any) -> Any:
        return self.compiled(*arguments)

    @functools.cached_property
    def compiled(self) -> Any:
        from segcert.optimized.compiling import dispatcher

        return dispatcher(self.py_func)

    @property
    def _numba_type_(self) -> Any:
        """What Numba asks for when one kernel calls another."""
        return self.compiled._numba_type_


def kernel(function: Function) -> Function:
    """Compile on first use, without the GIL and without fastmath, and keep the result on disk.

    Numba caches beside the source or, in a read-only install, in the user's cache folder. It notices
    changes to the kernel's own file only, so a kernel calls no kernel of another module.
    Indices are not checked: callers validate what a kernel indexes with.
    """
    return cast("Function", Kernel(function))


def repays(seconds: float) -> bool:
    """Whether a kernel that saves about so long on each step of this job is worth loading.

    The other way must give the same bits.

    >>> with job_of(10):
    ...     repays(0.005), repays(0.5)
    (False, True)
    """
    return seconds * _repeats.get() >= _LOADING_SECONDS


@contextmanager
def job_of(steps: int) -> Iterator[None]:
    """Tell `repays` that what this thread does meanwhile is one of so many like steps."""
    token = _repeats.set(steps)
    try:
        yield
    finally:
        _repeats.reset(token)
