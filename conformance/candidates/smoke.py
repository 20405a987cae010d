"""The smoke stage: try the usual input forms on ordinary cases, and keep the one that the code means."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from segcert.conformance.candidates.binding import Binding
from segcert.conformance.candidates.child import Reply
from segcert.conformance.candidates.fits import SAME, Fit, Grade, Sheet
from segcert.conformance.candidates.question import Question
from segcert.conformance.candidates.runners import Job, Runner
from segcert.conformance.candidates.wiring import Wiring
from segcert.conformance.model.calls import Call
from segcert.conformance.model.forms import Examples, Form
from segcert.fixtures.cases import Case

FIRST_SECONDS = 30.0
"""For calls until one is answered, which may have to import or compile something."""
LATER_SECONDS = 10.0
_MOST_LOSSES = {"timeout": 2, "crashed": 4}
_CLOSE = 0.02


@dataclass(frozen=True, eq=False)
class Attempt:
    """One wiring, and how it did on one set of examples."""

    binding: Binding
    form: Form
    tensors: bool
    examples: Examples
    wiring: Wiring
    reply: Reply
    """The first value that it gave, or else its first failure."""
    sheet: Sheet | None = None
    without: frozenset[str] = field(default_factory=frozenset)

    @property
    def fits(self) -> dict[str, Fit]:
        return self.sheet.fits if self.sheet else {}

    @property
    def grade(self) -> Grade:
        """One right metric shows that the input form is right, whatever the others give."""
        return max((fit.grade for fit in self.fits.values()), default=Grade.NONE)

    @property
    def exact(self) -> int:
        return sum(fit.grade == Grade.EXACT for fit in self.fits.values())

    @property
    def error(self) -> float:
        return min((fit.error for fit in self.fits.values()), default=math.inf)


class Smoke:
    """Tries wirings of one candidate for one family, and remembers each."""

    def __init__(self, runner: Runner, question: Question, binding: Binding, *, program: bool) -> None:
        self.question, self.binding = question, binding
        self.attempts: list[Attempt] = []
        self._runner, self._program = runner, program
        self._seconds = FIRST_SECONDS
        self._losses: list[Reply] = []
        self._has_torch = True

    def search(self, sets: Sequence[Examples]) -> Attempt | None:
        """The attempt that the code most likely means, if any gave a value."""
        chosen = self.question.overrides.array
        arrays = [chosen == "torch"] if chosen else [False, True][: 1 + self._runner.outline["torch"]]
        found = self._first_sure(sets, arrays)
        if not found and not chosen and len(arrays) == 1 and self._best_grade() < Grade.LIKELY:
            # Code can use a tensor's methods without ever naming torch.
            found = self._first_sure(sets, [True])
        return found or self.likeliest(self.attempts)

    def likeliest(self, attempts: Sequence[Attempt]) -> Attempt | None:
        """The plainest attempt with the best grade, unless another comes very close to a known value.

        A wrong value is what certification looks for, so being somewhat less wrong is no reason to rewire.
        """
        graded = [each for each in attempts if each.grade]
        behaving = (each for each in graded if each.grade >= Grade.MONOTONE)
        graded = [each for each in behaving if each.sheet and each.sheet.has_a_right_figure] or graded
        if not graded:
            return None
        chosen, plainest = max(graded, key=lambda each: each.grade), self.attempts[0]
        if plainest.binding.canonical and plainest in graded and plainest.grade >= Grade.MONOTONE:
            chosen = plainest
        closest = min(graded, key=lambda each: (each.grade < Grade.LIKELY, each.error))
        very_close = closest.grade >= Grade.LIKELY and closest.error < min(_CLOSE, chosen.error / 5)
        return closest if very_close else chosen

    def attempt(self, binding: Binding, form: Form, tensors: bool, examples: Examples) -> Attempt:
        """Spell the settings in each way until a value comes, then ask the other examples."""
        first, *others = (*examples.ordinary, examples.perfect)
        tried = []
        for wiring in binding.wirings(form, tensors):
            tried.append(Attempt(binding, form, tensors, examples, wiring, self.ask(wiring, first)))
            if (
                self._program
                or _is_defined(tried[-1].reply)
                or tried[-1].reply.status in ("adapter", "declined")
            ):
                break
        made = tried[-1] if _is_defined(tried[-1].reply) else tried[0]
        # The likeliest form gets a second chance, as a bug may strike on just one example.
        if made.reply.status == "value" or not self.attempts:
            replies = [made.reply, *(self.ask(made.wiring, case) for case in others)]
            for reply in (each for each in replies if each.status == "value"):
                made = replace(made, reply=reply, sheet=Sheet(self.question, form, examples, replies))
                break
        self.attempts.append(made)
        return made

    def again(
        self,
        made: Attempt,
        *,
        binding: Binding | None = None,
        form: Form | None = None,
        examples: Examples | None = None,
    ) -> Attempt:
        return self.attempt(
            binding or made.binding, form or made.form, made.tensors, examples or made.examples
        )

    def ask(self, wiring: Wiring, case: Case) -> Reply:
        """Once too many processes are lost, the last loss stands for every later reply."""
        for status, most in _MOST_LOSSES.items():
            lost = [each for each in self._losses if each.status == status]
            if len(lost) >= (1 if status == "timeout" and self._seconds == FIRST_SECONDS else most):
                return lost[-1]
        reply = self._runner.run([Job(wiring.request(Call([case])))], self._seconds)[0]
        if reply.status == "value":
            self._seconds = LATER_SECONDS
        elif reply.status in _MOST_LOSSES:
            self._losses.append(reply)
        elif reply.missing == "torch":
            self._has_torch = False
        return reply

    def matches(self, made: Attempt, case: Case, reply: Reply | None = None) -> int:
        """How many of its metrics have a known value on one more case."""
        reply = reply or self.ask(made.wiring, case)
        errors = (
            self.question.error(case, reply, key, fit.pick, made.form) for key, fit in made.fits.items()
        )
        return sum(error is not None and error <= SAME for error in errors)

    def forms(self, examples: Examples) -> list[Form]:
        over, two = self.question.overrides, examples.fixed.get("num_classes") == 2
        forms = [each for each in self.question.forms.forms if two or not each.binary]
        if self._program or self.binding.frame.compute:
            forms = [each for each in forms if each.files == self._program]
        if over.batch and examples.several:
            forms = [each for each in forms if each.one_image == (over.batch == "no")]
        if over.form:
            return [each for each in forms if each.name == over.form]
        return [each for each in forms if self.binding.allows(each)]

    def _is_nameless(self) -> bool:
        """No metric was asked for, and the result names none of this family. No other form will mend that."""
        sheet = next((each.sheet for each in self.attempts if each.sheet), None)
        return bool(sheet and not self.question.metrics and not sheet.names_a_metric)

    def _would_excuse(self, form: Form) -> bool:
        """Code with the documented names that runs on the documented layout is held to it.

        The same data laid out otherwise would only make up for a wrong reshape or a wrong axis.
        """
        if not self.attempts or not self.binding.canonical or self.question.overrides.form or self._program:
            return False
        plainest = self.attempts[0]
        # `pred` may also be planes or scores, on which label maps give nonsense without an error.
        runs = plainest.grade >= (Grade.MONOTONE if plainest.form.role == "pred" else Grade.READABLE)
        rearranged = form.name in (plainest.form.name, "flat", "lists") or form.mimics is not None
        kept = form.binary or form in (plainest.form, plainest.form.without_batch_axis())
        return runs and rearranged and not kept

    def _best_grade(self) -> Grade:
        return max((each.grade for each in self.attempts), default=Grade.NONE)

    def _first_sure(self, sets: Sequence[Examples], arrays: Sequence[bool]) -> Attempt | None:
        for made in self._attempts(sets, arrays):
            # The documented interface needs no search for a form that happens to come closer.
            documented = made.binding.canonical and made is self.attempts[0] and made.error < _CLOSE
            if made.grade == Grade.EXACT or (documented and made.grade == Grade.LIKELY):
                return made
        return None

    def _attempts(self, sets: Sequence[Examples], arrays: Sequence[bool]) -> Iterator[Attempt]:
        orders = [self.binding] if self.binding.named else [self.binding, self.binding.swapped()]
        rounds = [(each, tensors, form) for each in sets for tensors in arrays for form in self.forms(each)]
        # Torch code for a batch of binary masks also fits planes that are laid out as torch rarely has them.
        rounds.sort(key=lambda each: each[1] and (each[2].one_image or "channels_last" in each[2].pred))
        for examples, tensors, form in rounds:
            if self._is_nameless():
                return
            if not self._would_excuse(form) and (not tensors or (self._has_torch and not form.files)):
                yield from (self.attempt(binding, form, tensors, examples) for binding in orders)


def _is_defined(reply: Reply) -> bool:
    result = reply.result
    return reply.status == "value" and result is not None and result == result
