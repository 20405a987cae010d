"""Choose a wiring and confirm it: the form, the class count, the order, the options, batches and volumes."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache

import numpy as np

from segcert.conformance.candidates.child import Reply
from segcert.conformance.candidates.grading import Grade, Graded
from segcert.conformance.candidates.naming import keys_mentioned, words
from segcert.conformance.candidates.question import SAME
from segcert.conformance.candidates.smoke import Smoke, Tryout
from segcert.conformance.model.forms import Examples
from segcert.conformance.model.readings import gap
from segcert.fixtures.cases import Case
from segcert.reference.errors import InputError

_EIGHT_BIT_CLASSES = 16

WithClasses = Callable[[int], Examples]


def confirmed_wiring(smoke: Smoke, num_classes: int | None) -> Tryout | None:
    """The wiring to certify, or None if none is confirmed."""
    made = _with_regions(smoke, _search(smoke, num_classes) or _with_needed_option(smoke, num_classes))
    if made and made.grade <= Grade.READABLE:
        # Values that do not behave like the metric are a bug only in the form that was documented or given.
        made = smoke.attempts[0]
    if not made or (made.grade <= Grade.CONSTANT and not _is_saturated(smoke, made)):
        return None
    for refine in (_ordered, _with_options, _with_channel, _with_batches, _with_dimensions, _with_objects):
        made = refine(smoke, made)
    doubtful = frozenset(
        key for key, match in made.matches.items() if not _is_confirmed(smoke, made, key, match)
    )
    made = replace(made, dropped=doubtful)
    asked = (
        [key for keys in smoke.question.ways(metric) for key in keys] for metric in smoke.question.metrics
    )
    return made if made.matches and all(made.matches.keys() & keys for keys in asked) else None


def _is_saturated(smoke: Smoke, made: Tryout) -> bool:
    """The examples leave the metric that was asked for at 1 or undefined, as a wide tolerance does."""
    sheet = made.sheet
    readings = [each for match in made.matches.values() if sheet for each in sheet.readings(match.pick)]
    asked = bool(smoke.question.metrics) and made.binding.documented
    return asked and bool(readings) and all(each in (1, None) for each in readings)


def _is_confirmed(smoke: Smoke, made: Tryout, key: str, match: Graded) -> bool:
    """Whether a wrong value here would be the code's fault, and not that of a misreading."""
    if match.exact or not made.sheet:
        return True
    question, binding, sheet = smoke.question, made.binding, made.sheet
    named = key in sheet.names(match.pick)
    meant = sheet.says(key, match.pick) or bool(question.metrics and (named or sheet.is_alone(match.pick)))
    given = binding.documented or any((question.overrides.form, question.overrides.pick))
    if given and (question.metrics or (named and match.pick.words)):
        return True
    if made.exact or sheet.has_a_right_figure:
        return meant and (match.behaves or bool(match.pick.words))
    return (
        meant and match.behaves and not binding.guessed and (binding.lean > 1 or _is_symmetric(smoke, made))
    )


def _is_symmetric(smoke: Smoke, made: Tryout) -> bool:
    """Then it does not matter which argument is the truth."""
    other = smoke.again(made, binding=made.binding.swapped())
    return other.matches.keys() == made.matches.keys() and abs(other.error - made.error) < 1e-6


def _search(smoke: Smoke, num_classes: int | None) -> Tryout | None:
    forms, binding = smoke.question.forms, smoke.binding
    if not forms.with_classes:
        return smoke.search([forms.examples, *forms.narrower])
    usual = forms.with_classes(num_classes) if num_classes else forms.examples
    if not binding.takes("num_classes"):
        for parameter in (each for each, setting in binding.options.items() if setting.name == "num_classes"):
            told = Smoke(smoke.runner, smoke.question, binding.with_option(parameter), patient=True)
            made = told.search([usual])
            if made and made.exact and not _works_without(told, made, parameter.name):
                smoke.attempts += told.attempts
                return made
    if num_classes:
        return smoke.search([usual])
    if binding.takes("num_classes"):
        # Being right on two classes alone is a bug in code that is told the count, unless it takes no more.
        made = smoke.search([usual]) or smoke.search([forms.with_classes(2)])
        if made and (_adds_up_planes(smoke, made) or _reports_class_one(smoke, made)):
            return _as_binary(smoke, made, forms.with_classes) or made
    else:
        made = _search_for_the_count(smoke, forms.with_classes)
    if any(each.sheet for each in smoke.attempts if each.form == forms.forms[0]):
        return made
    # A crash on some kinds of plain input is a defect, which no other layout may hide.
    plain = smoke.search(forms.narrower, lambda form: form == forms.forms[0])
    return plain if not made or (plain and plain.exact >= max(made.exact, 1)) else made


