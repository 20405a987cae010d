"""Two functions as one, such as `fast_hist` and then `per_class_iu`."""

from __future__ import annotations

import functools
import inspect
from typing import Any


def chained(first: Any, second: Any) -> Any:
    """It has the first one's parameters. A tuple is spread if the second needs several arguments."""
    needed = sum(each.default is each.empty for each in inspect.signature(second).parameters.values())

    @functools.wraps(first)
    def both(*args: Any, **kwargs: Any) -> Any:
        result = first(*args, **kwargs)
        return second(*result[:needed]) if needed > 1 else second(result)

    vars(both)["last"] = second
    return both
