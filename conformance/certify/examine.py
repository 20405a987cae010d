"""Put one candidate through every check."""

from collections.abc import Callable
from dataclasses import dataclass, field

from segcert.conformance.certify import determinism, extremes, identification
from segcert.conformance.certify.agreement import Agreement
from segcert.conformance.certify.diagnosis import diagnose
from segcert.conformance.certify.identification import Claim
from segcert.conformance.certify.ledger import Ledger
from segcert.conformance.certify.report import Identified
from segcert.conformance.certify.trial import Trial
from segcert.reference.errors import InputError

STAGES = 5
_FEWEST_ANSWERS = 10


@dataclass(frozen=True)
class Examination:
    ledger: Ledger
    identified: list[Identified] = field(default_factory=list)
    nearest_preset: str | None = None


def examine(trial: Trial, claim: Claim, advance: Callable[[int], None] = lambda steps: None) -> Examination:
    ledger = Ledger(trial.family.name)
    ledger.check("smoke", "smoke", "wrong wiring, on ordinary cases", 1)
    chosen = [*trial.fixtures(), *trial.draw("search", min(40, trial.effort.cases))]
    asked = trial.ask_all(dict.fromkeys([*chosen, *trial.draw("confirm", trial.effort.cases)]))
    advance(1)
    unsteady = determinism.check_repeats(trial, asked, ledger)
    if unsteady and unsteady.trait:
        trial.avoid(unsteady.trait.name)
    if unsteady:
        # An answer that changes when asked again says nothing about conventions.
        asked = [probe for probe in asked if not unsteady.covers(probe)]
    found = diagnose(trial, [p for p in asked if p in chosen], asked, claim.hypothesis)
    advance(1)
    Agreement(found, ledger, claim.hypothesis.fault_names).record()
    identified = identification.identify(found, claim, ledger)
    advance(1)
    sound = [probe for probe in trial.allowed(found.answered) if found.settled(probe)]
    determinism.check_variations(trial, sound, ledger)
    advance(1)
    extremes.check_scale(trial, found.by_key if sound else {}, ledger)
    extremes.check_invalid(trial, sound, ledger)
    advance(1)
    if unsteady and not unsteady.trait:
        ledger.blame_gaps("the candidate's answers are not repeatable")
    elif trial.exhausted:
        ledger.blame_gaps("the candidate hung or crashed too often")
    _refuse_an_empty_pass(
        trial, ledger, len(sound), [p.answer.error for p in asked if p.answer.status == "adapter"]
    )
    return Examination(ledger, identified, identification.nearest_preset(found, identified))


def _refuse_an_empty_pass(trial: Trial, ledger: Ledger, answers: int, glue_errors: list[str]) -> None:
    if ledger.flawed:
        return
    if glue_errors:
        raise InputError(
            f"The glue around {trial.candidate.name} failed on {len(glue_errors)} cases, which says nothing "
            f"about its metric: {glue_errors[0]}"
        )
    if answers < _FEWEST_ANSWERS or trial.exhausted:
        raise InputError(
            f"{trial.candidate.name} answered too few cases for a verdict. Check how it is called: "
            f"{trial.candidate.wiring}"
        )
