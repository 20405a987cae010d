"""From a TARGET to a candidate that the engine can ask."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from segcert.conformance.candidates import scripts, sentences, targets
from segcert.conformance.candidates.binding import bind
from segcert.conformance.candidates.choosing import confirmed_wiring
from segcert.conformance.candidates.methods import frames
from segcert.conformance.candidates.naming import keys_mentioned
from segcert.conformance.candidates.overrides import Overrides
from segcert.conformance.candidates.question import SAME, Question
from segcert.conformance.candidates.runners import Children, InProcess, Interpreter, Runner, missing_package
from segcert.conformance.candidates.smoke import Smoke, Tryout
from segcert.conformance.candidates.targets import Target
from segcert.conformance.candidates.wired import Wired
from segcert.conformance.families import FAMILIES, families_of
from segcert.conformance.model.calls import Candidate, CannotLoad, CannotWire, Limits, NoMetric
from segcert.conformance.model.documents import StrPath, write_files
from segcert.conformance.model.family import Family
from segcert.conformance.model.forms import names, squashed
from segcert.reference.errors import InputError
from segcert.reference.regions import Regions

_MOST_CLASSES = 1000
_AMBIGUOUS = names("threshold thresh thr th")


def connect(target: object, **options: Any) -> tuple[Family, Candidate]:
    """The first that `connect_all` finds."""
    return connect_all(target, **options)[0]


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
    families: Collection[str] = (),
    regions: Regions | None = None,
) -> list[tuple[Family, Candidate]]:
    """Load the target or the command, and find how to call it for each family of metrics that it gives.

    `target` is text, or a function, class or accumulator of this process. With the `root` of its repository,
    only the definitions that it uses are run; without, that is tried if its file cannot be imported.
    Without `metrics`, `families` may name the only ones to try.
    If nothing fits, an adapter template is written into `scratch`. The caller must close the candidates,
    which share their processes. That leaves an `interpreter` of the caller's open.
    """
    overrides = Overrides.parse(wiring or {})
    chosen = _target(target, command, python, root, overrides.then)
    asked = list(dict.fromkeys(metrics)) or list(chosen.adapter.metrics if chosen.adapter else ())
    tried = families_of(asked) if asked else [FAMILIES[name] for name in families or FAMILIES]
    if chosen.adapter:
        tried = [each for each in families_of(chosen.adapter.metrics)[:1] if each in tried]
        if not tried:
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
        is_layer = "forward" in runner.outline["members"]
        questions = _by_likelihood(
            [Question(each, asked, overrides, name, regions, is_layer) for each in tried], runner
        )
        try:
            found = _all_wired(chosen, runner, questions, num_classes)
        except NoMetric as error:
            raise NoMetric(f"{chosen.name} cannot be judged: {error}.") from None
        except CannotWire as error:
            way_out = _way_out(chosen, runner, questions[0], scratch)
            raise CannotWire(f"{chosen.name} cannot be judged: {error}.{way_out}") from None
        except CannotLoad:
            raise
        except InputError as error:
            raise CannotWire(f"{chosen.name} cannot be judged: {error}.") from None
        candidates = [
            (question.family, _candidate(chosen, runner, question, made)) for question, made in found
        ]
        cleanup.pop_all()
    return candidates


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


def _is_mentioned(question: Question, runner: Runner) -> bool:
    """Its name, a method or a variable that it returns has the name of one of the family's metrics."""
    returned = (name for each in runner.outline["returns"].values() for name in each)
    named = any(map(question.named, (*runner.outline["returns"], *returned)))
    return named or bool(keys_mentioned(question.family, question.name))


def _by_likelihood(questions: list[Question], runner: Runner) -> list[Question]:
    """The families whose words are among the parameters come first, and then those that its name has."""
    outline = runner.outline
    parameters = (*outline["parameters"], *(outline["members"].get("update") or ()))
    given = {squashed(each["name"]) for each in parameters}
    if "loss" in questions[0].name.lower():
        # On certain predictions many a loss equals a metric that it was never meant to be.
        questions = [each for each in questions if "loss" in each.family.metrics] or questions

    def rank(question: Question) -> tuple[int, bool, bool]:
        settings = (word for each in question.forms.settings for word in (squashed(each.name), *each.aliases))
        shared = len(given & {*settings, *(each.role for each in question.forms.forms)} - _AMBIGUOUS)
        return shared, bool(question.named(question.name)), _is_mentioned(question, runner)

    return sorted(questions, key=rank, reverse=True) if len(questions) > 1 else questions


def _all_wired(
    target: Target, runner: Runner, questions: Sequence[Question], num_classes: int | None
) -> list[tuple[Question, Tryout]]:
    """Each part of the result goes to one family: the first that knows its value, or else that names it."""
    found: list[tuple[Question, Tryout]] = []
    errors = []
    for question in questions:
        mentioned = _is_mentioned(question, runner)
        if found and not any(_leaves_room(made, question, mentioned) for _, made in found):
            continue
        try:
            patient = bool(question.metrics) or mentioned or question is questions[0]
            found.append((question, _wired(target, runner, question, num_classes, patient)))
        except CannotWire as error:
            errors.append(error)
    if not found:
        raise next((each for each in errors if isinstance(each, NoMetric)), errors[0])
    taken = [(made, key, match) for _, made in found for key, match in made.matches.items()]
    taken.sort(key=lambda each: (not each[2].exact, not each[2].behaves))
    lost = [
        (made, key)
        for index, (made, key, match) in enumerate(taken)
        for other, _, earlier in taken[:index]
        if other is not made
        and other.binding.frame.callee == made.binding.frame.callee
        and match.pick.overlaps(earlier.pick)
    ]
    for matching in (made for each, made in found if each.forms.averages_others):
        if any((matching, key) not in lost for key in matching.matches):
            lost += _means_over_matches(found, matching)
    kept = [
        (each, replace(made, ceded=frozenset(key for one, key in lost if one is made)))
        for each, made in found
    ]
    kept = [(each, made) for each, made in kept if made.matches]
    return sorted(kept, key=lambda each: not each[1].exact)[:1] if questions[0].metrics else kept


