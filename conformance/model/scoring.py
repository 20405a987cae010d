"""What a family tells `score`."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from segcert.conformance.model.family import Reals
from segcert.conformance.model.scores import Scores
from segcert.optimized.readers.options import Options
from segcert.optimized.sources import Source
from segcert.reference.datasets import Dataset
from segcert.reference.results import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Request:
    """What the user asked to have read."""

    truth: Any
    """A path, or the data itself."""
    pred: Any
    options: Options
    protocol: Any
    dataset: Dataset | None
    """The numbering that the preset brings, if it is named after a data set."""


@dataclass(frozen=True)
class Section:
    """A part of the HTML page: a sentence, then a plot or a table or both. All text is escaped."""

    title: str
    note: str = ""
    plot: "Figure | None" = None
    header: Sequence[str] = ()
    rows: Sequence[Sequence[str | int | float | None]] = ()


@dataclass(frozen=True)
class Scoring:
    """How one family is read and shown."""

    open: Callable[[Request], Source]
    options: frozenset[str]
    """The fields of `Options` that the family takes. The others are refused."""
    sections: Callable[[Scores], Iterable[Section]] = lambda scores: ()
    """What the page shows besides metrics, classes, counts, worst images, warnings and protocol."""
    remark: Callable[[Scores], str] = lambda scores: ""
    """A sentence for the terminal, under the metrics."""
    inapplicable: Callable[[Mapping[str, Any]], Collection[str]] = lambda protocol: ()
    """The metrics that have no value under a protocol, whatever the data, and so are not shown."""
    unlisted: Callable[[Any], int] = lambda protocol: 0
    """How many classes, from the first, the document leaves out under a protocol."""
    only_warns: Callable[[Result], bool] = lambda result: False
    """Whether a result without any figure is given with its warnings, where it would be refused."""
    by_case: Callable[[Scores], Mapping[str, Reals]] = lambda scores: {}
    """From the images' rows, each key of `per_class` by image and class, as "iou[]". NaN is undefined."""
    featured: Sequence[str] = ()
    """The keys of `per_class` whose spread is drawn, and listed by class."""
