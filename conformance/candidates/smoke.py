"""The smoke stage: try the usual input forms on ordinary cases, and keep the one that the code means."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from segcert.conformance.candidates.binding import Binding
from segcert.conformance.candidates.child import Reply
from segcert.conformance.candidates.grading import Grade, Gradebook, Graded
from segcert.conformance.candidates.outputs import Path
from segcert.conformance.candidates.question import SAME, Question
from segcert.conformance.candidates.runners import Errand, Runner
from segcert.conformance.candidates.wiring import Wiring
from segcert.conformance.model.calls import Call
from segcert.conformance.model.forms import Examples, Form
from segcert.fixtures.cases import Case

FIRST_SECONDS = 30.0
"""For calls until one is answered, which may have to import or compile something."""
LATER_SECONDS = 10.0
_MOST_LOSSES = {"timeout": 2, "crashed": 4}
_CLOSE = 0.02

Only = Callable[[Form], bool]


@dataclass(frozen=True, eq=False)
class Tryout:
    """One wiring, and how it did on one set of examples."""

    binding: Binding
    form: Form
    tensors: bool
    examples: Examples
    wiring: Wiring
    reply: Reply
    """The first value that it gave, or else its first failure."""
    sheet: Gradebook | None = None
    without: frozenset[str] = frozenset()
    """The traits of the cases that the code is not for."""
    dropped: frozenset[str] = frozenset()
    """The keys that its names suggest, and that nothing confirms."""
    ceded: frozenset[str] = frozenset()
    """The keys whose places another family knows better."""

    @property
    def matches(self) -> dict[str, Graded]:
        found = self.sheet.matches if self.sheet else {}
        return {key: match for key, match in found.items() if key not in self.dropped | self.ceded}

    @property
    def grade(self) -> Grade:
        """One right metric shows that the input form is right, whatever the others give."""
        return max((each.grade for each in self.matches.values()), default=Grade.NONE)

    @property
    def exact(self) -> int:
        return sum(each.exact for each in self.matches.values())

    @property
    def error(self) -> float:
        return min((each.error for each in self.matches.values()), default=math.inf)


class Smoke:
    """Tries wirings of one candidate for one family, and remembers each.

    Unless it is `patient`, it gives up on code that neither names nor gives a metric in the first form.
    """

    def __init__(self, runner: Runner, question: Question, binding: Binding, *, patient: bool) -> None:
        self.question, self.binding, self.runner = question, binding, runner
        self.attempts: list[Tryout] = []
        self._patient = patient
        self._seconds = FIRST_SECONDS
        self._losses: list[Reply] = []
        self._has_torch = True
        self._labels = _labels(binding.frame, runner.outline["returns"])

    def search(self, sets: Sequence[Examples], only: Only = lambda form: True) -> Tryout | None:
        """The attempt that the code most likely means, if any gave a value. `only` limits the forms."""
        chosen = self.question.overrides.array
        arrays = [chosen == "torch"] if chosen else [False, True][: 1 + self.runner.outline["torch"]]
        found = self._first_sure(sets, arrays, only)
        if not found and not chosen and len(arrays) == 1 and self._best_grade() < Grade.LIKELY:
            # Code can use a tensor's methods without ever naming torch.
            found = self._first_sure(sets, [True], only)
        return found or self.likeliest([each for each in self.attempts if only(each.form)])

    def likeliest(self, attempts: Sequence[Tryout]) -> Tryout | None:
        """The plainest attempt with the best grade, unless another comes very close to a known value.

        A wrong value is what certification looks for, so being somewhat less wrong is no reason to rewire.
        """
        graded = [each for each in attempts if each.grade]
        if any(each.exact for each in graded):
            return max(graded, key=lambda each: each.exact)
        behaving = (each for each in graded if each.grade >= Grade.MONOTONE)
        graded = [each for each in behaving if each.sheet and each.sheet.has_a_right_figure] or graded
        if not graded:
            return None
        chosen = max(graded, key=lambda each: (any(one.behaves for one in each.matches.values()), each.grade))
        plainest = self.attempts[0]
        if plainest.binding.documented and plainest in graded and plainest.grade >= Grade.MONOTONE:
            chosen = plainest
        closest = min(graded, key=lambda each: (each.grade < Grade.LIKELY, each.error))
        very_close = closest.grade >= Grade.LIKELY and closest.error < min(_CLOSE, chosen.error / 5)
        return closest if very_close else chosen

    def attempt(self, binding: Binding, form: Form, tensors: bool, examples: Examples) -> Tryout:
        """Spell the settings in each way until a value comes, then ask the other examples."""
        first, *others = (*examples.ordinary, examples.perfect)
        tried = []
        for wiring in binding.wirings(form, tensors):
            reply = self.ask(wiring, first)
            tried.append(Tryout(binding, form, tensors, examples, wiring, reply, without=examples.without))
            if self.runner.is_program or _is_defined(reply) or reply.status in ("adapter", "declined"):
                break
        made = tried[-1] if _is_defined(tried[-1].reply) else tried[0]
        # The likeliest form gets a second chance, as a bug may strike on just one example.
        if made.reply.status == "value" or not self.attempts:
            replies = [made.reply, *(self.ask(made.wiring, case) for case in others)]
            # Added axes mislead only code that also takes the plain form.
            for reply in [each for each in replies if each.status == "value"][:1]:
                sheet = Gradebook(
                    self.question,
                    examples,
                    replies,
                    self._labels,
                    form.mimics if self._takes_plain_input() else None,
                )
                made = replace(made, reply=reply, sheet=sheet)
        self.attempts.append(made)
        return made

    def again(
        self,
        made: Tryout,
        *,
        binding: Binding | None = None,
        form: Form | None = None,
        examples: Examples | None = None,
    ) -> Tryout:
        return self.attempt(
            binding or made.binding, form or made.form, made.tensors, examples or made.examples
        )

    def ask(self, wiring: Wiring, case: Case) -> Reply:
        """Once too many processes are lost, the last loss stands for every later reply."""
        for status, most in _MOST_LOSSES.items():
            lost = [each for each in self._losses if each.status == status]
            if len(lost) >= (1 if status == "timeout" and self._seconds == FIRST_SECONDS else most):
                return lost[-1]
        (reply,) = self.runner.run([Errand(wiring.request(Call([case])))], self._seconds)
        if reply.status == "value":
            self._seconds = LATER_SECONDS
        elif reply.status in _MOST_LOSSES:
            self._losses.append(reply)
        elif reply.missing == "torch":
            self._has_torch = False
        return reply

    def errors(self, made: Tryout, case: Case, reply: Reply | None = None) -> list[float | None]:
        """How far each of its metrics is from a known value on one more case."""
        reply, mimicked = reply or self.ask(made.wiring, case), made.sheet.mimicked if made.sheet else None
        return [
            self.question.error(case, reply, key, each.pick, mimicked) for key, each in made.matches.items()
        ]

    def known(self, made: Tryout, case: Case, reply: Reply | None = None) -> int:
        """How many of its metrics have a known value on one more case."""
        return sum(error is not None and error <= SAME for error in self.errors(made, case, reply))

    def forms(self, examples: Examples) -> list[Form]:
        over, two = self.question.overrides, examples.fixed.get("num_classes") == 2
        forms = [each for each in self.question.forms.forms if two or not each.binary]
        if self.runner.is_program or self.binding.frame.compute:
            forms = [each for each in forms if each.files == self.runner.is_program]
        if over.batch and examples.several:
            forms = [each for each in forms if each.one_image == (over.batch == "no")]
        if over.form:
            return [each for each in forms if each.name == over.form]
        return [each for each in forms if self.binding.allows(each)]

    def _takes_plain_input(self) -> bool:
        plain = (each for each in self.attempts if not each.form.mimics and not each.examples.without)
        return any(each.grade >= Grade.MONOTONE and each.form.name != "points" for each in plain)

    def _is_hopeless(self) -> bool:
        first = next((each for each in self.attempts if each.sheet), None)
        return bool(
            not self._patient and first and first.sheet and not (first.sheet.names_a_metric or first.grade)
        )

    def _would_excuse(self, form: Form) -> bool:
        """Code with the documented names that runs on the documented layout is held to it.

        The same data laid out otherwise would only make up for a wrong reshape or a wrong axis.
        """
        if form.hints and self.binding.named and not self.question.overrides.form:
            names = f"{self.question.name} {self.binding.truth.name} {self.binding.preds[0].name}"
            return self._takes_plain_input() and not re.search(form.hints, names.lower())
        if (
            not self.attempts
            or not self.binding.documented
            or self.question.overrides.form
            or self.runner.is_program
        ):
            return False
        plainest = self.attempts[0]
        # `pred` may also be planes or scores, on which label maps give nonsense without an error.
        runs = plainest.grade >= (Grade.MONOTONE if plainest.form.role == "pred" else Grade.READABLE)
        rearranged = form.name in (plainest.form.name, "flat", "lists") or form.mimics is not None
        kept = form.binary or form in (plainest.form, plainest.form.without_batch_axis())
        return runs and rearranged and not kept

    def _best_grade(self) -> Grade:
        return max((each.grade for each in self.attempts), default=Grade.NONE)

    def _first_sure(self, sets: Sequence[Examples], arrays: Sequence[bool], only: Only) -> Tryout | None:
        for made in self._attempts(sets, arrays, only):
            # The documented interface needs no search for a form that happens to come closer.
            documented = made.binding.documented and made is self.attempts[0] and made.error < _CLOSE
            if (made.exact and made.exact == len(made.matches)) or (
                documented and made.grade == Grade.LIKELY
            ):
                return made
        return None

    def _attempts(self, sets: Sequence[Examples], arrays: Sequence[bool], only: Only) -> Iterator[Tryout]:
        orders = [self.binding] if self.binding.named else [self.binding, self.binding.swapped()]
        rounds = [
            (each, tensors, form)
            for each in sets
            for tensors in arrays
            for form in filter(only, self.forms(each))
        ]
        # Torch code for a batch of binary masks also fits planes that are laid out as torch rarely has them.
        rounds.sort(key=lambda each: each[1] and (each[2].one_image or "channels_last" in each[2].pred))
        rounds.sort(key=lambda each: each[2].adds_axes)
        for examples, tensors, form in rounds:
            # Code that behaves on planes is not for volumes alone, however well it does on them.
            if self._is_hopeless() or (examples.without and self._takes_plain_input()):
                continue
            if not self._would_excuse(form) and (not tensors or (self._has_torch and not form.files)):
                yield from (self.attempt(binding, form, tensors, examples) for binding in orders)


def _is_defined(reply: Reply) -> bool:
    result = reply.result
    return reply.status == "value" and result is not None and result == result


def _labels(frame: Wiring, returns: dict[str, list[str]]) -> dict[Path, str]:
    """The variables that the code returns, by their place in the result."""
    methods = re.findall(r"metric\.(\w+)", frame.compute or frame.callee) or ["__call__"]
    found: dict[Path, str] = {}
    for method in methods:
        start, variables = (method,) * ("{" in frame.compute + frame.callee), returns.get(method, [])
        found |= {(*start, *[number] * (len(variables) > 1)): each for number, each in enumerate(variables)}
    return found
