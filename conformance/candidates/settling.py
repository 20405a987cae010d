"""Find a form that fits, then settle what the ordinary examples leave open: order, batches and volumes."""

from dataclasses import replace

from segcert.conformance.candidates.child import Reply
from segcert.conformance.candidates.class_counts import search_with_own_count
from segcert.conformance.candidates.fits import Grade
from segcert.conformance.candidates.smoke import Attempt, Smoke
from segcert.fixtures.cases import Case
from segcert.reference.errors import InputError


def wire(smoke: Smoke, num_classes: int | None) -> Attempt | None:
    """The wiring to certify, or None if none is clearly meant."""
    made = _search(smoke, num_classes)
    if made and made.grade == Grade.READABLE:
        # Values that do not behave like the metric are a bug only if the form is beyond doubt.
        plainest = smoke.attempts[0]
        told = plainest.binding.canonical or smoke.question.overrides.form
        made = plainest if told and plainest.grade else None
    return made and _with_volumes(smoke, _with_batches(smoke, _with_channel(smoke, _ordered(smoke, made))))


def _search(smoke: Smoke, num_classes: int | None) -> Attempt | None:
    forms = smoke.question.forms
    if not forms.with_classes:
        return smoke.search([forms.examples, *forms.narrower])
    if num_classes:
        return smoke.search([forms.with_classes(num_classes)])
    if any(each.name == "num_classes" for each in smoke.binding.settings.values()):
        # Being right on two classes alone is a bug in code that is told the count, unless it takes no more.
        return smoke.search([forms.examples]) or smoke.search([forms.with_classes(2)])
    return search_with_own_count(smoke, forms.with_classes)


def _ordered(smoke: Smoke, made: Attempt) -> Attempt:
    """The better order for unnamed sides. Named sides that only fit the other way round are refused."""
    binding, over = made.binding, smoke.question.overrides
    if len(binding.preds) > 1 or over.truth or over.pred or (binding.named and made.exact == len(made.fits)):
        return made
    other = smoke.again(made, binding=binding.swapped())
    if other.exact < made.exact or (binding.named and other.exact == made.exact):
        return made
    own, swapped = ([smoke.matches(each, case) for case in made.examples.lopsided] for each in (made, other))
    if not binding.named:
        return other if (other.exact, sum(swapped)) > (made.exact, sum(own)) else made
    if any(a and not b for a, b in zip(own, swapped, strict=True)):
        return made
    raise InputError(
        f"its arguments look swapped: it gives the known values only with the prediction in "
        f"`{binding.truth.name}` and the truth in `{binding.preds[0].name}`. "
        "Mend that, or say which is the truth with --wire truth=PARAMETER"
    )


def _with_channel(smoke: Smoke, made: Attempt) -> Attempt:
    """Binary torch code often squeezes a channel axis. Without one it would squeeze an image of one row."""
    wider = made.form.wrapped(" with a channel axis", "{}[:, None]")
    binary = made.examples.fixed.get("num_classes") == 2
    if not (made.tensors and made.exact and binary and wider in smoke.forms(made.examples)):
        return made
    other = smoke.again(made, form=wider)
    return other if other.exact >= made.exact else made


def _with_batches(smoke: Smoke, made: Attempt) -> Attempt:
    """A batch of one image also fits code that was written for single images."""
    case = made.examples.several
    if not case or made.form.one_image or smoke.question.overrides.batch:
        return made
    reply = smoke.ask(made.wiring, case)
    refused = _is_refusal(smoke, made, case, reply)
    wrong = reply.status == "value" and made.exact and not smoke.matches(made, case, reply)
    if not refused and (made.binding.canonical or not wrong):
        return made
    lone = made.form.without_batch_axis()
    if lone in smoke.forms(made.examples):
        alone = smoke.again(made, form=lone)
        if (alone.grade, alone.exact) >= (made.grade, made.exact):
            return alone
    # It needs the axis. The documented interface then also promises several images.
    if refused and (reply.status == "value" or not made.binding.canonical):
        return replace(made, wiring=replace(made.wiring, one_image=True))
    return made


def _with_volumes(smoke: Smoke, made: Attempt) -> Attempt:
    case = made.examples.volume
    if case and _is_refusal(smoke, made, case, smoke.ask(made.wiring, case)):
        return replace(made, without=made.without | {"volume"})
    return made


def _is_refusal(smoke: Smoke, made: Attempt, case: Case, reply: Reply) -> bool:
    """It raised, or returned another shape. A hang or crash is no refusal, and is left to the engine."""
    errors = (smoke.question.error(case, reply, key, fit.pick, made.form) for key, fit in made.fits.items())
    return reply.status not in ("timeout", "crashed") and None in errors
