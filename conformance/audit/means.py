"""Judge printed means against their classes, with the other rows of the table as witnesses."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from math import prod

from segcert.conformance.audit.checks import (
    MANY_ROWS,
    MARGINAL,
    Assumption,
    FigureCheck,
    beyond_luck,
    grouped,
    is_systematic,
)
from segcert.conformance.audit.classes import is_class_name
from segcert.conformance.audit.document import Verdict
from segcert.conformance.audit.facts import Fact
from segcert.conformance.audit.headings import words
from segcert.conformance.audit.pairing import ALL, MeanPair, Way, find_pairs, states_metric
from segcert.conformance.model.figures import FRACTION, PERCENT, POINT, is_omitted, is_undefined

# A list this long is not filled by chance from the classes of another data set.
_LONG_LIST = 11
# The best or the median of each column, and a share of pixels, are not averaged along their row.
_NO_RUN = re.compile(
    r"""\b(?:median|shares?|proportions?|freq|frequency|distribution|percentage|coverage|ci|p\ value)\b
    |\b(?:best|worst|max|min)\w*\ (?:per|of|over)\b
    |^(?:(?:per|class|wise|abs|train|val|test|total)\ )*(?:
        \#
        |(?:best|worst|max|min|maximum|minimum|weights?|ratio|\u03c3)$
        |(?:pixels?|points|images|instances|samples|count|support|rank|drop|gap|rel)\b(?!\ \w{3})
    )""",
    re.VERBOSE,
)
_OTHER_MEAN = re.compile(r"\b(?:per image|image (?:wise|level)|(?:over|across) (?:all )?images|weighted)\b")
# Mean accuracy is at least about this far above mean IoU.
_ACCURACY_LEAD = 3 * POINT
_LUCK_IN_LOGS = 0.1


@dataclass(frozen=True)
class _Column:
    """The pairs whose means stand under one heading, and so were presumably formed in one way."""

    pairs: list[MeanPair]

    @cached_property
    def support(self) -> Counter[str]:
        """For each way, the rows that bear it out."""
        return Counter(key for pair in self.pairs for key, fit in pair.fits.items() if fit.holds)

    @cached_property
    def shared(self) -> set[str]:
        """The ways that several rows need, and no plainer one, to agree."""
        needed = (
            key for p in self.pairs for key, fit in p.fits.items() if fit.holds and p.ways[key].key == key
        )
        return {key for key, count in Counter(needed).items() if count > 1}

    def distance(self, key: str) -> Fraction:
        fits = [pair.fits.get(key, pair.fits[ALL]) for pair in self.pairs if pair.fits]
        return sum((fit.printed.gap(fit.implied) for fit in fits), Fraction(0)) / max(len(fits), 1)

    @cached_property
    def usual(self) -> str:
        """The way that most rows bear out, or failing that, the nearest of the common ones."""
        ways = {key: way for pair in self.pairs for key, way in pair.ways.items()}
        # Truncation speaks for the plain mean as much as exact agreement in half the rows does for another.
        truncated = sum(pair.fits[ALL].verdict == "marginal" for pair in self.pairs if pair.fits)
        scores = {key: 2 * self.support[key] + truncated * (key == ALL) for key in ways}
        if any(scores.values()):
            return max(scores, key=scores.__getitem__)
        return min((key for key, way in ways.items() if key == way.key and way.common), key=self.distance)

    def way(self, pair: MeanPair) -> Way:
        return pair.ways.get(self.usual, pair.ways[ALL])

    @cached_property
    def votes(self) -> list[bool]:
        return [pair.fits[self.way(pair).key].loosely for pair in self.pairs if pair.fits]

    @cached_property
    def agreeing(self) -> int:
        return sum(self.votes)

    @cached_property
    def is_borne_out(self) -> bool:
        """Whether the rows show that these are the means of these classes, whatever heading and place say."""
        # A name that stands twice in another table may be that of another run.
        elsewhere = self.pairs[0].link == "elsewhere"
        if elsewhere and len({pair.series[0] for pair in self.pairs}) < len(self.pairs):
            return False
        return self.agreeing >= max(2 + elsewhere, 2 * (len(self.votes) - self.agreeing))


def _is_near(pair: MeanPair) -> bool:
    """Whether the mean is in the same table as the classes, or in the same output of a program."""
    mean, classes = pair.mean.table, pair.series[0].table
    return pair.link == "beside" or (mean.logged and classes.logged)


def _is_plain_mean(pair: MeanPair) -> bool:
    """Whether the heading leaves no doubt that the figure is meant as the mean of such classes."""
    heading = pair.mean.heading
    named = heading.plain or bool(pair.mean.measured.block)
    averaged = heading.mean or heading.metric in ("dice", "ap", "pq", "sq", "rq")
    return named and averaged and (states_metric(pair) or heading.metric in ("iou", "dice", "ap", "pq"))


def _chosen(rivals: list[_Column]) -> Iterator[_Column]:
    """Of the columns that might average the same figures, the likeliest for each way of doing so."""
    ranked = sorted(
        (column for column in rivals if column.votes),
        key=lambda each: (
            -each.agreeing,
            -each.support[each.usual],
            not _is_plain_mean(each.pairs[0]),
            each.distance(each.usual),
        ),
    )
    # Columns of unknown names amid several metrics are further metrics, unless some mean bears them out.
    several = len({column.pairs[0].mean.heading.metric for column in rivals}) > 1
    if several and not any(any(each.votes) or each.pairs[0].series[0].of_class for each in ranked):
        return
    for best, *_ in grouped(ranked, lambda column: column.usual):
        mean, leader = best.pairs[0], ranked[0].pairs[0]
        alike = (mean.link, mean.mean.heading.metric) == (leader.link, leader.mean.heading.metric)
        expected = best.way(mean).common and _is_near(mean) and _is_plain_mean(mean)
        if best is ranked[0] or (alike and (expected or 2 * best.agreeing > len(best.votes))):
            yield best


def _luck(pair: MeanPair, way: Way) -> float:
    """The chance that one more class, hidden, would have left the mean where it is."""
    fit, figures = pair.fits[way.key], way.figures
    unit = PERCENT if any(figure.percent for figure in figures) else FRACTION
    spread = (max(each.value for each in figures) - min(each.value for each in figures)) / unit
    return min(float(fit.window * (len(figures) + 1) / spread), 1.0) if spread else 1.0


def _shows_all_classes(columns: list[_Column]) -> bool:
    """Whether the means agree with the classes shown too often for any to be hidden."""
    cases = [(pair, column.way(pair)) for column in columns for pair in column.pairs if pair.fits]
    lucks = [_luck(pair, way) for pair, way in cases if pair.fits[way.key].holds]
    # A row that is off by a last digit speaks for neither side.
    deciding = sum(pair.fits[way.key].verdict != "marginal" for pair, way in cases)
    # A program seldom lists a selection, so there one telling agreement of the plain mean is enough.
    logged = all(
        pair.series[0].table.logged
        and _is_near(pair)
        and way.key == ALL
        and not (pair.match and pair.match.missing)
        for pair, way in cases
    )
    told = logged and 2 * len(lucks) >= deciding and prod(lucks) <= _LUCK_IN_LOGS
    return told or beyond_luck(lucks, deciding)


def _is_known_list(pair: MeanPair, *, agreeing: bool) -> bool:
    """Whether the classes fill a known list, and further columns do not suggest another data set."""
    if not pair.match or pair.match.missing:
        return False
    known = pair.match.names
    further = [
        name
        for name, fact in zip(pair.names, pair.series, strict=True)
        if name not in known and fact.figure and fact.figure.value <= PERCENT
    ]
    stray = len(further) == 1 and len(known) >= _LONG_LIST and not is_class_name(further[0])
    return agreeing or not further or stray


@dataclass(frozen=True)
class _Case:
    pair: MeanPair
    column: _Column
    witnessed: bool
    """Whether other means show that these classes are all of them."""
    discordant: bool
    """Whether nearly all means over these classes differ, in this column or across the metrics."""
    supported: bool
    """Whether any mean over these classes agrees."""

    def _check(self, way: Way, verdict: Verdict, assumption: str, hidden: int = 0) -> FigureCheck:
        count = len(way.figures) + way.zeros
        rule = f"{count} of {count + hidden} shown" if hidden else f"mean of {count}"
        fit = self.pair.fit(way, hidden) if hidden else self.pair.fits[way.key]
        known = _is_known_list(self.pair, agreeing=False)
        return FigureCheck(self.pair.mean, way.members, rule, fit, verdict, assumption, hidden > 0, known)

    def _basis(self, way: Way) -> str:
        match = self.pair.match
        if way.reading is Assumption.SUBSET:
            return f"The mean is over {way.key} classes."
        if way.reading:
            return way.reading
        if match and not match.missing and way.key == ALL:
            return (
                f"The mean is over the {self.pair.mean.heading.part or 'classes'} of {match.classes.title}."
            )
        return "The mean is over the values shown."

    def _is_witnessed(self, way: Way) -> bool:
        """A cause that leaves no trace in a few other rows could still move this one a little."""
        return self.witnessed and (
            self.pair.fits[way.key].is_far or self.column.support[way.key] >= MANY_ROWS
        )

    def _agreement(self, way: Way) -> FigureCheck | None:
        """The verdict if some way of forming the mean gives the printed figure."""
        pair, column = self.pair, self.column
        alone = column.agreeing <= pair.fits[way.key].loosely
        others = [each for each in pair.ways.values() if not each.rare or each.key in column.shared]
        rare = [each for each in pair.ways.values() if alone]
        for each in (way, *others, *rare):
            if not pair.fits[each.key].holds:
                continue
            usual_subset = each is way and each.reading is Assumption.SUBSET and not (each.rare and alone)
            if each.reading is None or usual_subset:
                return self._check(each, "consistent", self._basis(each))
            return self._check(each, "conditional", each.reading)
        # Rows in which every class has a value do not show how one without is counted.
        settled = self._is_witnessed(way)
        for each in (way, *(other for other in others if other.zeros or not settled)):
            if pair.fits[each.key].loosely:
                return self._check(each, "marginal", f"{MARGINAL} {self._basis(each)}")
        return None

    def _selection(self, way: Way) -> FigureCheck | None:
        """The bounds on the mean, if the table shows a selection from a known list."""
        match, votes = self.pair.match, self.column.votes
        if not match or not match.missing or self.witnessed or self.pair.series[0].table.pooled:
            return None
        if self.pair.fits[ALL].holds or (len(votes) > 1 and 2 * self.column.agreeing > len(votes)):
            return None
        hidden = len(match.classes.names) - len(way.figures)
        if (
            hidden < 1
            or len(self.pair.series) >= len(match.classes.names)
            or not self.pair.fit(way, hidden).holds
        ):
            return None
        assumption = f"The {hidden} classes of {match.classes.title} that are not shown may have any score."
        return self._check(way, "consistent", assumption, hidden)

    def _hidden(self, way: Way) -> int:
        """How many classes the table itself suggests are in the mean without a figure."""
        pair, match = self.pair, self.pair.match
        # Only from an evaluator does NaN surely mean that there is no value, rather than none at hand.
        dashed = sum(not f.figure and not (f.table.logged and is_undefined(f.cell.text)) for f in way.members)
        stated = max(map(int, re.findall(r"\b\d{1,3}\b", pair.mean.heading.rest)), default=0)
        unlisted = bool(match and match.classes.unlisted) and not (pair.mean.heading.metric or "").startswith(
            "ap"
        )
        unshown = max(stated - len(way.members), unlisted and len(way.members) == len(pair.series))
        return dashed + (0 if self.witnessed or pair.series[0].table.pooled else unshown)

    def _doubt(self, way: Way) -> Assumption | None:
        """Why a mean that differs need not be wrong."""
        pair, first = self.pair, self.pair.series[0]
        fit, agreeing = pair.fits[way.key], self.column.agreeing
        listed = _is_known_list(pair, agreeing=agreeing > 0)
        if not (listed or self._is_witnessed(way) or (first.table.pooled and not self.discordant)):
            return Assumption.HIDDEN
        # The other metrics of a summary that stands next to the classes show that it is theirs.
        linked = _is_near(pair) or (self.witnessed and pair.link != "elsewhere")
        accuracies = (
            not (agreeing or states_metric(pair)) and fit.implied.low - fit.printed.high > _ACCURACY_LEAD
        )
        if (
            self.discordant
            or accuracies
            or _NO_RUN.search(words(pair.mean.subject.label))
            or (not agreeing and _OTHER_MEAN.search(words(first.title)))
            or not (self.column.is_borne_out or (linked and _is_plain_mean(pair)))
        ):
            return Assumption.OTHER_QUANTITY
        return None

    def judge(self) -> FigureCheck | None:
        pair, way = self.pair, self.column.way(self.pair)
        mean, of_classes = pair.mean, pair.series[0].of_class
        if not pair.fits and mean.cell.text and (is_omitted(mean.cell.text) or is_undefined(mean.cell.text)):
            return None
        texts = [fact.cell.text for fact in way.members if not fact.figure]
        unread = [text for text in texts if not is_omitted(text) and not is_undefined(text)]
        if unread or not pair.fits:
            text = unread[0] if unread else mean.cell.text
            reason = f"The cell {text!r} is not a figure." if text else "The mean is blank."
            return FigureCheck(
                mean, way.members, f"mean of {len(way.members)}", None, "not-checkable", reason
            )
        if check := self._selection(way) or self._agreement(way):
            return check
        if _is_near(pair) and (hidden := self._hidden(way)) and pair.fit(way, hidden).loosely:
            return self._check(way, "conditional", Assumption.HIDDEN, hidden)
        if doubt := self._doubt(way):
            if doubt is Assumption.HIDDEN and not (_is_near(pair) or self.supported):
                return None
            if of_classes or self.column.agreeing:
                return self._check(way, "conditional", doubt)
            return self._check(way, "not-checkable", "The figures beside it are not known to be its classes.")
        return self._check(way, "inconsistent", self._basis(way))


def _averaged(pair: MeanPair) -> Hashable:
    """Shared by the means that compete for the same figures."""
    first = pair.series[0]
    series = first.heading.metric, first.measured.block, first.measured.repeat
    return series, pair.mean.heading.part, pair.link == "beside"


def _columns(pairs: list[MeanPair]) -> list[_Column]:
    return [
        column
        for rivals in grouped(pairs, _averaged)
        for column in _chosen([_Column(each) for each in grouped(rivals, lambda pair: pair.column)])
    ]


def _are_discordant(columns: list[_Column]) -> bool:
    return is_systematic(vote for column in columns for vote in column.votes)


def check_means(facts: list[Fact]) -> Iterator[FigureCheck]:
    owners = Counter(owned[0].sheet for owned in grouped(facts, lambda fact: fact.owner))

    def listing(pair: MeanPair) -> Hashable:
        # The evaluations of a log are witnesses for one another, as the rows of a table are.
        first = pair.series[0]
        return None if first.table.logged and owners[first.sheet] == 1 else first.sheet

    for same_classes in grouped(find_pairs(facts), lambda pair: pair.names):
        tables = [_columns(pairs) for pairs in grouped(same_classes, listing)]
        everywhere = [column for columns in tables for column in columns]
        all_shown, all_differ = _shows_all_classes(everywhere), _are_discordant(everywhere)
        for columns in tables:
            shown, differ = _shows_all_classes(columns), _are_discordant(columns)
            supported = any(column.agreeing for column in columns)
            for column in columns:
                # Other tables of these classes count only where this column's own rows lean their way.
                witnessed = shown or (all_shown and column.agreeing > 0)
                differs = differ or _are_discordant([column]) or (all_differ and not column.agreeing)
                checks = (_Case(pair, column, witnessed, differs, supported).judge() for pair in column.pairs)
                yield from filter(None, checks)
