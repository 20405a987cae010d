"""Find each metric in what one wiring returned on the examples, and grade how well it matches."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property

from segcert.conformance.candidates.child import Reply
from segcert.conformance.candidates.naming import bare, is_foreign, keys_mentioned
from segcert.conformance.candidates.outputs import Path, Pick, counts_in, places
from segcert.conformance.candidates.question import IDENTICAL, SAME, Mimicked, Question
from segcert.conformance.model.calls import Reading
from segcert.conformance.model.forms import Examples, squashed


class Grade(IntEnum):
    NONE = 0
    CONSTANT = 1
    READABLE = 2
    MONOTONE = 3
    """A better prediction gets a better value."""
    LIKELY = 4
    """And a perfect one gets about the best value; or it gives a known value on some example."""
    EXACT = 5
    """It gives a known value on every ordinary example."""


@dataclass(frozen=True)
class Graded:
    """A place in the result, taken for one metric."""

    pick: Pick
    grade: Grade
    error: float
    behaves: bool = False
    """It is in range, best on a perfect prediction and worse with more errors, or known on an example."""

    @property
    def exact(self) -> bool:
        return self.grade == Grade.EXACT


class Gradebook:
    """The replies on the ordinary examples and then the perfect one. At least one is a value.

    `labels` are the variables that the code returns, by their place in the result.
    """

    def __init__(
        self,
        question: Question,
        examples: Examples,
        replies: Sequence[Reply],
        labels: Mapping[Path, str],
        mimicked: Mimicked,
    ) -> None:
        self.mimicked, self.replies = mimicked, replies
        self._question, self._labels = question, labels
        self._rows = list(zip((*examples.ordinary, examples.perfect), replies, strict=True))
        self._graded: dict[tuple[str, Pick], Graded] = {}
        self._named: dict[Pick, list[str]] = {}
        case, reply = next(row for row in self._rows if row[1].status == "value")
        self._counts = self._found_counts()
        wanted = question.overrides.pick.split(".") if question.overrides.pick else []
        self.everywhere = [
            each
            for each in places(reply.result, question.forms.ids(case))
            if list(map(str, each.path[: len(wanted)])) == wanted
            and not any(each.overlaps(Pick(path)) for *_, path in self._counts)
        ]
        self.places = [
            each for each in self.everywhere if wanted or not is_foreign(question.family, each.keys)
        ]
        """Without those that are named for another family's metric."""

    @cached_property
    def matches(self) -> dict[str, Graded]:
        """The best place for each key. Empty unless every metric asked for has one."""
        if not self._question.metrics:
            return self._recognised()
        chosen = [self._for_metric(metric) for metric in self._question.metrics]
        return {key: match for each in chosen for key, match in each.items()} if all(chosen) else {}

    @property
    def names_a_metric(self) -> bool:
        return bool(self._counts) or any(map(self.names, self.places))

    @cached_property
    def has_a_right_figure(self) -> bool:
        """Beside the metrics asked for, it gives some other one exactly."""
        used = {match.pick.path for match in self.matches.values()}
        return any(self.equals(each) for each in self.places if used and each.path not in used)

    @property
    def has_a_distance(self) -> bool:
        """A figure beside the metrics is 0 for a perfect prediction, and above 0 for a poor one."""
        levels = (self._levels(each) for each in self.everywhere if each.path and not each.per_class)
        return any(each[-1] == 0 < each[1] for each in levels)

    @property
    def passed_over(self) -> list[Pick]:
        """With no metric asked for, the figures that are named for one, not read, and not right for it."""
        taken = [match.pick for match in self.matches.values()]
        left = (each for each in self.places if each.words and not any(map(each.overlaps, taken)))
        wrong = (each for each in left if self.names(each) and not {*self.names(each)} & {*self.equals(each)})
        return [] if self._question.metrics else list({each.path: each for each in wrong}.values())

    def equals(self, pick: Pick) -> list[str]:
        """The keys whose known values this place gives. A constant proves nothing."""
        keys = (key for key in self._question.keys if key.endswith("[]") == pick.per_class)
        varies = len(set(map(repr, self.readings(pick)))) > 1
        return [key for key in keys if varies and self._match(key, pick).exact]

    def readings(self, pick: Pick) -> Iterator[Reading]:
        for case, reply in self._rows:
            try:
                yield pick.read(reply.result, self._question.forms.ids(case))
            except ValueError:
                yield None

    def titles(self, pick: Pick) -> list[list[str]]:
        """What the code calls a place, the most binding first: by key, by function, or by variable."""
        label = self._labels.get(pick.path, "")
        function = "" if pick.path and isinstance(pick.path[-1], int) else self._question.name
        return [pick.words] if pick.words else [[each] for each in (function, label) if each]

    def names(self, pick: Pick) -> list[str]:
        """The keys that a place is named for, by a word or by its position in a customary order."""
        if self._question.overrides.pick or pick.counted:
            return []
        if pick not in self._named:
            order = self._question.forms.order
            found = next(filter(None, (self._question.named(*each) for each in self.titles(pick))), [])
            if order and pick.path and isinstance(pick.path[-1], int) and not pick.per_class:
                lengths = set(self._lengths(Pick(pick.path[:-1], per_class=True)))
                found = [order[pick.path[-1]]] if lengths == {len(order)} else found
            if not pick.per_class and not pick.words and all(key.endswith("[]") for key in found):
                # As in `return ious.mean()`.
                found = [self._question.family.per_class[key[:-2]] for key in found]
            elif pick.per_class and pick.words and not any(key.endswith("[]") for key in found):
                found = [f"{key}[]" for key, mean in self._question.family.per_class.items() if mean in found]
            loosely = [] if self._question.metrics else map(self._question.forms.loosely.get, found)
            self._named[pick] = [key for key in loosely if key and key in self.equals(pick)] or found
        return self._named[pick]

    def says(self, key: str, pick: Pick) -> bool:
        """Its names leave no doubt that this is the metric, as `accuracy` or `generalized_dice` would."""
        question = self._question
        title = next((each for each in self.titles(pick) if question.named(*each)), [""])
        variant = keys_mentioned(question.family, question.name) and not question.named(question.name)
        clear = question.forms.vague.isdisjoint((bare(title[-1]), squashed(title[-1]))) or len(title) > 1
        return bool(pick.counted) or (key in self.names(pick) and clear and not variant)

    def is_alone(self, pick: Pick) -> bool:
        """No other part of the result could be the metric."""
        others = (each for each in self.places if not each.overlaps(pick) and not each.per_class)
        suspects = (each for each in others if self._match(self._question.keys[0], each).behaves)
        return not any(not self.names(each) and not self._is_something_else(each) for each in suspects)

    def _found_counts(self) -> list[tuple[str, int, Path]]:
        count, rows = self._question.forms.counts, self._rows[:-1]
        if not count or any(reply.status != "value" for _, reply in rows):
            return []
        return list(
            counts_in([reply.result for _, reply in rows], [count(case) for case, _ in rows], self._labels)
        )

    def _from_counts(self, keys: Sequence[str]) -> dict[str, Graded]:
        """The first of these keys that follows from the counts."""
        found = []
        for key in keys if self._counts else ():
            for skipped in (0, 1):
                paths = tuple((kind, path) for kind, start, path in self._counts if start == skipped)
                by_class = key.endswith("[]")
                pick = Pick((), by_class, skipped * by_class, counted=(key.removesuffix("[]"), paths))
                found.append((key, self._match(key, pick)))
        return dict([(key, match) for key, match in found if match.behaves][:1])

    def _for_metric(self, metric: str) -> dict[str, Graded]:
        ways = self._question.ways(metric)
        meant, others = ({key: match for key in keys if (match := self._best(key))} for keys in ways)
        best = max((match.grade for match in (meant | others).values()), default=Grade.NONE)
        finite = any(match.error < math.inf for match in meant.values())

        def serves(key: str, match: Graded) -> bool:
            # A wrong mean must not hide behind right values by class, so it need only move the right way.
            likely = match.grade >= min(Grade.MONOTONE, best) and (match.error < math.inf or not finite)
            return likely or (key in self.names(match.pick) and bool(match.pick.words))

        chosen = {key: match for key, match in meant.items() if serves(key, match)}
        chosen = chosen or {key: match for key, match in others.items() if serves(key, match)}
        # What the code divides itself comes first, if it is clearly this metric.
        if any(match.exact or key in self.names(match.pick) for key, match in chosen.items()):
            return chosen
        return self._from_counts([*ways[0], *ways[1]]) or chosen

    def _recognised(self) -> dict[str, Graded]:
        """Each key that the result names or gives exactly. Under an alias it must behave like the metric."""
        keys = self._question.keys
        named = {key: match for key in keys if (match := self._best_named(key))}
        found = {key: each for key, each in named.items() if each.pick.words and _spelled_as(key, each.pick)}
        exact = [(key, each) for key, each in named.items() if each.exact]
        for pick in (
            each for each in self.places if self._is_untitled(each) and not self._is_one_class(each)
        ):
            title = " ".join([self._question.name, self._labels.get(pick.path, ""), *pick.words])
            hinted = keys_mentioned(self._question.family, title)
            same = sorted(self.equals(pick), key=lambda key: key not in hinted)
            # No further word in its name turns an IoU into a Dice, or the reverse.
            sorts = [{"iou" in key for key in each} for each in (hinted, same)]
            if pick.path or not hinted or sorts[0] & sorts[1]:
                exact += [(key, self._match(key, pick)) for key in same[:1] if key not in named]
        behaving = [(key, each) for key, each in named.items() if each.behaves]
        for key, match in [*exact, *behaving]:
            if key not in found and not any(match.pick.overlaps(each.pick) for each in found.values()):
                found[key] = match
        if not found.keys() & {"miou", "mean_dice", "iou[]", "dice[]"}:
            counted = self._from_counts(["iou[]", "dice[]"]) or self._from_counts(["pixel_accuracy"])
            found = counted | found
        return {key: found[key] for key in keys if key in found}

    def _best(self, key: str) -> Graded | None:
        """A key of a dict binds. The name of a function or variable only says where to look first."""
        named = self._best_named(key)
        if named and (named.pick.words or named.behaves):
            return named
        found = [each for each in self._matches_of(key) if not (self.names(each.pick) and each.pick.words)]
        if len({each.path for each in self.places}) > 1:
            found = [each for each in found if each.exact or not self._is_something_else(each.pick)]
        return max(found, key=_rank, default=None)

    def _matches_of(self, key: str) -> list[Graded]:
        suited = (each for each in self.places if each.per_class == key.endswith("[]"))
        found = (self._match(key, each) for each in suited)
        return [each for each in found if each.grade]

    def _best_named(self, key: str) -> Graded | None:
        """An "accuracy" that is the other one is passed over."""

        def is_namesake(match: Graded) -> bool:
            inexact = not match.exact and not _spelled_as(key, match.pick)
            return inexact and bool(set(self.equals(match.pick)) & set(self.names(match.pick)))

        suited = (each for each in self.places if each.per_class == key.endswith("[]"))
        found = [self._match(key, each) for each in suited if key in self.names(each)]
        found = [each for each in found if each.grade and not is_namesake(each)]
        found = [each for each in found if each.exact or each.pick.words or not self._is_a_row(each.pick)]
        return max(found, key=lambda match: (_spelled_as(key, match.pick), *_rank(match)), default=None)

    def _is_untitled(self, pick: Pick) -> bool:
        """A lone figure in a variable called `loss` or `acc` is as good as unnamed."""
        by_variable = not pick.path and not self._question.named(self._question.name)
        vague = squashed(self._labels.get((), "")) in self._question.forms.vague
        return not self.names(pick) or (by_variable and vague)

    def _is_one_class(self, pick: Pick) -> bool:
        counts = [len(self._question.forms.ids(case)) for case, _ in self._rows]
        around = (
            each for each in self.places if each.per_class and pick.path and each.path == pick.path[:-1]
        )
        return any(
            self._lengths(each) == counts and (max(counts) > 2 or self.equals(each)) for each in around
        )

    def _is_a_row(self, pick: Pick) -> bool:
        """It is a list of several metrics, and not of classes."""
        items = [
            each for each in self.places if each.path[:-1] == pick.path and each.path and not each.per_class
        ]
        return (
            pick.per_class
            and not pick.gathered
            and "regions" not in self._rows[0][0]
            and any(self.equals(each) or self.names(each) for each in items)
        )

    def _is_something_else(self, pick: Pick) -> bool:
        """It is the value of one class, a row, or one of several figures and evidently another metric."""
        return (
            self._is_one_class(pick)
            or self._is_a_row(pick)
            or bool(pick.path and (self.equals(pick) or self.names(pick)))
        )

    def _lengths(self, pick: Pick) -> list[int]:
        return [len(each) if isinstance(each, list) else 0 for each in self.readings(pick)]

    def _values(self, pick: Pick) -> list[list[float]]:
        rows = (each if isinstance(each, list) else [each] for each in self.readings(pick))
        return [[value for value in row if value is not None] for row in rows]

    def _levels(self, pick: Pick) -> list[float]:
        """One number for each example: the value, or the mean of the values. NaN where there is none."""
        return [sum(row) / len(row) if row else math.nan for row in self._values(pick)]

    def _match(self, key: str, pick: Pick) -> Graded:
        place = replace(pick, scale="")
        if (key, place) not in self._graded:
            lower_is_better = key.removesuffix("[]") in self._question.family.lower_is_better
            scaled = place if place.counted else replace(place, scale=self._scale(place, lower_is_better))
            graded = self._grade(key, scaled, lower_is_better)
            if "loss" in self._question.family.metrics and not (graded.exact or scaled.scale):
                # Among losses, one may bear the plain name of its metric. Only a known value shows that.
                inverse = self._grade(key, replace(place, scale="loss"), lower_is_better)
                graded = inverse if inverse.exact and not self._question.overrides.scale else graded
            self._graded[key, place] = graded
        return self._graded[key, place]

    def _scale(self, place: Pick, lower_is_better: bool) -> str:
        if self._question.overrides.scale or lower_is_better:
            return self._question.overrides.scale.replace("fraction", "")
        mild, bad, *_, perfect = levels = self._levels(place)
        if (self._question.is_layer or "loss" in self._question.name.lower()) and mild < bad:
            return "negated" if bad < 0 else "loss"
        counts = perfect != 100 and all(each % 1 == 0 for row in self._values(place) for each in row)
        return "percent" if 25 < max(levels) <= 101 and not counts else ""

    def _grade(self, key: str, pick: Pick, lower_is_better: bool) -> Graded:
        found = [
            self._question.error(case, reply, key, pick, self.mimicked) for case, reply in self._rows[:-1]
        ]
        errors = [each for each in found if each is not None]
        if not errors:
            return Graded(pick, Grade.NONE, math.inf)
        worst, values = max(errors), self._values(pick)
        if len(errors) == len(found) and worst <= SAME and any(values):
            return Graded(pick, Grade.EXACT, worst, behaves=True)
        if len({each for row in values for each in row}) < 2 and (len(errors) > 1 or worst > IDENTICAL):
            return Graded(pick, Grade.CONSTANT, worst)
        mild, bad, *_, perfect = (each * (-1 if lower_is_better else 1) for each in self._levels(pick))
        top = math.inf if lower_is_better else 1 + SAME
        in_range = worst < math.inf and all(-SAME <= each <= top for row in values for each in row)
        known = min(errors) <= IDENTICAL and mild != bad
        # The share of thresholds that an IoU passes is often called IoU too.
        stepped = not lower_is_better and all(round(10 * each, 4) % 1 == 0 for row in values for each in row)
        # Among dozens of wrong forms, one that hardly moves the value may move it the right way by chance.
        flat = not lower_is_better and bad > 0.9 * perfect
        behaves = known or (in_range and bad < mild and not (perfect < mild or stepped or flat))
        ideal = -SAME < (0 if lower_is_better else 1) - perfect < 0.02 and worst < math.inf
        if known or (bad < mild and ideal):
            return Graded(pick, Grade.LIKELY, worst, behaves)
        return Graded(pick, Grade.MONOTONE if bad < mild else Grade.READABLE, worst, behaves)


def _rank(match: Graded) -> tuple[Grade, float, int]:
    return match.grade, 0 if match.exact else -match.error, -len(match.pick.path)


def _spelled_as(key: str, pick: Pick) -> bool:
    """Its name is the key itself, not an alias."""
    return bool(pick.words) and squashed(pick.words[-1]) == squashed(key)
