"""Find, for each list of class values, the printed figures that may be its mean."""

import statistics
from bisect import bisect
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Literal

from segcert.conformance.audit.checks import Assumption, IntervalFit, fit_figures, grouped
from segcert.conformance.audit.classes import ClassListMatch, match_classes
from segcert.conformance.audit.datasets import BACKGROUNDS
from segcert.conformance.audit.facts import Fact
from segcert.conformance.audit.headings import COUNTS, metrics_named, words
from segcert.conformance.audit.panels import class_range
from segcert.conformance.model.figures import PERCENT, POINT, Figure, Interval

Link = Literal["beside", "after", "before", "elsewhere"]
# Which way a program's summary lies from its list of classes, and at most how many lines away.
_NEARBY: dict[Link, tuple[int, int]] = {"after": (1, 6), "before": (-1, 4)}
ALL = "all"
# A name that stands in more places than this does not say which of them is meant.
_MOST_RIVALS = 40


@dataclass(frozen=True)
class Way:
    """One way to form a mean from the figures shown."""

    key: str
    members: list[Fact]
    reading: Assumption | None = None
    """What must be assumed, if it is not the column's usual way."""
    zeros: int = 0
    """Classes without a value that count as 0."""
    rare: bool = False
    """So seldom meant that one row's chance agreement does not outweigh the other rows."""

    @property
    def common(self) -> bool:
        """Whether a column may be formed this way without a word about it."""
        return self.reading in (None, Assumption.SUBSET) and not self.rare

    @cached_property
    def figures(self) -> list[Figure]:
        figures = [fact.figure for fact in self.members if fact.figure]
        # Programs and spreadsheets print 0.000 as "0", which is then no less exact than its neighbours.
        usual = statistics.median_high(figure.step for figure in figures) if figures else Fraction(1)
        figures = [replace(f, step=min(f.step, usual)) if f.value in (0, 1) else f for f in figures]
        if figures and self.members[0].table.logged:
            figures = _with_dropped_zeros(figures)
        return list(map(_unpadded, figures)) if self.is_padded else figures

    @cached_property
    def is_padded(self) -> bool:
        """Whether the row was copied from a source with fewer digits, and filled up with zeros."""
        figures = [fact.figure for fact in self.members if fact.figure and fact.figure.value]
        return len(figures) > 2 and all(each.coarse_step > each.step for each in figures)


