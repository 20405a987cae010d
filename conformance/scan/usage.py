"""Where metric code is used, and with which class count and ignore label."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from os.path import commonpath
from pathlib import PurePosixPath

from segcert.conformance.families.label_forms import IGNORE_INDEX, NUM_CLASSES
from segcert.conformance.model.forms import Setting, squashed
from segcert.conformance.scan.finding import SCRIPT, Definition, Function, parameters
from segcert.conformance.scan.repository import Module, nodes_on, statements
from segcert.conformance.scan.vocabulary import EVALUATING, words


@dataclass(frozen=True)
class Use:
    module: Module
    line: int
    call: ast.Call | None
    """None where it is named and not called, as in a table of metrics."""
    within: Definition | None
    """The other metric code of which this use is a part."""


class Usage:
    """The uses of each definition, found by following imports."""

    def __init__(self, modules: Sequence[Module], found: Sequence[Definition]) -> None:
        self.uses: dict[Definition, list[Use]] = {each: [] for each in found}
        self._own: dict[Module, dict[str, Definition]] = defaultdict(dict)
        self._offered: dict[tuple[str, str], list[Definition]] = defaultdict(list)
        """By the last part of a module or package that may export it, and its name."""
        for each in found:
            self._own[each.module][each.name] = each
            for part in each.module.parts:
                self._offered[part, each.name].append(each)
        self._homes: dict[str, set[str]] = defaultdict(set)
        for part, name in self._offered:
            self._homes[name.rpartition(".")[2]].add(part)
        self._names = self._homes.keys() - {SCRIPT}
        for module in modules:
            if self._may_use(module):
                self._read(module)

    def _may_use(self, module: Module) -> bool:
        """From its text alone: it names a definition, and holds it or names a module that may offer it."""
        if module in self._own:
            return True
        said = module.identifiers() if self._names else set()
        return any(not said.isdisjoint(self._homes[name]) for name in said & self._names) or (
            "from ." in module.text and not said.isdisjoint(self._names)
        )

    def _read(self, module: Module) -> None:
        aliases = {alias for alias, name in module.imports.items() if name.rpartition(".")[2] in self._names}
        nodes = list(nodes_on(module.tree, module.lines_with(self._names | aliases)))
        calls = {each.func: each for each in nodes if isinstance(each, ast.Call)}
        own = self._own[module].values()
        for node in nodes:
            if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load):
                used = self._meant(module, node)
                # A variable may share a function's name, as in `dice = ...`.
                if used and (node in calls or not _is_assigned(module, node)):
                    within = next((each for each in own if each.holds(node.lineno)), None)
                    if within is not used:
                        self.uses[used].append(Use(module, node.lineno, calls.get(node), within))

    def _meant(self, module: Module, node: ast.Name | ast.Attribute) -> Definition | None:
        dotted, own = module.dotted(node), self._own[module]
        *home, name = dotted.split(".")
        if name not in self._names:
            return None
        if home in (["self"], ["cls"]):
            return next((each for key, each in own.items() if key.endswith(f".{name}")), None)
        if dotted in own:
            return own[dotted]
        stars = [each.split(".")[:-1] for key, each in module.imports.items() if key.startswith("*")]
        offers = [
            each
            for path in ([home] if home else stars)
            for place, wanted in ((path, name), (path[:-1], ".".join([*path[-1:], name])))
            for each in self._offered.get(("".join(place[-1:]), wanted), ())
            if f"/{'/'.join(place)}/" in f"/{'/'.join(each.module.parts)}/"
        ]
        # Of copies in several subprojects, a script means the nearest.
        offers.sort(key=lambda each: len(each.module.parts))
        return max(offers, key=lambda each: len(commonpath([each.module.path, module.path])), default=None)

    def evaluates(self, definition: Definition, seen: frozenset[Definition] = frozenset()) -> bool:
        """Whether an evaluation script uses it, directly or through other metric code."""
        if definition.role == "inline" and words(definition.target) & EVALUATING:
            return True
        return definition not in seen and any(
            self.evaluates(use.within, seen | {definition})
            if use.within
            else words(PurePosixPath(use.module.path).stem) & EVALUATING and not use.module.tests
            for use in self.uses[definition]
        )

    def feeder(self, reader: Definition) -> Definition | None:
        """The function whose confusion matrix `reader` is given: one used beside it, or its neighbour."""
        files = {use.module for use in self.uses[reader]}
        beside = [
            each
            for each, uses in self.uses.items()
            if each.makes_matrix and any(use.module in files for use in uses)
        ]
        neighbours = [each for each in self._own[reader.module].values() if each.makes_matrix]
        choices = [each for each in beside if each in neighbours] or beside or neighbours
        return choices[0] if len(choices) == 1 else None

    def settings(self, definition: Definition) -> tuple[int | None, int | None]:
        """The class count and the ignore label, each if all call sites that show it agree."""
        count, label = ({*self._given(definition, each)} for each in (NUM_CLASSES, IGNORE_INDEX))
        return count.pop() if len(count) == 1 else None, label.pop() if len(label) == 1 else None

    def _given(self, definition: Definition, setting: Setting) -> Iterator[int]:
        node = definition.node
        taker = next((e for e in node.body if getattr(e, "name", "") == "__init__"), node)
        taken = parameters(taker) if isinstance(taker, Function) else []
        for use in self.uses[definition]:
            if use.call and not use.module.tests:
                given = dict(zip(taken, use.call.args, strict=False))
                given |= {each.arg: each.value for each in use.call.keywords if each.arg}
                for name, value in given.items():
                    if squashed(name) in setting.aliases:
                        yield from _integers(use.module, value)


def _is_assigned(module: Module, node: ast.expr) -> bool:
    return isinstance(node, ast.Name) and node.id in module.variables


def _integers(module: Module, value: ast.expr) -> Iterator[int]:
    """A literal, or those that the same file gives a variable or a command-line option of that name."""
    sources = [value]
    if isinstance(value, ast.Name | ast.Attribute):
        name = module.dotted(value).rpartition(".")[2]
        for each in statements(module.tree):
            if isinstance(each, ast.Assign) and f".{module.dotted(each.targets[0])}".endswith(f".{name}"):
                sources.append(each.value)
            elif isinstance(each, ast.Expr) and isinstance(call := each.value, ast.Call):
                flags = {squashed(str(each.value)) for each in call.args if isinstance(each, ast.Constant)}
                if squashed(name) in flags:
                    sources += [each.value for each in call.keywords if each.arg == "default"]
    yield from (int(text) for text in map(ast.unparse, sources) if re.fullmatch(r"-?\d+", text))