def _with_needed_option(smoke: Smoke, num_classes: int | None) -> Tryout | None:
    """A default on which the code raises is none, so the parameter gets the setting that it seems to be."""
    attempts = smoke.attempts
    if not attempts or attempts[0].reply.status != "raised" or any(each.sheet for each in attempts):
        return None
    for parameter in smoke.binding.options:
        told = Smoke(smoke.runner, smoke.question, smoke.binding.with_option(parameter), patient=True)
        if (made := _search(told, num_classes)) and made.exact:
            return made
    return None


def _with_regions(smoke: Smoke, made: Tryout | None) -> Tryout | None:
    """Code for a challenge scores sets of labels, and so fits no class by class reading."""
    forms, stated = smoke.question.forms, smoke.question.regions
    if not forms.with_regions or smoke.binding.takes("num_classes"):
        return made
    # Read as code for one mask, it gives a known value for its first region alone.
    picks = [each.pick for each in made.matches.values()] if made and made.examples.fixed else []
    partly = len(picks) == 1 and bool(picks[0].path)
    if made and made.exact and not partly:
        return made
    if stated and all(stated.values()):
        own = Smoke(smoke.runner, smoke.question, smoke.binding, patient=True)
        found = own.search([forms.with_regions(stated)])
        smoke.attempts += own.attempts
        listed = made and isinstance(made.reply.result, list) and len(made.reply.result) == len(stated)
        return found if (found and found.grade > Grade.READABLE) or listed else made
    answered = (each for each in smoke.attempts if each.sheet and each.form.name == "index")
    start = made if made and made.form.name == "index" else next(answered, None)
    if start and (made or keys_mentioned(smoke.question.family, smoke.question.name)):
        guesses = (smoke.again(start, examples=forms.with_regions(each)) for each in forms.usual_regions)
        return next((each for each in guesses if each.exact), made)
    return made


def _works_without(smoke: Smoke, made: Tryout, name: str) -> bool:
    settings = {each: one for each, one in made.binding.settings.items() if each.name != name}
    by_default = smoke.again(made, binding=replace(made.binding, settings=settings))
    told = next(each for each in made.binding.settings if each.name == name)
    return by_default.exact >= made.exact and told.default != "int"


def _search_for_the_count(smoke: Smoke, with_classes: WithClasses) -> Tryout | None:
    """Code that is not told the class count reads it from the data, is binary, or has it written in."""
    made = smoke.search([smoke.question.forms.examples, with_classes(2)])
    if made and _adds_up_planes(smoke, made):
        return _as_binary(smoke, made, with_classes)
    if made and made.exact:
        if made.examples.fixed:
            return made if made.form.binary else _first_exact(smoke, made, with_classes, [3]) or made
        return _with_ceiling(smoke, made, with_classes)
    answered = [each for each in smoke.attempts if each.sheet and not each.examples.fixed]
    if not answered:
        return smoke.search([with_classes(3)])
    start = smoke.likeliest(answered)
    if start and start.grade >= Grade.MONOTONE and _sees_one_class(smoke, start):
        return smoke.likeliest([each for each in smoke.attempts if each.examples.fixed]) or made
    usual = smoke.question.forms.class_counts
    for each in [start] if start and start.grade >= Grade.MONOTONE else []:
        counts = [*(count for count in _evident_counts(each) if count <= usual[-1]), *usual]
        if found := _first_exact(smoke, each, with_classes, counts):
            return found
    # A matrix or a list of counts shows its class count by its length, though it matches nothing yet.
    for count in dict.fromkeys(filter(None, (_side(answered[0].reply.result),))):
        if count <= usual[-1] and (found := smoke.again(answered[0], examples=with_classes(count))).exact:
            return found
    return made


def _side(result: object) -> int:
    """The length of the longest list in a result, if it can be a class count."""
    parts = list(result.values()) if isinstance(result, dict) else result if isinstance(result, list) else []
    return max([len(parts) * (len(parts) > 4), *map(_side, parts[:16])])


def _adds_up_planes(smoke: Smoke, made: Tryout) -> bool:
    """It gives the same when the planes are joined into one image."""
    if not (made.form.has_planes and made.sheet):
        return False
    joined = smoke.again(made, form=made.form.wrapped("", "{}.reshape(1, 1, 1, -1)"))
    smoke.attempts.remove(joined)
    pick = next(iter(made.matches.values())).pick
    return bool(
        joined.sheet and gap(next(joined.sheet.readings(pick)), next(made.sheet.readings(pick))) < SAME
    )


