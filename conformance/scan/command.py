"""`segcert scan`: from a repository to the document."""

import json
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from segcert.conformance.audit.document import Audit
from segcert.conformance.families import FAMILIES
from segcert.conformance.gate.baseline import Baseline
from segcert.conformance.model.progress import Progress, silent
from segcert.conformance.scan import baseline as gate
from segcert.conformance.scan.baseline import ScanBaseline
from segcert.conformance.scan.document import Disagreement, Scan, Scanned, Verdict, spelled
from segcert.conformance.scan.judging import Assignment, Judge, Ruling, not_run
from segcert.conformance.scan.libraries import library_uses
from segcert.conformance.scan.plan import Planned, is_selected, plan
from segcert.conformance.scan.repository import Repository, read_repository
from segcert.conformance.scan.tables import audit_pages
from segcert.conformance.scan.workers import rulings

_TINY = 1e-4


@dataclass(frozen=True, kw_only=True)
class Order:
    """What the user asked of a scan."""

    root: Path
    only: Sequence[str]
    python: str | None
    deadline: float
    listing: bool
    earlier: ScanBaseline | None
    update: bool
    progress: Progress = silent
    announce: Callable[[Scanned], None] = lambda entry: None
    """Is told of each candidate as soon as its verdict stands."""


def scan_repository(order: Order) -> tuple[Scan, ScanBaseline]:
    """The document, and the baseline that would accept it."""
    repository = read_repository(order.root)
    earlier = order.earlier or ScanBaseline(candidates={})
    held = {target: each for target, each in earlier.candidates.items() if is_selected(target, order.only)}
    done = {}
    with tempfile.TemporaryDirectory(prefix="segcert-scan-", ignore_cleanup_errors=True) as scratch:
        planned = plan(repository, order.only, Path(scratch))
        judge = Judge(order.root, order.python, Path(scratch))
        with closing(_ruled(order, planned, judge, held)) as finished:
            for ruling in _settled(planned, finished, held):
                done[ruling.entry.target] = ruling
                order.announce(ruling.entry)
    ruled = [done[each.entry.target] for each in planned]
    entries = [each.entry for each in ruled]
    pages = [each for each in repository.documents if is_selected(f"{each}:", order.only)]
    audit = None if order.listing else audit_pages(repository, pages)
    claims = gate.inconsistent(audit)
    new_claims = [each for each in claims if each not in earlier.claims]
    changes = None
    if order.earlier:
        found = gate.differences(held, ruled, new_claims)
        changes = [msgspec.structs.replace(each, fails=each.fails and not order.update) for each in found]
    verdicts = Counter(each.verdict for each in entries)
    failed = (
        verdicts["fail"] or (new_claims and not order.update) or any(each.fails for each in changes or ())
    )
    reason = "" if failed else _why_no_verdict(order, repository, entries, audit)
    verdict: Verdict = "fail" if failed else "not-run" if reason else "pass"
    document = Scan(
        verdict=verdict,
        reason=reason,
        counts={
            "files": len(repository.modules),
            "found": len(entries),
            "judged": verdicts["pass"] + verdicts["fail"],
            "passed": verdicts["pass"],
            "failed": verdicts["fail"],
            "not_run": verdicts["not-run"],
        },
        candidates=entries,
        disagreements=list(disagreements(entries)),
        libraries=library_uses([m for m in repository.modules if is_selected(f"{m.path}:", order.only)]),
        unread=repository.unread,
        audit=audit,
        changes=changes,
    )
    kept = {target: each for target, each in earlier.candidates.items() if target not in held}
    unseen = [each for each in earlier.claims if not is_selected(f"{each.partition(': ')[0]}:", order.only)]
    accepted = {each.entry.target: dict(each.baselines) for each in ruled if each.baselines}
    return document, ScanBaseline(candidates=kept | accepted, claims=sorted([*unseen, *claims]))


