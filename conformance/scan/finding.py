"""Recognise metric code in a syntax tree, by its names and by what it does."""

import ast
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias

from segcert.conformance.scan import vocabulary as known
from segcert.conformance.scan.libraries import adapter_of
from segcert.conformance.scan.repository import Module, spans
from segcert.conformance.scan.vocabulary import metrics_in, telling_lines, words

Function: TypeAlias = ast.FunctionDef | ast.AsyncFunctionDef
Role: TypeAlias = Literal["pair", "matrix", "inline"]
"""It takes a truth and a prediction; it takes a confusion matrix; or it cannot be called apart."""

SCRIPT = "__main__"


@dataclass(eq=False)
class Definition:
    """Code that looks like a metric."""

    module: Module
    name: str
    """`function`, `Class`, `Class.method`, or `SCRIPT` for top-level statements."""
    node: Function | ast.ClassDef | ast.Module
    role: Role
    line: int
    metrics: list[str]
    """Those that its names suggest."""
    makes_matrix: bool = False

    @property
    def target(self) -> str:
        return f"{self.module.path}:{self.name}"

    def holds(self, line: int) -> bool:
        return not isinstance(self.node, ast.Module) and spans(self.node, [line])


def parameters(function: Function) -> list[str]:
    named = [each.arg for each in (*function.args.posonlyargs, *function.args.args)]
    return named[1:] if named[:1] in (["self"], ["cls"]) else named


def _sides(function: Function) -> int:
    return sum(bool(words(each) & known.SIDES) for each in parameters(function))


def _runs_a_model(function: Function) -> bool:
    """`net_output` is a prediction, and no network."""
    return any(words(each) & known.DRIVEN and not words(each) & known.SIDES for each in parameters(function))


def _words_of(nodes: Iterable[ast.AST]) -> set[str]:
    named = (each for each in nodes if isinstance(each, ast.Name | ast.Attribute))
    return words(*{each.id if isinstance(each, ast.Name) else each.attr for each in named})


def _is(node: ast.AST, *operators: type[ast.operator]) -> bool:
    return isinstance(node, ast.BinOp) and isinstance(node.op, operators)


def _is_overlap_ratio(division: ast.BinOp, result: set[str], assigned: Mapping[str, ast.expr]) -> bool:
    """A side that is a variable also stands for what was assigned to it."""
    left, right = (
        [side, assigned.get(getattr(side, "id", ""), side)] for side in (division.left, division.right)
    )
    above, below = (_words_of(node for each in side for node in ast.walk(each)) for side in (left, right))
    whole = right[1].args[0] if isinstance(right[1], ast.Call) and len(right[1].args) == 1 else right[1]
    summed = _is(whole, ast.Add, ast.Sub)
    return bool(
        (above & known.OVERLAP and (summed or below & known.REMAINDER))
        or (above & {"diag", "diagonal"} and "sum" in below)
        # A sum of IoUs over their number is only a mean.
        or (metrics_in(result) and not metrics_in(above) and (summed or "sum" in above & below))
    )


class _Deeds:
    """What some statements do."""

    def __init__(self, module: Module, body: Iterable[ast.stmt]) -> None:
        nodes = [each for statement in body for each in ast.walk(statement)]
        calls = [module.dotted(each.func) for each in nodes if isinstance(each, ast.Call)]
        called = words(*(name.rpartition(".")[2] for name in calls))
        stored = _words_of(each for each in nodes if isinstance(getattr(each, "ctx", None), ast.Store))
        self.words = _words_of(nodes)
        self.metrics = metrics_in(stored | called)
        self.library = any(map(adapter_of, calls))
        self.returns = any(isinstance(each, ast.Return) and each.value for each in nodes)
        self.on_boxes = len(self.words & known.BOXES) > 1
        assigned = {
            getattr(each.targets[0], "id", "."): each.value for each in nodes if isinstance(each, ast.Assign)
        }
        self.ratios = sorted(
            division.lineno
            for each in nodes
            if isinstance(each, ast.Assign | ast.AugAssign | ast.Return | ast.Expr) and each.value
            for division in ast.walk(each.value)
            if isinstance(division, ast.BinOp) and _is(division, ast.Div)
            if _is_overlap_ratio(
                division, _words_of(e for t in getattr(each, "targets", ()) for e in ast.walk(t)), assigned
            )
        )
        """The lines on which it divides an overlap by a whole."""
        pair_codes = (
            e for e in nodes if _is(e, ast.Add) and any(_is(s, ast.Mult) for s in ast.iter_child_nodes(e))
        )
        self.counts = bool(
            called & {"histogram2d", "histogramdd", "confusionmatrix"}
            or ("bincount" in called and any(pair_codes))
        )
        """It builds a confusion matrix."""