def _reports_class_one(smoke: Smoke, made: Tryout) -> bool:
    """A figure under a plain name, as `iou` is and `miou` is not, is the value of class 1."""
    question, sheet = smoke.question, made.sheet
    unknown = [each.pick for each in made.matches.values() if not (each.exact or each.pick.per_class)]
    if not sheet or not unknown:
        return False
    result = question.forms.evaluate(**made.examples.ordinary[0], protocol=question.family.protocol())
    return any(
        gap(float(values[1] or 0), next(sheet.readings(pick))) < SAME
        for pick in unknown
        for key, values in result.per_class.items()
        if f"{key}[]" in sheet.names(pick)
    )


def _as_binary(smoke: Smoke, made: Tryout, with_classes: WithClasses) -> Tryout | None:
    """On a plane for each class, any F-score of binary code would pass for the accuracy."""
    binary = smoke.search([with_classes(2)], lambda form: not form.has_planes)
    return made if smoke.question.metrics and made.exact > (binary.exact if binary else 0) else binary


def _sees_one_class(smoke: Smoke, made: Tryout) -> bool:
    """It takes every label above 0, or only label 1, for the object."""
    if made.form.role != "pred":
        return False
    case = made.examples.ordinary[1]
    merged = case | {side: case[side].clip(0, 1) for side in ("truth", "pred")}
    single = case | {side: case[side] * (case[side] == 1) for side in ("truth", "pred")}
    replies = [smoke.ask(made.wiring, each) for each in (case, merged, single)]
    return replies[0].status == "value" and replies[0] in replies[1:]


def _first_exact(smoke: Smoke, start: Tryout, with_classes: WithClasses, counts: list[int]) -> Tryout | None:
    for examples in map(with_classes, dict.fromkeys(counts)):
        # One example rules out most counts, at a third of the reference's cost.
        if smoke.known(start, examples.ordinary[0]):
            guess = smoke.again(start, examples=examples)
            if guess.exact >= max(start.exact, 1):
                return guess
    return None


def _evident_counts(made: Tryout) -> Iterator[int]:
    """From the length of its values by class, or from a perfect score that absent classes have lowered."""
    present = made.examples.perfect["num_classes"]
    for match in made.matches.values():
        *_, perfect = made.sheet.readings(match.pick) if made.sheet else [None]
        if isinstance(perfect, list) and 2 < len(perfect) < 1000:
            yield from (len(perfect), len(perfect) + 1)
        elif isinstance(perfect, float) and 0.004 < perfect < 0.99:
            yield from (round(present / perfect), round((present - 1) / perfect) + 1)


def _with_ceiling(smoke: Smoke, made: Tryout, with_classes: WithClasses) -> Tryout:
    """If absent classes are left out, a count that is written in shows only on a case with more classes."""

    def fits(count: int) -> bool:
        return smoke.known(made, with_classes(count).ordinary[0]) >= made.exact

    low, high = made.examples.perfect["num_classes"], smoke.question.forms.class_counts[-1]
    if not fits(high):
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if fits(middle) else (low, middle)
        # At 16 an index in 8 bits wraps, which is for the engine to prove.
        if (
            low != _EIGHT_BIT_CLASSES
            or smoke.ask(made.wiring, with_classes(high).ordinary[0]).status != "value"
        ):
            return replace(made, examples=with_classes(low))
    if made.exact < len(made.matches):
        # Pixel accuracy is right under any count, and may stand beside a mean that has one written in.
        counts = [*_evident_counts(made), *smoke.question.forms.class_counts[:-2]]
        guesses = (
            smoke.again(made, examples=with_classes(each)) for each in dict.fromkeys(counts) if 1 < each < 200
        )
        return next((each for each in guesses if each.exact > made.exact), made)
    return made


def _ordered(smoke: Smoke, made: Tryout) -> Tryout:
    """The better order for unnamed sides. Named sides that only fit the other way round are refused."""
    binding, over = made.binding, smoke.question.overrides
    if (
        len(binding.preds) > 1
        or over.truth
        or over.pred
        or (binding.named and made.exact == len(made.matches))
    ):
        return made
    other = smoke.again(made, binding=binding.swapped())
    if other.exact < made.exact or (binding.named and other.exact == made.exact):
        return made
    as_named, swapped = (
        [smoke.known(each, case) for case in made.examples.lopsided] for each in (made, other)
    )
    if not binding.named:
        return other if (other.exact, sum(swapped)) > (made.exact, sum(as_named)) else made
    if any(a and not b for a, b in zip(as_named, swapped, strict=True)) or (
        made.exact and not smoke.question.metrics
    ):
        return made
    raise InputError(
        f"its arguments look swapped: it gives the known values only with the prediction in "
        f"`{binding.truth.name}` and the truth in `{binding.preds[0].name}`. "
        "Mend that, or say which is the truth with --wire truth=PARAMETER"
    )


@cache
def _shown(change: Callable[[Case], Case], examples: Examples) -> Case:
    return change(examples.ordinary[0])


