"""Put one candidate through every check."""

from collections.abc import Mapping, Sequence
from typing import Any

from segcert.conformance.engine import determinism, identification
from segcert.conformance.engine.built_ins import built_in
from segcert.conformance.engine.check_log import CheckLog, report_of
from segcert.conformance.engine.counterexamples import named
from segcert.conformance.engine.diagnosis import diagnose
from segcert.conformance.engine.effects import measure_effects
from segcert.conformance.engine.findings import Agreement
from segcert.conformance.engine.habits import Void, habits, note_shims, rounding
from segcert.conformance.engine.harness import THOROUGH, USUAL, Effort, Harness, Probe
from segcert.conformance.engine.identification import ClaimedProtocol
from segcert.conformance.engine.invalid import check_invalid
from segcert.conformance.engine.laws import all_laws
from segcert.conformance.engine.scale import check_scale
from segcert.conformance.engine.variants import Variant
from segcert.conformance.model.calls import Candidate
from segcert.conformance.model.family import Family
from segcert.conformance.model.progress import Progress, silent
from segcert.conformance.model.readings import spelled
from segcert.conformance.model.report import Report
from segcert.reference.datasets import DATASETS
from segcert.reference.errors import InputError

_FEWEST_ANSWERS = 10
_DEFAULTS: dict[str, Any] = {"protocol": None, "set": {}, "thorough": False, "seed": 0, "atol": None}


def check_names(family: Family) -> list[str]:
    """The ids of the checks that any candidate of a family gets."""
    suite = family.suite
    names = [
        *("smoke", "agreement", "crash", "undefined", "void_labels", *determinism.NAMES),
        *(f"cases.{trait.name}" for trait in suite.traits if trait.name not in suite.reserved),
        *(f"convention.{name}" for name in family.protocol().conventions()),
        *(
            each.name
            for group in (suite.faults, all_laws(suite), suite.large, suite.invalid)
            for each in group
        ),
    ]
    return [f"{family.name}.{name}" for name in names]


def examine_candidate(
    family: Family,
    candidate: Candidate,
    options: Mapping[str, Any],
    progress: Progress = silent,
    effort: Effort = USUAL,
) -> Report:
    """The report, without `digest` and `run`. Options that are left out have `certify`'s defaults."""
    options = {**_DEFAULTS, **options}
    claimed = family.protocol(options["protocol"], options["set"])
    held = frozenset(claimed.conventions() if options["protocol"] else options["set"])
    claim = ClaimedProtocol(Variant.of(claimed), held, "the claim" if options["set"] else options["protocol"])
    # A convention that the candidate takes as a setting is given the value that was asked for.
    asked = {
        name: claimed.as_dict()[name] for name in options["set"] if name in (candidate.limits.takes or ())
    }
    return examine(harness_for(family, candidate, options, effort).given(asked), claim, options, progress)


def harness_for(
    family: Family, candidate: Candidate, options: Mapping[str, Any], effort: Effort = USUAL
) -> Harness:
    effort = THOROUGH if options["thorough"] else effort
    return Harness(family, candidate, atol=options["atol"] or 1e-5, seed=options["seed"], effort=effort)


