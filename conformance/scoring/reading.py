"""The steps that `score` and `explain` share: open the input, guard the output, and read all images."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import segcert
from segcert.conformance.model.family import Family
from segcert.conformance.model.progress import Progress, silent
from segcert.conformance.model.scoring import Request
from segcert.optimized.accumulator import Accumulator
from segcert.optimized.gathering import Gathered, gather
from segcert.optimized.joint import Joint, JointShard
from segcert.optimized.readers.options import Options
from segcert.optimized.sources import Shard, Source
from segcert.reference.conventions import Protocol
from segcert.reference.datasets import DATASETS
from segcert.reference.errors import InputError


@dataclass(frozen=True)
class Reading:
    accumulator: Accumulator[Any, Any]
    digests: dict[str, str]
    warnings: list[str]
    truth_digests: dict[str, str]
    length_unit: str = ""


def open_source(
    family: Family, truth: Any, pred: Any, options: Options, preset: str | Protocol | None, protocol: Protocol
) -> Source:
    scoring = family.scoring
    for name in options.given():
        if name not in scoring.options:
            flag = "region" if name == "regions" else name.replace("_", "-")
            raise InputError(f"--{flag} does not apply to {family.name}. Leave it out.")
    dataset = DATASETS.get(preset) if isinstance(preset, str) else None
    return scoring.open(Request(truth, pred, options, protocol, dataset))


def read(source: Source, empty: Accumulator[Any, Any], **where: Any) -> Reading:
    """All images of the source in a copy of `empty`. `where` has the keywords of `_gather`."""
    return _reading(source, _gather(source.shards(), empty, **where))


def read_together(
    sources: Sequence[Source], empties: Sequence[Accumulator[Any, Any]], **where: Any
) -> list[Reading]:
    """What `read` gives for each source, in one pass over the files."""
    if len(sources) == 1:
        return [read(sources[0], empties[0], **where)]
    joint: Any = _gather(
        JointShard.across([each.shards() for each in sources]), Joint(empties), **where
    ).accumulator
    return [_reading(*each) for each in zip(sources, joint.gathered, strict=True)]


def _reading(source: Source, gathered: Gathered) -> Reading:
    warnings, unit = source.review(gathered.facts), source.length_unit(gathered.facts)
    return Reading(gathered.accumulator, gathered.digests(), warnings, gathered.by_image, unit)


def _gather(
    shards: Sequence[Shard],
    empty: Any,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    client: Any = None,
    progress: Progress = silent,
) -> Gathered:
    if scheduler is not None and client is not None:
        raise InputError("Give either scheduler or client, not both.")
    cluster = client if scheduler is None else scheduler
    try:
        with progress("Scoring", sum(shard.images for shard in shards)) as advance:
            return gather(shards, empty, workers=workers, cluster=cluster, advance=advance)
    except MemoryError:
        raise InputError(
            "The memory ran out. Each thread holds an image: try --workers 1, or cut the images into tiles."
        ) from None


def path_text(given: Any) -> str | None:
    return str(given) if isinstance(given, str | os.PathLike) else None


def run_facts(truth: Any, pred: Any, started: datetime) -> dict[str, Any]:
    """A document's `run`."""
    return {
        "segcert": segcert.__version__,
        "truth": path_text(truth),
        "pred": path_text(pred),
        "started": started.isoformat(timespec="seconds"),
        "seconds": round((datetime.now(UTC) - started).total_seconds(), 3),
    }


def paths_among(inputs: Iterable[Any]) -> list[Path]:
    """The inputs that are paths, and the paths in those that are lists or mappings."""
    paths = []
    for given in inputs:
        items = (
            given.values()
            if isinstance(given, Mapping)
            else given
            if isinstance(given, list | tuple)
            else [given]
        )
        paths += [Path(item) for item in items if isinstance(item, str | os.PathLike)]
    return paths


def check_out(targets: Sequence[Path], inputs: Sequence[Path]) -> None:
    """Refuse, before the work is done, output that would land on or among the inputs or cannot be written."""
    for target in targets:
        real = Path(os.path.realpath(target))
        for each in inputs:
            if real.is_relative_to(os.path.realpath(each)):
                raise InputError(f"{target} would be written into the input {each}. Choose another --out.")
        nearest = next(folder for folder in real.parents if os.path.exists(folder))
        if os.path.isdir(real) or not nearest.is_dir() or not os.access(nearest, os.W_OK):
            raise InputError(f"{target} cannot be written. Give --out a folder that you may write to.")
