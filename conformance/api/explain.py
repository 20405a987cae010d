"""Explain reported figures by the protocols that give them."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec

from segcert.conformance.explain.batches import BatchSearch
from segcert.conformance.explain.reported import Printed, Reported, read_reported
from segcert.conformance.explain.search import FigureSearch
from segcert.conformance.explain.space import Space
from segcert.conformance.explain.values import Values
from segcert.conformance.families import family_named
from segcert.conformance.model.documents import StrPath, plain, to_json, write_files
from segcert.conformance.model.explaining import Changes
from segcert.conformance.model.explanation import Effect, Explanation, Match, Sampling
from segcert.conformance.scoring.reading import check_out, open_source, path_text, paths_among, run_facts
from segcert.conformance.views.terminal import progress
from segcert.optimized.readers.options import Options
from segcert.reference.conventions import Protocol
from segcert.reference.errors import InputError

_WRITTEN = ("explanation.json", "explanation.html")
_NEAREST = 3


def explain(
    family: str,
    truth: Any,
    pred: Any,
    *,
    reported: Mapping[str, Printed | Sequence[Printed]] | None = None,
    protocol: str | Protocol | None = None,
    set: Mapping[str, Any] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    client: Any = None,
    seed: int = 0,
    out: StrPath | None = None,
    **options: Any,
) -> Explanation:
    """The protocols that give the `reported` figures, and how far each convention moves the result.

    Give a figure as text to keep its trailing zeros, which count as digits, and several figures for one
    metric as a list. `protocol` and `set` give the starting point,
    and `options` are the other input options of `score`. Bad input raises `InputError`.

    >>> found = explain("semantic", [[0, 1]], [[0, 1]], num_classes=3, reported={"miou": "66.67"})
    >>> found.matches[0].changes
    ['absent_class=zero']
    """
    started = datetime.now(UTC)
    described = family_named(family)
    sets, start = read_reported(described, reported or {}), described.protocol(protocol, set)
    figures = sets[0] if sets else {}
    if not isinstance(seed, int) or seed < 0:
        raise InputError(f"seed must be a whole number from 0, not {seed!r}.")
    source = open_source(described, truth, pred, Options(**options), protocol, start)
    inputs = paths_among([truth, pred, *source.inputs()])
    targets = [] if out is None else [Path(out) / name for name in _WRITTEN]
    check_out(targets, inputs)
    space, keys = Space(described.explaining, start), list(figures or described.metrics)
    wanted = _wanted(space, keys, searching=bool(figures))
    values = Values(
        space, source, wanted, workers=workers, scheduler=scheduler, client=client, progress=progress
    )
    _check_scored(space, values, keys, bool(figures), path_text(truth) or "The truth")
    explanation = Explanation(
        family=described.name,
        reported={key: figure.text for key, figure in figures.items()},
        also_reported=[{key: figure.text for key, figure in each.items()} for each in sets[1:]],
        **(_findings(space, values, sets, seed) if sets else {}),
        protocol=start.as_dict(),
        metrics=values.metrics(space.start, keys),
        effects=[Effect(name, plain(v), values.metrics(each, keys)) for name, v, each in space.neighbours()],
        sampling=_sampling(space, values, keys, figures, seed),
        warnings=values.reading.warnings
        + [f"Some protocols refuse this data. {cause}" for cause in dict.fromkeys(values.refusals.values())],
        digests=values.reading.digests,
        run=run_facts(truth, pred, started),
    )
    if targets:
        from segcert.conformance.views.explanation import page

        write_files(dict(zip(targets, (to_json(explanation), page(explanation)), strict=True)), inputs)
    return explanation


def _wanted(space: Space, keys: Sequence[str], searching: bool) -> Iterator[tuple[Changes, str]]:
    """Protocols and metrics that between them cover all that will be asked of the data."""
    explaining = space.explaining
    protocols = [space.start, *(changes for _, _, changes in space.neighbours())]
    if explaining.sampler:
        protocols.append(space.changed(space.start, explaining.sampler.fixed))
    if searching:
        protocols += space.combinations([*explaining.separate, *explaining.measured])
    return ((changes, key) for changes in protocols for key in keys)


def _check_scored(space: Space, values: Values, keys: Sequence[str], searching: bool, truth: str) -> None:
    """The start must accept the data and give a value. For a search, a protocol next to it will do."""
    if searching:
        protocols = (space.start, *(changes for _, _, changes in space.neighbours()))
        found = [value for each in protocols for value in (values.metrics(each, keys) or {}).values()]
    else:
        found = [values.value(space.start, key) for key in keys]
    if all(value is None for value in found):
        raise InputError(
            f"{truth} has nothing to score for {', '.join(keys)}: all that would count is ignored, left out "
            "or absent. Check the files and the options."
        )


def _findings(
    space: Space, values: Values, sets: Sequence[Mapping[str, Reported]], seed: int
) -> dict[str, Any]:
    """The matches of each set of figures, and the counts of the first one's search."""
    found: dict[str, Any] = {"matches": [], "nearest": []}
    for at, figures in enumerate(sets):
        search, batches = FigureSearch(space, values, figures), BatchSearch(space, values, figures)
        listed = search.listed()
        plain = listed if search.matched else []
        batched = [] if plain and len(plain[0].changes) <= 1 else batches.matches()
        matches = sorted(plain + batched, key=_steps)
        shown = matches or listed[:_NEAREST]
        found["matches" if matches else "nearest"] += [
            msgspec.structs.replace(each, figures=at) for each in shown
        ]
        if at == 0:
            found |= {
                "tried": len(search.attempts) + batches.tried,
                "distinct": search.distinct(),
                "matched": (len(search.closest) if search.matched else 0) + len(batched),
                "cannot_move": search.cannot_move(),
                "no_difference": search.no_difference(),
                "shuffled": [] if matches else batches.if_shuffled(seed),
            }
    return found


def _steps(match: Match) -> int:
    return len(match.changes) + bool(match.batches)


def _sampling(
    space: Space, values: Values, keys: Sequence[str], figures: Mapping[str, Reported], seed: int
) -> Sampling | None:
    sampler = space.explaining.sampler
    if sampler is None or sampler.metric not in keys:
        return None
    changes = space.effective(space.changed(space.start, sampler.fixed), sampler.metric)
    found = sampler.spread(values.sweep(changes), space.protocol(changes), seed)
    if found is None or found.metric not in figures:
        return found
    return msgspec.structs.replace(found, inside=figures[found.metric].gap_to(found.low, found.high) == 0)
