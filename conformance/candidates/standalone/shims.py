"""Let code run that was written for an older NumPy, or for a GPU that is not there."""

from __future__ import annotations

import importlib.util
import sys
from typing import Any

import numpy as np

SHIMMED: set[str] = set()
"""The names of those that were used."""

_REMOVED = {
    **{
        "int": int,
        "float": float,
        "bool": bool,
        "object": object,
        "str": str,
        "complex": complex,
        "long": int,
    },
    **{"float_": np.float64, "bool8": np.bool_, "int0": np.intp, "NaN": np.nan, "NINF": -np.inf},
    **dict.fromkeys(("Inf", "Infinity", "infty", "PINF"), np.inf),
    **{"product": np.prod, "cumproduct": np.cumprod, "alltrue": np.all, "sometrue": np.any},
    **{"round_": np.round, "row_stack": np.vstack, "trapz": vars(np).get("trapezoid")},
    "in1d": lambda values, *rest, **options: np.isin(np.ravel(values), *rest, **options),
    "asfarray": lambda values, dtype=float: np.asarray(values, dtype),
    "asscalar": lambda value: value.item(),
}


def _restore(module: Any, label: str, removed: dict[str, Any]) -> None:
    usual = vars(module).get("__getattr__")

    def attribute(name: str) -> Any:
        # A library that only probes with `hasattr` must see the module as it is.
        if name in removed and name in sys._getframe(1).f_code.co_names:
            SHIMMED.add(f"{label}.{name}")
            return removed[name]
        if usual:
            return usual(name)
        raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")

    module.__getattr__ = attribute


def _stay_on_the_cpu(torch: Any) -> None:
    if not hasattr(torch, "overrides") or torch.cuda.is_available():
        return

    def moved(value: Any) -> Any:
        if isinstance(value, (str, torch.device)) and str(value).partition(":")[0] == "cuda":
            SHIMMED.add('device="cuda"')
            return "cpu"
        return value

    class OnTheCpu(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
        def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
            if function is torch.Tensor.cuda:
                SHIMMED.add(".cuda()")
                return args[0].clone()
            if function is torch.device:
                return function(*args, **kwargs or {})
            args, kwargs = list(map(moved, args)), {key: moved(each) for key, each in (kwargs or {}).items()}
            if function in (torch.histc, torch.Tensor.histc) and args and not args[0].is_floating_point():
                SHIMMED.add("torch.histc on integers, which needs cuda")
                return function(args[0].double(), *args[1:], **kwargs).long()
            return function(*args, **kwargs)

    OnTheCpu().__enter__()
    kinds = [f"{kind}Tensor" for kind in ("Float", "Double", "Long", "Int", "Byte", "Bool")]
    removed = {name: getattr(torch, name) for name in kinds} | {"synchronize": lambda *_: None}
    for name in removed:
        vars(torch.cuda).pop(name, None)
    _restore(torch.cuda, "torch.cuda", removed)


class _AfterTorch:
    """An import hook, so that code which has no use for torch does not wait for it."""

    def find_spec(self, name: str, *_: Any) -> Any:
        if name != "torch":
            return None
        sys.meta_path.remove(self)
        spec: Any = importlib.util.find_spec(name)
        sys.meta_path.insert(0, self)
        if spec and spec.loader:
            run = spec.loader.exec_module

            def run_and_shim(module: Any) -> None:
                run(module)
                if module.__name__ == name:
                    _stay_on_the_cpu(module)

            spec.loader.exec_module = run_and_shim
        return spec


def shim() -> None:
    _restore(np, "np", _REMOVED)
    sys.meta_path.insert(0, _AfterTorch())
