"""Once a form fits, settle what the ordinary examples leave open: order, class count, batches and volumes."""

from collections.abc import Iterator
from dataclasses import replace

from segcert.conformance.candidates.fits import Grade
from segcert.conformance.candidates.runners import Reply
from segcert.conformance.candidates.smoke import Attempt, Smoke
from segcert.fixtures.cases import Case
from segcert.reference.errors import InputError

_MOST_CLASSES = 200
_USUAL_COUNTS = (3, 5, 6, 7, 8, 11, 12, 13, 19, 20, 21, 150)
_EIGHT_BIT_CLASSES = 16


def wire(smoke: Smoke, num_classes: int | None) -> Attempt | None:
    """The wiring to certify, or None if nothing is clearly meant."""
    forms = smoke.question.forms
    told = any(each.name == "num_classes" for each in smoke.binding.settings.values())
    if not forms.with_classes or (told and not num_classes):
        binary = [forms.with_classes(2)] if forms.with_classes else []
        made = smoke.search([forms.examples, *forms.narrower])
        # Code that is told the class count is only binary if it takes nothing else.
        made = made or smoke.search(binary)
    elif num_classes:
        made = smoke.search([forms.with_classes(num_classes)])
    else:
        made = _with_own_class_count(smoke)
    if not made:
        return None
    if made.grade == Grade.READABLE:
        first = smoke.attempts[0]
        if not (first.binding.canonical and first.grade):
            return None
        made = first
    return _with_volumes(smoke, _with_batches(smoke, _ordered(smoke, made)))


def _with_own_class_count(smoke: Smoke) -> Attempt | None:
    """Code that is not told the class count reads it from the data, is binary, or has it written in."""
    forms = smoke.question.forms
    assert forms.with_classes
    made = smoke.search([forms.examples, forms.with_classes(2)])
    if made and made.grade == Grade.EXACT and not made.examples.fixed:
        return _with_ceiling(smoke, made)
    if made and made.grade == Grade.EXACT:
        three = smoke.again(made, examples=forms.with_classes(3)) if not made.form.binary else made
        return three if three.grade == Grade.EXACT else made
    answered = [each for each in smoke.attempts if each.sheet and not each.examples.fixed]
    for start in filter(None, [max(answered, key=lambda each: each.grade, default=None)]):
        for count in dict.fromkeys(_likely_counts(start)):
            guess = smoke.again(start, examples=forms.with_classes(count))
            if guess.grade == Grade.EXACT:
                return guess
            smoke.attempts.remove(guess)
    if not answered:
        return smoke.search([forms.with_classes(3)]) or made
    return made


def _likely_counts(made: Attempt) -> Iterator[int]:
    """From the length of its values by class, or from its mean over more classes than there are."""
    present = made.examples.perfect["num_classes"]
    for fit in made.fits.values():
        assert made.sheet
        perfect = made.sheet.levels(fit.pick)[-1]
        if fit.pick.per_class:
            length = len(fit.pick.read(made.reply.result, range(present)) or ())  # type: ignore[arg-type]
            yield from (each for each in (length, length + 1) if 2 < each <= 1000)
        elif perfect and 0.004 < perfect < 0.99:
            yield from (round(present / perfect), round((present - 1) / perfect) + 1)
    yield from _USUAL_COUNTS


def _with_ceiling(smoke: Smoke, made: Attempt) -> Attempt:
    """A class count that is written in shows only on a case with more classes."""
    with_classes = smoke.question.forms.with_classes
    assert with_classes

    def fits(count: int) -> bool:
        return smoke.matches(made, with_classes(count).ordinary[0]) >= made.exact

    low, high = made.examples.perfect["num_classes"], _MOST_CLASSES
    if fits(high):
        return made
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if fits(middle) else (low, middle)
    answers_beyond = smoke.ask(made.wiring, with_classes(high).ordinary[0]).status == "value"
    if low == _EIGHT_BIT_CLASSES and answers_beyond:
        # That is where an index in 8 bits wraps, which is for the engine to prove.
        return made
    return replace(made, examples=with_classes(low))


def _ordered(smoke: Smoke, made: Attempt) -> Attempt:
    """The better order for unnamed sides. Named sides that only fit the other way round are refused."""
    over = smoke.question.overrides
    if len(made.binding.preds) > 1 or over.truth or over.pred:
        return made
    if made.binding.named and made.exact == len(made.fits):
        return made
    other = smoke.again(made, binding=made.binding.swapped())
    own, swapped = ([smoke.matches(each, case) for case in made.examples.lopsided] for each in (made, other))
    if not made.binding.named:
        return other if (other.exact, sum(swapped)) > (made.exact, sum(own)) else made
    if other.exact > made.exact and not any(a and not b for a, b in zip(own, swapped, strict=True)):
        truth, pred = made.binding.truth.name, made.binding.preds[0].name
        raise InputError(
            f"its arguments look swapped: it gives the known values only with the prediction in `{truth}` and "
            f"the truth in `{pred}`. Mend that, or say which is which with --wire truth=PARAMETER"
        )
    return made


def _with_batches(smoke: Smoke, made: Attempt) -> Attempt:
    """A batch of one image fits code that was written for single images too."""
    case = made.examples.several
    if not case or made.form.one_image or smoke.question.overrides.batch:
        return made
    reply = smoke.ask(made.wiring, case)
    readable = _is_readable(smoke, made, case, reply)
    if readable and (made.binding.canonical or smoke.matches(made, case, reply) >= min(made.exact, 1)):
        return made
    lone = made.form.without_batch_axis()
    if lone in smoke.forms(made.examples):
        alone = smoke.again(made, form=lone)
        if (alone.grade, alone.exact) >= (made.grade, made.exact):
            return alone
    one_at_a_time = reply.status == "value" or (reply.status == "raised" and not made.binding.canonical)
    return (
        replace(made, wiring=replace(made.wiring, one_image=True)) if one_at_a_time and not readable else made
    )


def _with_volumes(smoke: Smoke, made: Attempt) -> Attempt:
    case = made.examples.volume
    if not case or _is_readable(smoke, made, case, smoke.ask(made.wiring, case)):
        return made
    return replace(made, without=made.without | {"volume"})


def _is_readable(smoke: Smoke, made: Attempt, case: Case, reply: Reply) -> bool:
    return all(smoke.question.error(case, reply, key, fit.pick) is not None for key, fit in made.fits.items())
