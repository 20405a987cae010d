"""Declare a command as a function whose parameters are annotated with `Option` or `Argument`."""

import inspect
from collections.abc import Callable
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, get_args, get_origin

import click


class Option:
    """`names` default to the parameter's. A `bool` is a switch, and a `list` may be repeated."""

    def __init__(self, *names: str, help: str, metavar: str | None = None, min: int | None = None) -> None:
        self.names, self.least = names, min
        self.shown = {"help": help, "metavar": metavar or (None if min is None else "N")}

    def parameter(self, name: str, kind: Any, many: bool, **default: Any) -> click.Parameter:
        names = [*(self.names or [f"--{name.replace('_', '-')}"]), name]
        if kind is bool:
            return click.Option(names, is_flag=True, help=self.shown["help"])
        kind = kind if self.least is None else click.IntRange(self.least)
        rules: dict[str, Any] = {"required": not default, **default, **self.shown}
        return click.Option(names, type=kind, multiple=many, show_default=True, **rules)


class Argument:
    """A `list` takes all that are left."""

    def __init__(self, *, help: str, metavar: str | None = None) -> None:
        self.shown = {"help": help, "metavar": metavar}

    def parameter(self, name: str, kind: Any, many: bool, **default: Any) -> click.Parameter:
        rules: dict[str, Any] = {"required": not default, **default, **self.shown}
        return click.Argument([name], type=kind, nargs=-1 if many else 1, **rules)


def command(function: Callable[..., None]) -> click.Command:
    declared = inspect.signature(function).parameters

    def run(**given: Any) -> None:
        for name, value in given.items():
            if isinstance(value, tuple) and name in repeated:
                given[name] = list(value) or declared[name].default
        function(**given)

    parameters = [_parameter(each) for each in declared.values()]
    repeated = {each.name for each in parameters if each.multiple or each.nargs == -1}
    return click.Command(function.__name__, callback=run, params=parameters, help=inspect.getdoc(function))


def _parameter(declared: inspect.Parameter) -> click.Parameter:
    flag: Option | Argument
    kind, flag = get_args(declared.annotation)
    if isinstance(kind, UnionType):
        (kind,) = set(get_args(kind)) - {NoneType}
    if many := get_origin(kind) is list:
        (kind,) = get_args(kind)
    elif get_origin(kind) is tuple:
        kind = get_args(kind)
    default = {} if declared.default is declared.empty else {"default": declared.default}
    # Whether a path can be read is for the command to say, in its own words.
    kind = click.Path(readable=False, path_type=Path) if kind is Path else kind
    parameter: click.Parameter = flag.parameter(declared.name, kind, many, **default)
    return parameter