def _ruled(
    order: Order, planned: Sequence[Planned], judge: Judge, held: Mapping[str, Mapping[str, Baseline]]
) -> Generator[Ruling, None, None]:
    """A ruling for each candidate, for which one of each set of copies is judged."""
    copies: dict[tuple[str, bytes], list[Planned]] = defaultdict(list)
    for each in planned:
        if each.entry.obstacle == "listed":
            copies[each.fingerprint, msgspec.json.encode(held.get(each.entry.target))].append(each)
    others = {first.entry.target: rest for first, *rest in copies.values()}
    if order.listing:
        originals = {each.entry.target: target for target, rest in others.items() for each in rest}
        yield from (
            Ruling(msgspec.structs.replace(p.entry, copy_of=originals.get(p.entry.target))) for p in planned
        )
        return
    work = [
        Assignment(first, held.get(first.entry.target, {}), order.update) for first, *_ in copies.values()
    ]
    with (
        order.progress("Scanning", len(work)) as advance,
        closing(rulings(work, judge, order.deadline)) as finished,
    ):
        for ruling in finished:
            advance(1)
            yield ruling
            yield from (_copied(ruling, each.entry) for each in others[ruling.entry.target])
    yield from (Ruling(each.entry) for each in planned if each.entry.obstacle != "listed")


def _copied(ruling: Ruling, copy: Scanned) -> Ruling:
    own = ("target", "line", "used_by", "evaluates", "ignore_index", "fed_by")
    changes = {name: getattr(copy, name) for name in own}
    return replace(
        ruling, entry=msgspec.structs.replace(ruling.entry, copy_of=ruling.entry.target, **changes)
    )


def _settled(
    planned: Sequence[Planned], ruled: Iterator[Ruling], held: Mapping[str, object]
) -> Iterator[Ruling]:
    """A helper that fails alone is not accused if all that use it pass: they may prepare its input."""
    callers = {each.entry.target: each.callers for each in planned}
    passed, doubtful = set(), []
    for ruling in ruled:
        entry = ruling.entry
        if entry.verdict == "fail" and callers[entry.target] and entry.target not in held:
            doubtful.append(ruling)
            continue
        passed |= {entry.target} if entry.verdict == "pass" else set()
        yield ruling
    for ruling in doubtful:
        if passed.issuperset(users := callers[ruling.entry.target]):
            reason = f"it is only used by {', '.join(users)}, which passes and may prepare its input"
            entry = msgspec.structs.replace(ruling.entry, findings=[])
            ruling = replace(ruling, entry=not_run(entry, "undecided", reason))
        yield ruling


def _why_no_verdict(
    order: Order, repository: Repository, entries: Sequence[Scanned], audit: Audit | None
) -> str:
    """Empty if enough was checked for a pass. Sound tables do not make up for code that was not run."""
    if (order.earlier or order.update) and any(each.obstacle == "budget" for each in entries):
        return "the time ran out before all that the baseline covers was checked; raise --budget"
    if any(each.verdict == "pass" for each in entries) or (
        not entries and audit and audit.verdict != "not-run"
    ):
        return ""
    if entries:
        return "no code was run, as --list asks" if order.listing else "none of the metric code could be run"
    if not repository.modules:
        return "there is no Python file or notebook that could be read"
    return f"no metric code was found{' in the selection' * bool(order.only)}"


def disagreements(entries: Sequence[Scanned]) -> Iterator[Disagreement]:
    """A mean and its values by class count as one metric, and tiny epsilons as one value."""
    seen: dict[tuple[str, str], dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for entry in (each for each in entries if each.verdict != "not-run" and not each.copy_of):
        for judgement in entry.families:
            family = FAMILIES[judgement.family]
            by_class = {mean: key for key, mean in reversed([*family.per_class.items()])}
            for metric in dict.fromkeys(by_class.get(key, key) for key in judgement.metrics):
                for name, value in judgement.conventions.items():
                    if family.per_class.get(metric, metric) in family.explaining.moves.get(
                        name, family.metrics
                    ):
                        tiny = isinstance(value, float) and value < _TINY
                        seen[metric, name][spelled(0 if tiny else value)].append(entry.target)
    told = set()
    for (metric, name), targets in seen.items():
        if len(targets) > 1 and (key := (name, json.dumps(targets))) not in told:
            told.add(key)
            yield Disagreement(metric=metric, convention=name, targets=dict(targets))
