"""How `score` reads COCO files, and shows where AP is lost."""

from collections.abc import Iterator

from segcert.conformance.scoring.description import Request, Scoring, Section
from segcert.conformance.scoring.scores import Scores
from segcert.optimized.readers.instance_source import InstanceSource


def _open(request: Request) -> InstanceSource:
    skip = request.options.skip_unknown_categories
    return InstanceSource(request.truth, request.pred, skip_unknown_categories=skip)


def _sections(scores: Scores) -> Iterator[Section]:
    yield from ()


SCORING = Scoring(_open, frozenset({"skip_unknown_categories"}), _sections)
