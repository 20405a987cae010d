"""Find, for each list of class values, the printed figures that may be its mean."""

import statistics
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Literal

from segcert.conformance.audit.checks import Fit, Reading, fit_figures, grouped
from segcert.conformance.audit.classes import Match, match_classes
from segcert.conformance.audit.datasets import BACKGROUNDS
from segcert.conformance.audit.facts import Fact
from segcert.conformance.audit.headings import COUNTS, metrics_named, words
from segcert.conformance.model.figures import PERCENT, POINT, Figure, Interval

Link = Literal["beside", "after", "before", "elsewhere"]
# Which way a program's summary lies from its list of classes, and at most how many lines away.
_NEARBY: dict[Link, tuple[int, int]] = {"after": (1, 6), "before": (-1, 4)}
ALL = "all"


@dataclass(frozen=True)
class Way:
    """One way to form a mean from the figures shown."""

    key: str
    members: list[Fact]
    reading: Reading | None = None
    """What must be assumed, if it is not the column's usual way."""
    zeros: int = 0
    """Classes without a value that count as 0."""
    rare: bool = False
    """So seldom meant that one row's chance agreement does not outweigh the other rows."""

    @property
    def common(self) -> bool:
        """Whether a column may be formed this way without a word about it."""
        return self.reading in (None, Reading.SUBSET) and not self.rare

    @cached_property
    def figures(self) -> list[Figure]:
        figures = [fact.figure for fact in self.members if fact.figure]
        # Programs and spreadsheets print 0.000 as "0", which is then no less exact than its neighbours.
        usual = statistics.median_high(figure.step for figure in figures) if figures else Fraction(1)
        return [
            replace(each, step=usual) if each.value in (0, 1) and each.step > usual else each
            for each in figures
        ]


@dataclass(frozen=True, eq=False)
class Pair:
    series: list[Fact]
    mean: Fact
    link: Link

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(fact.measured.name or "" for fact in self.series)

    @cached_property
    def match(self) -> Match | None:
        return match_classes(self.names, self.series[0].heading.metric or self.mean.heading.metric)

    def _except(self, members: list[Fact], dropped: tuple[str, ...]) -> list[Fact]:
        known = self.match.names if self.match else {}
        return [fact for fact in members if known.get(name := fact.measured.name or "", name) not in dropped]

    def _scopes(self) -> Iterator[Way]:
        """The sets of classes that the mean may cover, the plainest first."""
        match, part = self.match, self.mean.heading.part
        known = match.classes if match and not match.missing else None
        listed = [f for f in self.series if not (match and known) or f.measured.name in match.names]
        if part:
            if known and known.things:
                stuff = self._except(listed, known.things)
                yield Way(ALL, stuff if part == "stuff" else [fact for fact in listed if fact not in stuff])
            return
        yield Way(ALL, listed)
        yield Way("with further classes", self.series)
        for title, dropped in known.subsets.items() if known else ():
            members = self._except(listed, dropped)
            stated = str(len(members)) in self.mean.heading.rest.split()
            rare = bool(known and len(known.subsets) > 1) and not stated
            yield Way(title, members, Reading.SUBSET, rare=rare)
        yield Way("no background", self._except(listed, BACKGROUNDS), Reading.BACKGROUND)

    @cached_property
    def ways(self) -> dict[str, Way]:
        """Each way by its key. One that comes to the same as a plainer way in this row is that way."""
        ways = list(self._scopes())
        for scope in ways[:]:
            zeros = sum(not fact.figure for fact in scope.members)
            ways.append(Way(f"{scope.key} as 0", scope.members, Reading.UNDEFINED_AS_ZERO, zeros, scope.rare))
            scoring = [fact for fact in scope.members if not fact.figure or fact.figure.value]
            ways.append(Way(f"{scope.key} above 0", scoring, Reading.ZEROS_LEFT_OUT, rare=True))
        plainest: dict[Hashable, Way] = {}
        return {
            way.key: plainest.setdefault((*way.members, way.zeros), way)
            for way in ways
            if any(fact.figure for fact in way.members)
        }

    def fit(self, way: Way, hidden: int = 0) -> Fit:
        """The mean against the classes, and against `hidden` more that may have any score."""

        def imply(inputs: list[Interval]) -> Interval:
            count = len(inputs) + way.zeros + hidden
            lows, highs = zip(*inputs, strict=True)
            return Interval(Fraction(sum(lows), count), Fraction(sum(highs) + hidden, count))

        assert self.mean.figure
        # Figures up to 1 on both sides can differ in unit only if one side is near a hundredth or below.
        smaller = min(self.mean.figure.value, statistics.mean(figure.value for figure in way.figures))
        return fit_figures(self.mean.figure, [way.figures], imply, mixed=smaller <= 10 * POINT)

    @cached_property
    def fits(self) -> dict[str, Fit]:
        if not self.mean.figure:
            return {}
        fits = {key: self.fit(way) for key, way in self.ways.items() if key == way.key}
        return {key: fits[way.key] for key, way in self.ways.items()}

    @property
    def column(self) -> Hashable:
        """Shared by the pairs whose means stand under one heading."""
        return self.link, self.mean.heading, self.mean.measured.repeat


