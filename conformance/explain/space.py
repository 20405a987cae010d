"""The protocols that are tried, each written as its changes to `standard`."""

from collections.abc import Collection, Iterator
from itertools import product
from typing import Any

from segcert.conformance.model.conventions import conventions_of, usual_values
from segcert.conformance.model.explaining import Changes, Explaining
from segcert.reference.conventions import Protocol


class Space:
    """Every combination of the conventions' usual values, the start's values and the known faults."""

    def __init__(self, explaining: Explaining, start: Protocol) -> None:
        self.explaining, self._kind = explaining, type(start)
        known = start.conventions().get("faults")
        self._faults = tuple(known.words) if known else ()
        own = {name: getattr(start, name) for name in conventions_of(start)}
        own |= {fault: fault in vars(start)["faults"] for fault in self._faults}
        self.choices: dict[str, list[Any]] = {
            name: [False, True]
            if name in self._faults
            else list(dict.fromkeys([*usual_values(start, name), value]))
            for name, value in own.items()
        }
        """By convention or fault, `standard`'s first."""
        self.start = self.changed({}, own)

    def changed(self, changes: Changes, values: Changes) -> Changes:
        return {
            name: value for name, value in {**changes, **values}.items() if value != self.choices[name][0]
        }

    def protocol(self, changes: Changes) -> Any:
        values = {name: value for name, value in changes.items() if name not in self._faults}
        if faults := changes.keys() - values.keys():
            values["faults"] = faults
        return self._kind(**values)

    def moving(self, key: str) -> list[str]:
        """The conventions and faults that can move a metric."""
        moves = self.explaining.moves
        return [name for name in self.choices if name not in moves or key in moves[name]]

    def effective(self, changes: Changes, key: str) -> Changes:
        """The changes without those that cannot move a metric."""
        moves, dormant = self.explaining.moves, set(self.explaining.dormant(changes, key))
        return {
            name: value
            for name, value in changes.items()
            if name not in dormant and (name not in moves or key in moves[name])
        }

    def allows(self, changes: Changes) -> bool:
        """Of conventions that do the same job, only one at a time leaves the start's value."""
        rivals = [name for name in self.explaining.rivals if name in changes]
        return sum(changes[name] != self.start.get(name) for name in rivals) <= 1

    def neighbours(self) -> Iterator[tuple[str, Any, Changes]]:
        """The start with each other value of each convention."""
        for name, values in self.choices.items():
            for value in values:
                if (changes := self.changed(self.start, {name: value})) != self.start:
                    yield name, value, changes

    def distance(self, changes: Changes) -> tuple[int, int, list[tuple[int, int]]]:
        """Orders protocols from `standard` outward; among equals, those nearer the start come first."""
        order = list(self.choices)
        places = sorted(
            (order.index(name), self.choices[name].index(value)) for name, value in changes.items()
        )
        return len(changes), len(changes.items() ^ self.start.items()), places

    def combinations(self, names: Collection[str]) -> Iterator[Changes]:
        """Each combination of values for some conventions."""
        options = ([{}, *({name: value} for value in self.choices[name][1:])] for name in names)
        return (
            {name: value for each in chosen for name, value in each.items()} for chosen in product(*options)
        )