def _with_dropped_zeros(figures: list[Figure]) -> list[Figure]:
    """A program that prints 0.3 beside 0.45 means 0.30, whether it counts decimals or significant digits."""
    digits = [len(str(each.value // each.step)) for each in figures]
    most, finest = max(digits), min(each.step for each in figures)
    return [
        replace(each, step=max(finest, each.step / 10 ** (most - own)))
        for each, own in zip(figures, digits, strict=True)
    ]


def _unpadded(figure: Figure) -> Figure:
    """The figure without its last zeros, though never coarser than a tenth of a point."""
    coarsest = POINT / 10 * (PERCENT if figure.percent else 1)
    return replace(figure, step=max(figure.step, min(figure.coarse_step, coarsest)))


@dataclass(frozen=True, eq=False)
class MeanPair:
    series: list[Fact]
    mean: Fact
    link: Link
    leading: int = 0
    """How many of the classes stand before the mean in its row."""

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(fact.measured.name or "" for fact in self.series)

    @cached_property
    def match(self) -> ClassListMatch | None:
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
        if not known and self.leading > 1:
            yield Way("before the mean", self.series[: self.leading])
        for title, dropped in known.subsets.items() if known else ():
            members = self._except(listed, dropped)
            stated = str(len(members)) in self.mean.heading.rest.split()
            rare = bool(known and len(known.subsets) > 1) and not stated
            yield Way(title, members, Assumption.SUBSET, rare=rare)
        yield Way("no background", self._except(listed, BACKGROUNDS), Assumption.BACKGROUND)

    @cached_property
    def ways(self) -> dict[str, Way]:
        """Each way by its key. One that comes to the same as a plainer way in this row is that way."""
        ways = list(self._scopes())
        for scope in ways[:]:
            zeros = sum(not fact.figure for fact in scope.members)
            ways.append(
                Way(f"{scope.key} as 0", scope.members, Assumption.UNDEFINED_AS_ZERO, zeros, scope.rare)
            )
            scoring = [fact for fact in scope.members if not fact.figure or fact.figure.value]
            ways.append(Way(f"{scope.key} above 0", scoring, Assumption.ZEROS_LEFT_OUT, rare=True))
        plainest: dict[Hashable, Way] = {}
        return {
            way.key: plainest.setdefault((*way.members, way.zeros), way)
            for way in ways
            if any(fact.figure for fact in way.members)
        }

    def fit(self, way: Way, hidden: int = 0) -> IntervalFit:
        """The mean against the classes, and against `hidden` more that may have any score."""

        def imply(inputs: list[Interval]) -> Interval:
            count = len(inputs) + way.zeros + hidden
            lows, highs = zip(*inputs, strict=True)
            return Interval(Fraction(sum(lows), count), Fraction(sum(highs) + hidden, count))

        assert self.mean.figure
        # Figures up to 1 on both sides can differ in unit only if one side is near a hundredth or below.
        smaller = min(float(self.mean.figure.value), statistics.fmean(figure.value for figure in way.figures))
        printed = _unpadded(self.mean.figure) if way.is_padded else self.mean.figure
        return fit_figures(printed, [way.figures], imply, mixed=smaller <= 10 * POINT)

    @cached_property
    def fits(self) -> dict[str, IntervalFit]:
        if not self.mean.figure:
            return {}
        fits = {key: self.fit(way) for key, way in self.ways.items() if key == way.key}
        return {key: fits[way.key] for key, way in self.ways.items()}

    @property
    def column(self) -> Hashable:
        """Shared by the pairs whose means stand under one heading."""
        table = self.mean.sheet if self.link == "elsewhere" else None
        return self.link, table, self.mean.heading, self.mean.measured.repeat


def _may_average(mean: Fact, first: Fact) -> bool:
    if mean.figure and mean.figure.value > PERCENT:
        return False
    metrics = (mean.heading.metric, first.heading.metric)
    return metrics[0] not in ("pixel accuracy", *COUNTS) and (None in metrics or metrics[0] == metrics[1])


def _group(fact: Fact, repeated: bool) -> Hashable:
    """Shared by a mean and its classes, in a row that has several."""
    return fact.measured.block, fact.measured.repeat if repeated else 0


def _nearby(series: list[Fact], sheets: list[list[Fact]]) -> Iterator[tuple[Fact, Link]]:
    """The summaries just after and before a list of classes that has none of its own."""
    first = series[0]
    for link, (step, reach) in _NEARBY.items():
        at = first.sheet + step
        while 0 <= at < len(sheets) and abs(at - first.sheet) <= _MOST_RIVALS:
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


def _elsewhere(first: Fact, summaries: dict[str, list[Fact]], *, alone: bool) -> list[Fact]:
    """The means in other tables whose row bears the name of this method, or a name in this table's title."""
    names = [words(first.subject.label or first.title)]
    if alone and names[0] not in summaries:
        title = words(first.title).split()[:30]
        names = [" ".join(title[at : at + length]) for length in (3, 2, 1) for at in range(len(title))]
    found = next((summaries[name] for name in names if name in summaries), [])
    return [mean for mean in found if _may_average(mean, first)] if len(found) <= _MOST_RIVALS else []


def find_pairs(facts: list[Fact]) -> Iterator[MeanPair]:
    sheets = grouped(facts, lambda fact: fact.sheet)
    alone = [len({fact.owner for fact in sheet}) == 1 for sheet in sheets]
    summaries: dict[str, list[Fact]] = {}
    for sheet in sheets:
        if not sheet[0].table.logged and not any(each.of_class for each in sheet):
            for fact in sheet:
                if not fact.measured.name and (name := words(fact.subject.label)):
                    summaries.setdefault(name, []).append(fact)
    for owned in grouped(facts, lambda fact: fact.owner):
        classes = [fact for fact in owned if fact.measured.name and fact.heading.metric not in COUNTS]
        means = [fact for fact in owned if not fact.measured.name]
        repeated = sum(fact.measured.repeat > 0 for fact in classes) > 1
        beside: dict[Hashable, list[Fact]] = {}
        for mean in means:
            beside.setdefault(_group(mean, repeated), []).append(mean)
        order = {fact: at for at, fact in enumerate(owned)}
        kinds = {mean.heading.metric for mean in means if _may_average(mean, mean)}
        for series in grouped(classes, lambda f: (f.heading.metric, f.measured.block, f.measured.repeat)):
            first = series[0]
            if len(series) < 2 or any(len(class_range(fact.measured.label) or ()) > 1 for fact in series):
                continue
            own = beside.get(_group(first, repeated), [])[:_MOST_RIVALS]
            found: list[tuple[Fact, Link]] = [(mean, "beside") for mean in own if _may_average(mean, first)]
            metric = first.heading.metric
            if alone[first.sheet] and not (kinds & {None, metric} if metric else kinds):
                found = list(_nearby(series, sheets))
            if not found and first.of_class:
                found = [
                    (mean, "elsewhere") for mean in _elsewhere(first, summaries, alone=alone[first.sheet])
                ]
            places = [order[fact] for fact in series]
            pairs = (
                MeanPair(series, mean, link, bisect(places, order.get(mean, -1))) for mean, link in found
            )
            yield from (pair for pair in pairs if ALL in pair.ways)


def states_metric(pair: MeanPair) -> bool:
    """Whether the table says that the class values are of the mean's metric."""
    first, metric = pair.series[0], pair.mean.heading.metric
    return bool(first.heading.metric) or metric is None or metrics_named(first.title) == {metric}
