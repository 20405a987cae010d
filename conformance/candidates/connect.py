"""From a TARGET to a candidate that the engine can ask."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from segcert.conformance.candidates import scripts, sentences, settling, targets
from segcert.conformance.candidates.binding import bind
from segcert.conformance.candidates.fits import Grade
from segcert.conformance.candidates.overrides import Overrides
from segcert.conformance.candidates.question import Question
from segcert.conformance.candidates.runners import Children, InProcess, Interpreter, Runner, missing_package
from segcert.conformance.candidates.smoke import Attempt, Smoke
from segcert.conformance.candidates.targets import Target
from segcert.conformance.candidates.wired import Wired
from segcert.conformance.families import FAMILIES, families_of
from segcert.conformance.model.calls import Candidate, CannotLoad, CannotWire, Limits, MissingPackage
from segcert.conformance.model.documents import StrPath, write_files
from segcert.conformance.model.family import Family
from segcert.conformance.model.forms import squashed
from segcert.reference.errors import InputError

_MOST_CLASSES = 1000


def connect(target: object, **options: Any) -> tuple[Family, Candidate]:
    """The first that `connect_all` finds."""
    return connect_all(target, **options, most=1)[0]


def connect_all(
    target: object,
    *,
    metrics: Iterable[str] = (),
    num_classes: int | None = None,
    python: StrPath | None = None,
    command: str | None = None,
    wiring: Mapping[str, Any] | None = None,
    scratch: StrPath | None = None,
    interpreter: Interpreter | None = None,
    root: StrPath | None = None,
    most: int | None = None,
) -> list[tuple[Family, Candidate]]:
    """Load the target or the command, and find how to call it for each family of metrics that it gives.

    `target` is text, or a function, class or accumulator of this process. With the `root` of its repository,
    only the definitions that it uses are run; without, that is tried if its file cannot be imported.
    If nothing fits, an adapter template is written into `scratch`. The caller must close the candidates,
    which share their processes. That leaves an `interpreter` of the caller's open.
    """
    overrides = Overrides.parse(wiring or {})
    chosen = _target(target, command, python, root, overrides.then)
    asked = list(dict.fromkeys(metrics)) or list(chosen.adapter.metrics if chosen.adapter else ())
    families = families_of(asked) if asked else list(FAMILIES.values())
    if chosen.adapter:
        families = [each for each in families_of(chosen.adapter.metrics)[:1] if each in families]
        if not families:
            raise InputError(f"{chosen.name} gives {', '.join(chosen.adapter.metrics)}, not {asked[0]}.")
    with ExitStack() as cleanup:
        name = re.split(r"[:. ]", chosen.name)[-1]
        runner: InProcess | Children
        if _is_object(target):
            runner = InProcess(target)
        else:
            home = interpreter or cleanup.enter_context(closing(Interpreter(python)))
            runner = _children(chosen, home, shared=bool(interpreter))
            if _needs_an_instance(str(target), runner):
                owner = _target(str(target).rpartition(".")[0], None, python, root)
                runner = _children(replace(owner, name=chosen.name), home, shared=bool(interpreter))
                overrides = replace(overrides, call=name)
            chosen = runner.target
        questions = [Question(each, each.forms, asked, overrides, name) for each in families]
        found = _first_wired(chosen, runner, _by_likelihood(questions, runner), num_classes, scratch)
        cleanup.pop_all()
    return [found][:most]


def _is_object(target: object) -> bool:
    return target is not None and not isinstance(target, str | PathLike)


def _children(target: Target, interpreter: Interpreter, shared: bool) -> Children:
    """A file or its package often imports a whole framework, which its metrics do not need."""
    try:
        return Children(target, interpreter, shared=shared)
    except CannotLoad:
        if not target.sliced:
            raise
    return Children(target.only_what_it_uses(), interpreter, shared=shared)


def _needs_an_instance(target: str, runner: Runner) -> bool:
    """It is `Class.method`, so the class must be built first."""
    first = [each["name"] for each in runner.outline["parameters"][:1]]
    return first == ["self"] and "." in target.rpartition(":")[2]


def _target(
    target: object, command: str | None, python: StrPath | None, root: StrPath | None, then: str = ""
) -> Target:
    if (target is None) == (command is None):
        raise InputError("Give either a TARGET or --command.")
    if command is not None:
        return targets.program_target(command)
    if _is_object(target) and python:
        raise InputError("A callable runs in this process. To use another Python, name it as file.py:name.")
    if _is_object(target):
        if then:
            raise InputError("--wire then needs a TARGET that is named as file.py:name.")
        return targets.object_target(target)
    named = targets.named_target(str(target), root)
    if then:
        second = then if ":" in then else f"{str(target).rpartition(':')[0]}:{then}"
        named = named.then(targets.named_target(second, root))
    return named.only_what_it_uses() if root else named


def _by_likelihood(questions: list[Question], runner: Runner) -> list[Question]:
    """Without `--metric`, the families whose own words are among the parameters come first."""
    outline = runner.outline
    parameters = (*outline["parameters"], *(outline["members"].get("update") or ()))
    given = {squashed(each["name"]) for each in parameters}

    def shared(question: Question) -> int:
        settings = (word for each in question.forms.settings for word in (squashed(each.name), *each.aliases))
        return len(given & {*settings, *(each.role for each in question.forms.forms)})

    return sorted(questions, key=shared, reverse=True)


def _first_wired(
    target: Target,
    runner: Runner,
    questions: Sequence[Question],
    num_classes: int | None,
    scratch: StrPath | None,
) -> tuple[Family, Candidate]:
    reasons = []
    for question in questions:
        try:
            return question.family, _wired(target, runner, question, num_classes)
        except CannotWire as error:
            reasons.append(str(error))
        except MissingPackage:
            raise
        except InputError as error:
            raise CannotWire(f"{target.name} cannot be wired: {error}.") from None
    telling = next((each for each in reasons if "--metric" in each), reasons[0])
    raise CannotWire(
        f"{target.name} cannot be wired: {telling}.{_way_out(target, runner, questions[0], scratch)}"
    )


def _wired(target: Target, runner: Runner, question: Question, num_classes: int | None) -> Candidate:
    try:
        binding = bind(runner.outline, question.forms, question.wants, question.overrides)
    except InputError as error:
        raise CannotWire(str(error)) from None
    smoke = Smoke(runner, question, binding, program=target.is_program)
    count = binding.fixed.get("num_classes") if num_classes is None else num_classes
    if count is not None and not 2 <= count <= _MOST_CLASSES:
        raise InputError(f"--num-classes takes 2 to {_MOST_CLASSES}. Code for binary masks has 2 classes")
    made = settling.wire(smoke, count)
    if not made:
        for each in smoke.attempts:
            # Tensors are our own idea.
            if each.reply.missing and not each.tensors:
                raise missing_package(target, each.reply)
        raise CannotWire(sentences.why_nothing_fits(smoke))
    _refuse_another_metric(question, made)
    picks = {key: fit.pick for key, fit in made.fits.items()}
    sentence = sentences.wiring_sentence(made, target.is_program)
    return Wired(
        target, runner, question.forms, made.wiring, picks, _limits(target, question, made), sentence
    )


def _refuse_another_metric(question: Question, made: Attempt) -> None:
    """Code that is called `dice` and computes Dice is no faulty IoU."""
    named = question.named(question.name)
    for key, fit in made.fits.items():
        if made.sheet and fit.grade < Grade.EXACT and not fit.pick.path and key not in named:
            for meant in (each.removesuffix("[]") for each in made.sheet.equals(fit.pick) if each in named):
                raise InputError(f"it computes {meant}, not {key.removesuffix('[]')}. Use --metric {meant}")


def _limits(target: Target, question: Question, made: Attempt) -> Limits:
    conventions = question.family.protocol().conventions()
    pinned = {name: value for name, value in made.binding.fixed.items() if name not in conventions}
    without = (
        made.without | made.examples.without | frozenset(target.adapter.without if target.adapter else ())
    )
    if made.wiring.one_image or not (question.forms.classes or made.wiring.compute):
        without |= {"several_images"}
    # Converting between probabilities and logits would make or break ties, so each gets cases of its own.
    sides = {each.role for each in question.forms.forms}
    without |= sides - made.wiring.roles
    takes = made.wiring.roles - {"truth", *sides}
    return Limits(takes, {**pinned, **made.examples.fixed}, without)


def _way_out(target: Target, runner: Runner, question: Question, scratch: StrPath | None) -> str:
    if target.adapter or target.is_program:
        return ""
    hint = "\nSteer the search with --wire KEY=VALUE, or with --num-classes if the class count is fixed."
    if scratch is None or not question.metrics:
        return hint
    path = Path(scratch, "adapter.py")
    # An earlier template may have been filled in since.
    if not path.exists():
        stateful = "compute" in runner.outline["members"]
        write_files({path: scripts.template(target, question.forms, question.metrics, stateful)})
    return f"{hint} Or complete the adapter template, and certify {path}:adapter."