def examine(
    harness: Harness, claim: ClaimedProtocol, options: dict[str, Any], progress: Progress = silent
) -> Report:
    log = CheckLog(harness.family.name)
    # The candidate would not have been connected without passing it.
    log.check("smoke", "smoke", "wrong wiring, on ordinary cases", 1)
    with progress(f"Certifying {harness.family.name}", 5) as advance:
        decimals = rounding(harness, harness.ask_all(harness.draw("search", min(40, harness.effort.cases))))
        harness.atol += 10.0**-decimals if decimals else 0
        written_in = built_in(harness, claim.variant)
        plain, harness = harness, harness.given(written_in) if written_in else harness
        chosen = [*harness.fixtures(), *harness.draw("search", min(40, harness.effort.cases))]
        fresh = harness.draw("confirm", harness.effort.cases)
        harness.ask_all(chosen)
        harness.ask_side_by_side(fresh)
        void = Void(plain, plain.ask_all(plain.draw("search", 40)))
        if void.dropped and not written_in:
            harness.void = void.dropped[0]
            voided = (harness.suite.voided(probe.case, harness.void) for probe in fresh[::4])
            fresh += filter(None, map(harness.probe, voided))
        asked = harness.ask_all(dict.fromkeys([*chosen, *fresh, *harness.fatal]))
        steady = _repeatable(harness, asked, log)
        advance(1)
        with determinism.warming_up(harness, steady):
            found = diagnose(harness, [probe for probe in steady if probe in chosen], steady, claim.variant)
            advance(1)
            Agreement(found, log, claim).record()
            identified = identification.identify(found, claim, log)
        dataset = DATASETS.get(options["protocol"] or "")
        void.check(dataset.ignore_index if dataset else None, options["protocol"], log)
        advance(1)
        sound = [probe for probe in harness.allowed(found.answered) if found.settled(probe)]
        determinism.check_variations(harness, sound, log)
        advance(1)
        check_scale(harness.with_void(), found.by_key if sound else {}, log)
        check_invalid(harness, sound, log)
        measure_effects(harness.with_void(), found.by_key, log)
    note_shims(harness, log)
    if asked and not steady:
        log.blame_gaps("the candidate's answers are not repeatable")
    elif harness.exhausted:
        log.blame_gaps("the candidate hung or crashed too often")
    if not log.flawed:
        _refuse_an_empty_pass(harness, asked, sound)
    return report_of(
        [log],
        options,
        dict(harness.candidate.versions),
        target=harness.candidate.name,
        metrics=list(harness.keys),
        wiring=" ".join(
            [harness.candidate.wiring, *(f"It has {k} {v} written in." for k, v in written_in.items())]
        ),
        conventions={each.convention: each.value for each in identified},
        identification=identified,
        habits=list(habits(harness, decimals, void, asked)),
        nearest_preset=identification.nearest_preset(found, identified),
        methods=identification.methods(harness.keys, identified),
    )


def _repeatable(harness: Harness, asked: list[Probe], log: CheckLog) -> list[Probe]:
    """An answer that changes when asked again says nothing about conventions."""
    unsteady = determinism.check_repeats(harness, asked, log)
    if not unsteady:
        return asked
    if unsteady.trait:
        harness.avoid(unsteady.trait.name)
    elif 10 * len(unsteady.probes) < len(asked):
        # A race on a few cases must not hide what the others show.
        return [probe for probe in asked if probe not in unsteady.probes]
    return [probe for probe in asked if not unsteady.covers(probe)]


def _refuse_an_empty_pass(harness: Harness, asked: Sequence[Probe], sound: Sequence[Probe]) -> None:
    if glue_errors := [probe.answer.error for probe in asked if probe.answer.status == "adapter"]:
        raise InputError(
            f"The glue around {harness.candidate.name} failed on {len(glue_errors)} cases, which says "
            f"nothing about its metric: {glue_errors[0]}"
        )
    if len(sound) < _FEWEST_ANSWERS or harness.exhausted:
        raise InputError(
            f"{harness.candidate.name} answered too few cases for a verdict. Check how it is called: "
            f"{harness.candidate.wiring}"
        )
    values = {key: {spelled(probe.observed(key)) for probe in sound} for key in harness.keys}
    constant = [key for key in harness.keys if len(values[key]) == 1]
    # One of several figures may be undefined throughout, as AP75 is at other thresholds.
    for key in (key for key in constant if values[key] != {spelled(None)} or constant == harness.keys):
        raise InputError(
            f"{harness.candidate.name} gives {values[key].pop()} as {named(key)} for every input, so there "
            f"is nothing to certify. Check how it is called: {harness.candidate.wiring}"
        )