def _is_something_else(name: set[str], deeds: _Deeds) -> bool:
    """Of all losses, only one minus Dice is a metric that a scan can recognise."""
    mixed = "dice" not in name or name & known.OTHER_LOSSES or deeds.words & {"ce", "bce", "entropy", "focal"}
    return bool(name & (known.BOXES | known.OTHER_METRICS) or deeds.on_boxes or ("loss" in name and mixed))


def _role(function: Function, deeds: _Deeds) -> Role | None:
    name, taken, sides = words(function.name), parameters(function), _sides(function)
    named = metrics_in(name) or name & known.COUNTS
    computes = deeds.ratios or deeds.counts
    aside = _runs_a_model(function) or name & known.OTHER_WORK or deeds.words & known.TRAINING
    if taken and deeds.returns and not aside and not function.name.startswith("test_"):
        if (
            words(taken[0]) & known.MATRICES
            and sides < 2
            and (metrics_in(name) or deeds.ratios or "diag" in deeds.words)
        ):
            return "matrix"
        overlaps = deeds.words & known.OVERLAP and deeds.words & known.REMAINDER
        shown = deeds.library or (name & known.SCORING and deeds.metrics) or name & known.VAGUE or overlaps
        paired = sides >= 2 or (
            sides and len(taken) - len(function.args.defaults) == 2 and "sum" in deeds.words
        )
        if len(taken) >= 2 and (named or (shown and paired) or (computes and (sides or len(taken) <= 3))):
            return "pair"
    return "inline" if deeds.ratios else None


def _function(module: Module, function: Function, owner: str = "") -> Iterator[Definition]:
    deeds, name = _Deeds(module, function.body), words(function.name)
    if _is_something_else(name, deeds) or words(*parameters(function)) & (known.BOXES | {"topk"}):
        return
    if role := _role(function, deeds):
        yield Definition(
            module,
            ".".join(filter(None, (owner, function.name))),
            function,
            role,
            deeds.ratios[0] if role == "inline" else function.lineno,
            metrics_in(name) or deeds.metrics,
            role == "pair"
            and bool(deeds.counts or name & {"confusion", "hist"})
            and not (deeds.ratios or metrics_in(name)),
        )


def _class(module: Module, node: ast.ClassDef, telling: list[int]) -> Iterator[Definition]:
    """The class itself if it is fed pairs and runs no model; otherwise its methods that stand out."""
    name = words(node.name)
    methods = [each for each in node.body if isinstance(each, Function)]
    fed = [
        each
        for each in methods
        if _sides(each) >= 2 or (words(each.name) & {"update", "add"} and len(parameters(each)) >= 2)
        if not _words_of(each.decorator_list) & {"staticmethod", "classmethod"}
    ]
    if any(each.name == "forward" for each in fed) and not name & known.VAGUE:
        name.add("loss")
    if fed and not any(map(_runs_a_model, methods)):
        deeds = _Deeds(module, node.body)
        metrics = metrics_in(name) or metrics_in(words(*(each.name for each in methods))) or deeds.metrics
        titled = metrics_in(name) or name & known.COUNTS or (name & (known.VAGUE | known.SCORING) and metrics)
        if (titled or deeds.ratios or deeds.counts) and not deeds.words & known.TRAINING:
            if not _is_something_else(name, deeds) or metrics == ["ap"]:
                yield Definition(module, node.name, node, "pair", node.lineno, metrics)
            return
    if not name & (known.BOXES | {"loss"}):
        for each in (each for each in methods if spans(each, telling)):
            yield from _function(module, each, node.name)


def _top_level(body: Iterable[ast.stmt]) -> Iterator[ast.stmt]:
    for each in body:
        if isinstance(each, ast.If | ast.Try):
            yield from _top_level([*each.body, *each.orelse])
        else:
            yield each


def definitions(module: Module) -> list[Definition]:
    """The metric code of a module. Of two definitions with one name, the later counts."""
    if module.tests or not (telling := telling_lines(module.text)):
        return []
    found: list[Definition] = []
    loose: list[ast.stmt] = []
    for node in _top_level(module.tree.body):
        if not spans(node, telling):
            loose += [node] if isinstance(node, ast.Assign) and _is(node.value, ast.Add, ast.Sub) else []
        elif isinstance(node, Function):
            found += _function(module, node)
        elif isinstance(node, ast.ClassDef):
            found += _class(module, node, telling)
        else:
            loose.append(node)
    script = _Deeds(module, loose)
    if script.ratios and not script.on_boxes:
        found.append(Definition(module, SCRIPT, module.tree, "inline", script.ratios[0], script.metrics))
    return list({each.name: each for each in found}.values())
