"""The run of `certify` without a target."""

import platform
from contextlib import closing
from multiprocessing.pool import ThreadPool
from typing import Any

from segcert.conformance.candidates.connect import connect
from segcert.conformance.engine import determinism
from segcert.conformance.engine import scale as extremes
from segcert.conformance.engine.hypotheses import Hypothesis
from segcert.conformance.engine.ledger import Ledger, report_of
from segcert.conformance.engine.own import ATOL, SelfCheck, installed_version
from segcert.conformance.engine.trial import THOROUGH, Effort, Trial
from segcert.conformance.families import FAMILIES, family_of
from segcert.conformance.model.family import Family
from segcert.conformance.model.progress import Progress, silent
from segcert.conformance.model.report import Report
from segcert.reference.errors import InputError


def certify_itself(options: dict[str, Any], progress: Progress = silent) -> Report:
    """All families, or those of the metrics that are named."""
    named = {family_of([key]).name for key in options["metric"]}
    families = [family for name, family in FAMILIES.items() if name in named or not named]
    targets = [(family, family.suite.accumulator, options) for family in families]
    ledgers: list[Ledger] = []
    # The child processes work beside this one. This pool's threads do not hold up Ctrl-C.
    with progress("Certifying segcert", 2 * len(families)) as advance, ThreadPool(1) as pool:
        in_children = [pool.apply_async(_check_as_a_candidate, each) for each in targets]
        for family, in_child in zip(families, in_children, strict=True):
            ledgers.append(Ledger(family.name))
            SelfCheck(family, ledgers[-1], options["seed"], 2000 if options["thorough"] else 160).run()
            advance(1)
            ledgers.append(in_child.get())
            advance(1)
    libraries = {
        "numpy",
        "numba",
        "scipy",
        *(each.name for family in families for each in family.suite.oracles),
    }
    versions = {name: version for name in sorted(libraries) if (version := installed_version(name))}
    metrics = [key for family in families for key in family.metrics]
    return report_of(
        ledgers, options, {"python": platform.python_version(), **versions}, target="segcert", metrics=metrics
    )


def _check_as_a_candidate(family: Family, target: str, options: dict[str, Any]) -> Ledger:
    """In a child process, our accumulator must give the same bits however it is asked."""
    effort = THOROUGH if options["thorough"] else Effort(seconds=120)
    keys = [*family.metrics, *(key for key in family.per_class if key not in family.metrics)]
    ledger = Ledger(family.name)
    with closing(connect(target, metrics=keys)[1]) as candidate:
        trial = Trial(family, candidate, atol=0.0, seed=options["seed"], effort=effort)
        probes = trial.draw("determinism", 60)
        for probe in (each for each in probes if not each.answered):
            raise InputError(f"{target} fails in a child process: {probe.answer.error}")
        determinism.check_repeats(trial, probes, ledger)
        determinism.check_variations(trial, probes, ledger)
        trial.atol = ATOL
        extremes.check_scale(trial, dict.fromkeys(trial.keys, Hypothesis(family.protocol())), ledger)
    return ledger
