"""Put one candidate through every check."""

from collections.abc import Sequence
from typing import Any

from segcert.conformance.engine import determinism, identification
from segcert.conformance.engine import scale as extremes
from segcert.conformance.engine.agreement import Agreement
from segcert.conformance.engine.built_ins import built_in
from segcert.conformance.engine.diagnosis import diagnose
from segcert.conformance.engine.identification import Claim
from segcert.conformance.engine.laws import all_laws
from segcert.conformance.engine.ledger import Ledger, report_of
from segcert.conformance.engine.trial import Probe, Trial
from segcert.conformance.model.family import Family
from segcert.conformance.model.progress import Progress, silent
from segcert.conformance.model.report import Report
from segcert.reference.errors import InputError

_FEWEST_ANSWERS = 10


def check_names(family: Family) -> list[str]:
    """The ids of the checks that any candidate of a family gets."""
    suite = family.suite
    names = [
        *("smoke", "agreement", "crash", "undefined", *determinism.NAMES),
        *(f"cases.{trait.name}" for trait in suite.traits if trait.name not in suite.reserved),
        *(f"convention.{name}" for name in family.protocol().conventions()),
        *(
            each.name
            for group in (suite.faults, all_laws(suite), suite.large, suite.invalid)
            for each in group
        ),
    ]
    return [f"{family.name}.{name}" for name in names]


def examine(trial: Trial, claim: Claim, options: dict[str, Any], progress: Progress = silent) -> Report:
    ledger = Ledger(trial.family.name)
    # The candidate would not have been connected without passing it.
    ledger.check("smoke", "smoke", "wrong wiring, on ordinary cases", 1)
    with progress(f"Certifying {trial.family.name}", 5) as advance:
        if written_in := built_in(trial, claim.hypothesis):
            trial = trial.given(written_in)
        chosen = [*trial.fixtures(), *trial.draw("search", min(40, trial.effort.cases))]
        fresh = trial.draw("confirm", trial.effort.cases)
        asked = trial.ask_all(dict.fromkeys([*chosen, *fresh, *trial.fatal]))
        steady = _repeatable(trial, asked, ledger)
        advance(1)
        found = diagnose(trial, [probe for probe in steady if probe in chosen], steady, claim.hypothesis)
        advance(1)
        Agreement(found, ledger, claim).record()
        identified = identification.identify(found, claim, ledger)
        advance(1)
        sound = [probe for probe in trial.allowed(found.answered) if found.settled(probe)]
        determinism.check_variations(trial, sound, ledger)
        advance(1)
        extremes.check_scale(trial, found.by_key if sound else {}, ledger)
        extremes.check_invalid(trial, sound, ledger)
    if asked and not steady:
        ledger.blame_gaps("the candidate's answers are not repeatable")
    elif trial.exhausted:
        ledger.blame_gaps("the candidate hung or crashed too often")
    if not ledger.flawed:
        _refuse_an_empty_pass(trial, asked, len(sound))
    return report_of(
        [ledger],
        options,
        dict(trial.candidate.versions),
        target=trial.candidate.name,
        metrics=list(trial.keys),
        wiring=" ".join(
            [trial.candidate.wiring, *(f"It has {k} {v} written in." for k, v in written_in.items())]
        ),
        conventions={each.convention: each.value for each in identified},
        identification=identified,
        nearest_preset=identification.nearest_preset(found, identified),
        methods=identification.methods(trial.keys, identified),
    )


def _repeatable(trial: Trial, asked: list[Probe], ledger: Ledger) -> list[Probe]:
    """An answer that changes when asked again says nothing about conventions."""
    unsteady = determinism.check_repeats(trial, asked, ledger)
    if not unsteady:
        return asked
    if unsteady.trait:
        trial.avoid(unsteady.trait.name)
    elif 10 * len(unsteady.probes) < len(asked):
        # A race on a few cases must not hide what the others show.
        return [probe for probe in asked if probe not in unsteady.probes]
    return [probe for probe in asked if not unsteady.covers(probe)]


def _refuse_an_empty_pass(trial: Trial, asked: Sequence[Probe], answers: int) -> None:
    if glue_errors := [probe.answer.error for probe in asked if probe.answer.status == "adapter"]:
        raise InputError(
            f"The glue around {trial.candidate.name} failed on {len(glue_errors)} cases, which says nothing "
            f"about its metric: {glue_errors[0]}"
        )
    if answers < _FEWEST_ANSWERS or trial.exhausted:
        raise InputError(
            f"{trial.candidate.name} answered too few cases for a verdict. Check how it is called: "
            f"{trial.candidate.wiring}"
        )
