"""The search over blocks finds what trying every protocol finds."""

from itertools import product
from random import Random

import pytest

from segcert.conformance.engine.elimination import Elimination, Outcome

CHOICES = {"a": [0, 1, 2], "b": [0, 1], "c": [0, 1, 2, 3], "d": [0, 1], "e": [0, 1, 2]}
ALL = [dict(zip(CHOICES, values, strict=True)) for values in product(*CHOICES.values())]


def question(rng):
    """Reads one convention, and by its value one or two more."""
    first = rng.choice(list(CHOICES))
    then = {value: rng.sample(list(CHOICES), rng.randint(1, 2)) for value in CHOICES[first]}

    def ask(changes):
        reads = [first, *then[changes.get(first, 0)]]
        return sum(changes.get(name, 0) * (turn + 1) for turn, name in enumerate(reads)) % 3, reads

    return ask


def evidence(ask, answer):
    def weigh(changes, doubt):
        given, reads = ask(changes)
        return Outcome(doubt if given == answer else None, reads)

    return weigh


def problem(seed, count):
    rng = Random(seed)
    true, questions = rng.choice(ALL), [question(rng) for _ in range(count)]
    return true, [(ask, ask(true)[0]) for ask in questions]


def misses(protocol, answers):
    return sum(ask(protocol)[0] != answer for ask, answer in answers)


def members(block):
    return [each for each in ALL if all(each[name] == block.changes.get(name, 0) for name in block.fixed)]


@pytest.mark.parametrize("seed", range(40))
def test_the_blocks_that_remain_hold_each_fitting_protocol_once(seed):
    _, answers = problem(seed, 1 + seed % 6)
    blocks = list(Elimination(CHOICES, [evidence(*each) for each in answers]))
    remaining = [each for block in blocks for each in members(block)]
    assert sorted(remaining, key=ALL.index) == [each for each in ALL if not misses(each, answers)]
    changed = [len(block.changes) for block in blocks]
    assert changed == sorted(changed)


@pytest.mark.parametrize("seed", range(20))
def test_with_two_spoiled_answers_the_nearest_protocol_misses_no_more_than_any_other(seed):
    _, answers = problem(seed, 12)
    for spoiled in Random(seed).sample(range(12), 2):
        answers[spoiled] = answers[spoiled][0], "impossible"
    pieces = [evidence(*each) for each in answers]
    assert list(Elimination(CHOICES, pieces)) == []
    nearest = next(iter(Elimination(CHOICES, pieces, tolerant=True)))
    assert misses(nearest.changes, answers) == nearest.set_aside == 2


def test_reach_limits_the_changes():
    pieces = [lambda changes, doubt: Outcome(doubt, list(CHOICES))]
    assert len(list(Elimination(CHOICES, pieces, reach=1))) == 1 + sum(len(v) - 1 for v in CHOICES.values())


def test_a_budget_leaves_out_only_protocols_with_the_most_changes():
    pieces = [lambda changes, doubt: Outcome(doubt, list(CHOICES))]
    changed = [len(block.changes) for block in Elimination(CHOICES, pieces, budget=60)]
    assert 60 < len(changed) < len(ALL)
    assert changed.count(2) == sum(sum(map(bool, each.values())) == 2 for each in ALL)


def test_the_best_blocks_are_those_of_least_doubt():
    pieces = [lambda changes, doubt: Outcome(doubt + (changes.get("c", 0) in (0, 2)), ["c"])]
    assert [block.changes for block in Elimination(CHOICES, pieces).best()] == [{"c": 1}, {"c": 3}]
    assert [block.changes for block in Elimination(CHOICES, pieces).best(1)] == [{"c": 1}]


def test_a_block_that_was_not_reached_is_waiting():
    pieces = [lambda changes, doubt: Outcome(doubt + 1 - changes.get("b", 0), ["b"])]
    search = Elimination(CHOICES, pieces)
    assert next(iter(search)).changes == {"b": 1}
    assert [(block.changes, block.doubt) for block in search.waiting] == [({}, 1)]