def _may_average(mean: Fact, first: Fact) -> bool:
    if mean.figure and mean.figure.value > PERCENT:
        return False
    metrics = (mean.heading.metric, first.heading.metric)
    return metrics[0] not in ("pixel accuracy", *COUNTS) and (None in metrics or metrics[0] == metrics[1])


def _beside(series: list[Fact], means: list[Fact], repeated: bool) -> list[Fact]:
    first = series[0].measured
    return [
        mean
        for mean in means
        if mean.measured.block == first.block and (not repeated or mean.measured.repeat == first.repeat)
    ]


def _nearby(series: list[Fact], sheets: list[list[Fact]]) -> Iterator[tuple[Fact, Link]]:
    """The summaries just after and before a list of classes that has none of its own."""
    first = series[0]
    for link, (step, reach) in _NEARBY.items():
        at = first.sheet + step
        while 0 <= at < len(sheets):
            table = sheets[at][0].table
            apart = max(table.first_line - first.table.last_line, first.table.first_line - table.last_line)
            if apart > reach:
                break
            means = [fact for fact in sheets[at] if _may_average(fact, first)]
            if any(fact.measured.name for fact in means):
                break
            if means and len({fact.owner for fact in means}) == 1:
                yield from ((mean, link) for mean in means)
                break
            at += step


def _elsewhere(series: list[Fact], summaries: list[Fact]) -> list[Fact]:
    """The means in other tables whose row bears the name of this method, or the title of this table."""
    first = series[0]
    name = words(first.subject.label or first.title)
    return [
        mean for mean in summaries if name and words(mean.subject.label) == name and _may_average(mean, first)
    ]


def find_pairs(facts: list[Fact]) -> Iterator[Pair]:
    sheets = grouped(facts, lambda fact: fact.sheet)
    summaries = [
        fact
        for sheet in sheets
        if not sheet[0].table.logged and not any(each.of_class for each in sheet)
        for fact in sheet
        if not fact.measured.name
    ]
    for owned in grouped(facts, lambda fact: fact.owner):
        classes = [fact for fact in owned if fact.measured.name and fact.heading.metric not in COUNTS]
        for series in grouped(classes, lambda f: (f.heading.metric, f.measured.block, f.measured.repeat)):
            first = series[0]
            if len(series) < 2:
                continue
            own = [fact for fact in owned if not fact.measured.name and _may_average(fact, first)]
            repeated = sum(fact.measured.repeat > 0 for fact in classes) > 1
            found: list[tuple[Fact, Link]] = [(mean, "beside") for mean in _beside(series, own, repeated)]
            if not own and len({fact.owner for fact in sheets[first.sheet]}) == 1:
                found = list(_nearby(series, sheets))
            if not found and first.of_class:
                found = [(mean, "elsewhere") for mean in _elsewhere(series, summaries)]
            pairs = (Pair(series, mean, link) for mean, link in found)
            yield from (pair for pair in pairs if ALL in pair.ways)


def states_metric(pair: Pair) -> bool:
    """Whether the table says that the class values are of the mean's metric."""
    first, metric = pair.series[0], pair.mean.heading.metric
    return bool(first.heading.metric) or metric is None or metrics_named(first.title) == {metric}