def _with_options(smoke: Smoke, made: Tryout) -> Tryout:
    """An optional parameter gets a setting only if it then moves the value just as that setting should."""
    for parameter, setting in made.binding.options.items():
        if setting.shown and not made.binding.takes(setting.name):
            case = _shown(setting.shown, made.examples)
            other = smoke.again(made, binding=made.binding.with_option(parameter))
            if smoke.known(other, case) >= other.exact >= max(made.exact, smoke.known(made, case) + 1):
                made = other
    return made


def _with_channel(smoke: Smoke, made: Tryout) -> Tryout:
    """Binary torch code often squeezes a channel axis. Without one it would squeeze an image of one row."""
    wider = made.form.wrapped(" with a channel axis", "{}[:, None]")
    binary = made.examples.fixed.get("num_classes") == 2
    if not (made.tensors and made.exact and binary and wider in smoke.forms(made.examples)):
        return made
    other = smoke.again(made, form=wider)
    return other if other.exact >= made.exact else made


def _with_batches(smoke: Smoke, made: Tryout) -> Tryout:
    """A batch of one image also fits code that was written for single images."""
    case = made.examples.several
    if not case or made.form.one_image or smoke.question.overrides.batch:
        return made
    reply = smoke.ask(made.wiring, case)
    refused = _is_refusal(smoke, made, case, reply)
    wrong = reply.status == "value" and made.exact and not smoke.known(made, case, reply)
    if not refused and (made.binding.documented or not wrong):
        return made
    lone = made.form.without_batch_axis()
    if lone in smoke.forms(made.examples):
        alone = smoke.again(made, form=lone)
        if (alone.grade, alone.exact) >= (made.grade, made.exact):
            return alone
    # It needs the axis. The documented interface then also promises several images.
    # A total over the batch is for the caller to divide.
    returned = (name for each in smoke.runner.outline["returns"].values() for name in each)
    totals = not refused and any({"total", "sum"} & {*words(name)} for name in returned)
    if totals or (refused and (reply.status == "value" or not made.binding.documented)):
        return replace(made, wiring=replace(made.wiring, one_image=True))
    return made


def _with_dimensions(smoke: Smoke, made: Tryout) -> Tryout:
    """Code may be for planes or for volumes alone. A crash on every plane is otherwise a defect."""
    if _squeezes(smoke, made):
        made = replace(made, without=made.without | {"thin"})
    case = made.examples.volume
    if case and _is_refusal(smoke, made, case, smoke.ask(made.wiring, case)):
        return replace(made, without=made.without | {"volume"})
    if "plane" in made.without:
        cause = smoke.ask(made.wiring, smoke.question.forms.examples.ordinary[0]).cause
        for_volumes = cause == "refusal" or re.search("(?i)3_?d|volum|voxel", smoke.question.name)
        promised = made.binding.documented or smoke.runner.outline["planes"]
        if not for_volumes and (promised or cause == "slip"):
            return replace(made, without=made.without - {"plane"})
    return made


def _squeezes(smoke: Smoke, made: Tryout) -> bool:
    """It takes an image of one row or column for another layout, as code that squeezes a channel does."""
    if made.binding.documented or not (made.tensors and made.exact and smoke.question.forms.classes):
        return False
    several = None if made.wiring.one_image else made.examples.several
    cases = [made.examples.ordinary[0], *filter(None, [several])]

    def thin(case: Case, shape: tuple[int, int]) -> Case:
        arrays = {name: each for name, each in case.items() if isinstance(each, np.ndarray)}
        return case | {name: each.reshape(*each.shape[:-2], *shape) for name, each in arrays.items()}

    lines = ((case, thin(case, shape)) for case in cases for shape in ((1, -1), (-1, 1)))
    return any(smoke.known(made, line) < smoke.known(made, case) for case, line in lines)


def _with_objects(smoke: Smoke, made: Tryout) -> Tryout:
    """A distance may refuse an empty mask. That is no fault of the Dice that the same call returns."""
    case = made.examples.ordinary[0]
    if case.get("num_classes") != 2 or "pred" not in case or not (made.sheet and made.sheet.has_a_distance):
        return made
    replies = (smoke.ask(made.wiring, case | {side: case[side] * 0}) for side in ("truth", "pred"))
    sides = ["occupied({})" if each.cause in ("refusal", "shape") else "{}" for each in replies]
    if set(sides) == {"{}"}:
        return made
    other = smoke.again(made, form=made.form.wrapped(" that hold an object", *sides))
    return replace(other, without=made.without, wiring=replace(other.wiring, one_image=made.wiring.one_image))


def _is_refusal(smoke: Smoke, made: Tryout, case: Case, reply: Reply) -> bool:
    """It raised, or returned another shape. A hang or crash is no refusal, and is left to the engine."""
    return reply.status not in ("timeout", "crashed") and None in smoke.errors(made, case, reply)
