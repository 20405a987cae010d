"""What a scan will do, worked out from the text of the repository alone."""

import ast
import hashlib
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache
from importlib.util import decode_source
from os.path import relpath
from pathlib import Path

import msgspec

from segcert.conformance.candidates.standalone.slicing import Reach
from segcert.conformance.scan.document import Scanned
from segcert.conformance.scan.effects import effects_of, first_hindrance
from segcert.conformance.scan.finding import SCRIPT, Definition
from segcert.conformance.scan.repository import Module, Repository
from segcert.conformance.scan.survey import survey
from segcert.conformance.scan.usage import Usage


@dataclass(frozen=True)
class Planned:
    entry: Scanned
    """With the obstacle "listed" if nothing keeps it from being run."""
    fingerprint: str = ""
    callers: Sequence[str] = ()
    """The other candidates that use it, if nothing else does."""
    chain: Sequence[str] = ()
    """What to load, with absolute paths: the target, after the function that feeds it if there is one."""


class _Files:
    """The file behind each module. A notebook's code gets one in the scratch folder."""

    def __init__(self, repository: Repository, scratch: Path) -> None:
        self._root, self._scratch = repository.root, scratch
        self._modules = {self._root / each.path: each for each in repository.modules}
        self._reach = Reach(self._root)
        self._copies: dict[Module, Path] = {}
        # Many candidates reach the same statements.
        self.effects, self.dump = cache(effects_of), cache(ast.dump)

    def path(self, module: Module) -> Path:
        if module.cells and module not in self._copies:
            copy = self._copies[module] = Path(tempfile.mkdtemp(dir=self._scratch), f"{module.parts[-1]}.py")
            copy.write_text(module.text, encoding="utf-8")
            self._modules[copy] = module
        return self._copies.get(module, self._root / module.path)

    def reached(self, chain: Sequence[Definition]) -> Iterator[tuple[Module, ast.stmt]]:
        for link in chain:
            for file, statement in self._reach.of(self.path(link.module), link.name.partition(".")[0]):
                if file not in self._modules:
                    self._modules[file] = Module(relpath(file, self._root), decode_source(file.read_bytes()))
                yield self._modules[file], statement


def is_selected(target: str, patterns: Sequence[str]) -> bool:
    """A pattern matches the whole target, the name, the file, the file's name, or a folder above it.

    >>> [is_selected("utils/score.py:dice", [each]) for each in ("utils", "*.py:dice", "score.py", "iou")]
    [True, True, True, False]
    """
    path, _, name = target.rpartition(":")
    parts = path.split("/")
    spellings = [target, name, parts[-1], f"{parts[-1]}:{name}"]
    spellings += ["/".join(parts[: at + 1]) for at in range(len(parts))]
    wanted = [each.removeprefix("./").removesuffix("/") for each in patterns]
    return not wanted or any(
        each == pattern or fnmatchcase(each, pattern) for each in spellings for pattern in wanted
    )


def plan(repository: Repository, only: Sequence[str], scratch: Path) -> list[Planned]:
    """The candidates, those of the evaluation script first and those that nothing uses last."""
    found = survey(repository)
    usage, files = Usage(repository.modules, found), _Files(repository, scratch)
    planned = [
        _planned(each, usage, files)
        for each in found
        if is_selected(each.target, only) and not (_is_private(each) and _callers(each, usage))
    ]
    return sorted(
        planned,
        key=lambda each: (
            not each.entry.evaluates,
            not each.chain,
            not each.entry.used_by,
            bool(each.callers),
        ),
    )


def _is_private(definition: Definition) -> bool:
    return definition.role != "inline" and definition.name.rpartition(".")[2].startswith("_")


def _callers(definition: Definition, usage: Usage) -> list[str]:
    uses = [each for each in usage.uses[definition] if not each.module.tests]
    callers = [each.within.target for each in uses if each.within and each.within.role != "inline"]
    return sorted({*callers}) if len(callers) == len(uses) else []


def _planned(definition: Definition, usage: Usage, files: _Files) -> Planned:
    module = definition.module
    feeder = usage.feeder(definition) if definition.role == "matrix" else None
    num_classes, ignore_index = usage.settings(feeder or definition)
    entry = Scanned(
        target=definition.target,
        line=module.line(definition.line),
        metrics=definition.metrics,
        used_by=list(dict.fromkeys(each.module.place(each.line) for each in usage.uses[definition])),
        evaluates=usage.evaluates(definition),
        num_classes=num_classes,
        ignore_index=ignore_index,
        fed_by=feeder.target if feeder else None,
    )
    stopped = msgspec.structs.replace
    if definition.role == "inline":
        where = "among a script's statements" if definition.name == SCRIPT else "in code that does other work"
        reason = f"it is written inline, {where}; move it into a function of the truth and the prediction"
        return Planned(stopped(entry, obstacle="inline", reason=reason))
    if definition.role == "matrix" and not feeder:
        reason = "it takes a confusion matrix, and no single function that makes one was found"
        return Planned(stopped(entry, obstacle="unwired", reason=reason))
    chain = [*filter(None, (feeder, definition))]
    if effect := first_hindrance(files.effects(*each) for each in files.reached(chain)):
        return Planned(stopped(entry, obstacle="side-effect", reason=effect))
    # Comments and layout are no part of a syntax tree.
    text = repr([definition.name, num_classes, *(files.dump(each) for _, each in files.reached(chain))])
    return Planned(
        stopped(entry, obstacle="listed", reason="it was only listed"),
        hashlib.sha256(text.encode()).hexdigest(),
        _callers(definition, usage),
        [f"{files.path(each.module)}:{each.name}" for each in chain],
    )
