"""Code that is not told the class count reads it from the data, is binary, or has it written in."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from segcert.conformance.candidates.fits import Grade
from segcert.conformance.candidates.smoke import Attempt, Smoke
from segcert.conformance.model.forms import Examples

_EIGHT_BIT_CLASSES = 16

WithClasses = Callable[[int], Examples]


def search_with_own_count(smoke: Smoke, with_classes: WithClasses) -> Attempt | None:
    """Its `examples` have the class count as `fixed`, if there is one."""
    made = smoke.search([smoke.question.forms.examples, with_classes(2)])
    if made and made.grade == Grade.EXACT:
        if made.examples.fixed:
            return made if made.form.binary else _first_exact(smoke, made, with_classes, [3]) or made
        return _with_ceiling(smoke, made, with_classes)
    answered = [each for each in smoke.attempts if each.sheet and not each.examples.fixed]
    if not answered:
        return smoke.search([with_classes(3)])
    start = smoke.likeliest(answered)
    if not start or start.grade < Grade.MONOTONE:
        return made
    if _sees_one_class(smoke, start):
        return smoke.likeliest([each for each in smoke.attempts if each.examples.fixed]) or made
    usual = smoke.question.forms.class_counts
    counts = [*(each for each in _evident_counts(start) if each <= usual[-1]), *usual]
    return _first_exact(smoke, start, with_classes, counts) or made


def _sees_one_class(smoke: Smoke, made: Attempt) -> bool:
    """It takes every label above 0, or only label 1, for the object."""
    if made.form.role != "pred":
        return False
    case = made.examples.ordinary[1]
    merged = case | {side: case[side].clip(0, 1) for side in ("truth", "pred")}
    single = case | {side: case[side] * (case[side] == 1) for side in ("truth", "pred")}
    replies = [smoke.ask(made.wiring, each) for each in (case, merged, single)]
    return replies[0].status == "value" and replies[0] in replies[1:]


def _first_exact(
    smoke: Smoke, start: Attempt, with_classes: WithClasses, counts: list[int]
) -> Attempt | None:
    for examples in map(with_classes, dict.fromkeys(counts)):
        # One example rules out most counts, at a third of the reference's cost.
        if smoke.matches(start, examples.ordinary[0]):
            guess = smoke.again(start, examples=examples)
            if guess.grade == Grade.EXACT:
                return guess
    return None


def _evident_counts(made: Attempt) -> Iterator[int]:
    """From the length of its values by class, or from a perfect score that absent classes have lowered."""
    present = made.examples.perfect["num_classes"]
    for fit in made.fits.values():
        *_, perfect = made.sheet.readings(fit.pick) if made.sheet else [None]
        if isinstance(perfect, list) and 2 < len(perfect) < 1000:
            yield from (len(perfect), len(perfect) + 1)
        elif isinstance(perfect, float) and 0.004 < perfect < 0.99:
            yield from (round(present / perfect), round((present - 1) / perfect) + 1)


def _with_ceiling(smoke: Smoke, made: Attempt, with_classes: WithClasses) -> Attempt:
    """If absent classes are left out, a count that is written in shows only on a case with more classes."""

    def fits(count: int) -> bool:
        return smoke.matches(made, with_classes(count).ordinary[0]) >= made.exact

    low, high = made.examples.perfect["num_classes"], smoke.question.forms.class_counts[-1]
    if fits(high):
        return made
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if fits(middle) else (low, middle)
    if low == _EIGHT_BIT_CLASSES and smoke.ask(made.wiring, with_classes(high).ordinary[0]).status == "value":
        # That is where an index in 8 bits wraps, which is for the engine to prove.
        return made
    return replace(made, examples=with_classes(low))