def _means_over_matches(
    found: Sequence[tuple[Question, Tryout]], matching: Tryout
) -> Iterator[tuple[Tryout, str]]:
    """Other families' figures that, given several objects, are no known value of the whole foreground."""
    objects = matching.examples.ordinary[0]
    for question, made in found:
        like = made.examples.ordinary[0]
        # A family that takes records, and no arrays, matches objects too.
        if made is matching or not isinstance(like["truth"], np.ndarray):
            continue
        if "pred" not in like or not matching.sheet:
            yield from ((made, key) for key in made.matches)
            continue
        whole = like | {
            side: np.array(objects[side] > 0, like[side].dtype, ndmin=like[side].ndim)
            for side in ("truth", "pred")
        }
        for key, match in made.matches.items():
            error = question.error(whole, matching.sheet.replies[0], key, match.pick, None)
            if error is None or error > SAME:
                yield made, key


def _leaves_room(made: Tryout, question: Question, mentioned: bool) -> bool:
    """Another family may know a value that this one does not."""
    if made.exact < len(made.matches) or question.metrics or not made.sheet:
        return not made.exact or not question.metrics
    rest = [
        each
        for each in made.sheet.everywhere
        if not any(each.overlaps(one.pick) for one in made.matches.values())
    ]
    return any(not each.per_class for each in rest) or (mentioned and made.wiring.callee != "candidate")


def _wired(
    target: Target, runner: Runner, question: Question, num_classes: int | None, patient: bool
) -> Tryout:
    errors = []
    for frame, parameters in frames(runner.outline, question.wants, question.overrides):
        try:
            binding = bind(frame, parameters, question.forms, question.overrides)
        except CannotWire as error:
            errors.append(error)
            continue
        count = binding.fixed.get("num_classes") if num_classes is None else num_classes
        if count is not None and not 2 <= count <= _MOST_CLASSES:
            raise InputError(f"--num-classes takes 2 to {_MOST_CLASSES}. Code for binary masks has 2 classes")
        smoke = Smoke(runner, question, binding, patient=patient)
        if made := confirmed_wiring(smoke, count):
            _refuse_another_metric(question, made)
            return made
        # Tensors are our own idea, as are the objects of pycocotools.
        for each in smoke.attempts:
            if each.reply.missing and not each.tensors and each.form.name != "pycocotools":
                raise missing_package(target, each.reply)
        errors.append(sentences.why_nothing_fits(smoke))
    raise errors[0]


def _refuse_another_metric(question: Question, made: Tryout) -> None:
    """Code that is called `dice` and computes Dice is no faulty IoU."""
    for key, match in made.matches.items():
        named = made.sheet.names(match.pick) if made.sheet and not match.exact else []
        if made.sheet and not match.pick.path and key not in named:
            for meant in (each.removesuffix("[]") for each in made.sheet.equals(match.pick) if each in named):
                raise InputError(f"it computes {meant}, not {key.removesuffix('[]')}. Use --metric {meant}")


def _candidate(target: Target, runner: Runner, question: Question, made: Tryout) -> Candidate:
    conventions, forms = question.family.protocol().conventions(), question.forms
    pinned = {name: value for name, value in made.binding.fixed.items() if name not in conventions}
    without = made.without | frozenset(target.adapter.without if target.adapter else ())
    if made.wiring.one_image or not (forms.classes or made.wiring.compute):
        without |= {"several_images"}
    # Converting between probabilities and logits would make or break ties, so each gets cases of its own.
    sides = {each.role for each in forms.forms}
    without |= sides - made.wiring.roles
    idle = {each.name for each in forms.settings if each.keys and not each.keys & made.matches.keys()}
    fixed, picks = {**pinned, **made.examples.fixed}, {key: each.pick for key, each in made.matches.items()}
    spared = {
        # A function that returns counts sees one batch, and its caller adds them up.
        "scale_24_bits": not made.wiring.compute and all(each.counted for each in picks.values()),
        # Scores come from one model, whose classes the code was written for.
        "over_256_classes": made.wiring.scored and "num_classes" not in fixed,
        # A binary prediction comes from a threshold.
        "predicted_ignore": fixed.get("num_classes") == 2 and "num_classes" not in made.wiring.roles,
    }
    takes = made.wiring.roles - {"truth", *sides, *idle}
    limits = Limits(takes, fixed, without, frozenset(filter(spared.get, spared)))
    sentence = sentences.wiring_sentence(made, target.is_program)
    return Wired(target, runner, forms, made.wiring, picks, limits, sentence)


def _way_out(target: Target, runner: Runner, question: Question, scratch: StrPath | None) -> str:
    if target.adapter or target.is_program:
        return ""
    hint = "\nSay how to call it with --wire KEY=VALUE, or with --num-classes N if its class count is fixed."
    if scratch is None or not question.metrics:
        return hint
    path = Path(scratch, "adapter.py")
    # An earlier template may have been filled in since.
    if not path.exists():
        stateful = "compute" in runner.outline["members"]
        write_files({path: scripts.template(target, question.forms, question.metrics, stateful)})
    return f"{hint} Or complete the adapter template, and certify {path}:adapter."
