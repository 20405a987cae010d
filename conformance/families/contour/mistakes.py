"""Build the model of a fault from what it does to one pair of masks."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from segcert.conformance.families.contour import METRICS
from segcert.conformance.model.suite import Model
from segcert.fixtures.cases import Case
from segcert.reference import contour
from segcert.reference.averaging import mean
from segcert.reference.bands import Mask
from segcert.reference.contour import Directed
from segcert.reference.protocols import ContourProtocol
from segcert.reference.results import Result, Value
from segcert.reference.surfaces import Spacing, Surface, surface

KEYS = METRICS.metrics

Values: TypeAlias = Mapping[str, Value]
Wrapper: TypeAlias = Callable[[Model], Model]


@dataclass(frozen=True)
class Scored:
    """One class of one image, with the values that it has without the fault."""

    truth: Mask
    pred: Mask
    spacing: Spacing
    protocol: ContourProtocol
    values: Values

    @property
    def one_empty(self) -> bool:
        return bool(self.truth.any() != self.pred.any())

    def contours(self) -> tuple[Surface, Surface]:
        return surface(self.truth, self.spacing, self.protocol), surface(
            self.pred, self.spacing, self.protocol
        )

    def summary(self, from_truth: Directed, from_pred: Directed) -> Values:
        """The metrics that the protocol makes of these distances."""
        return {
            "hausdorff": contour.hausdorff(from_truth, from_pred),
            "hd95": contour.hd95(from_truth, from_pred, self.protocol),
            "assd": contour.assd(from_truth, from_pred, self.protocol),
            "nsd": contour.nsd(from_truth, from_pred, self.protocol),
        }


def over_images(change: Callable[[Sequence[Scored]], Sequence[Values]]) -> Wrapper:
    """A mistake that replaces some values of a class's pairs before they are averaged."""

    def wrap(model: Model) -> Model:
        def faulty(case: Case, protocol: ContourProtocol) -> Result:
            per_class: dict[str, list[Value]] = {key: [None, None] for key in KEYS}
            for label in (0, 1) if protocol.background == "include" else (1,):
                pairs = _scored(model, case, protocol, label)
                rows = [{**pair.values, **new} for pair, new in zip(pairs, change(pairs), strict=True)]
                for key in KEYS:
                    per_class[key][label] = mean(row[key] for row in rows)
            return Result({key: mean(per_class[key]) for key in KEYS}, per_class)

        # Label maps go only to segcert's own code, whose mistakes need no name.
        return lambda case, protocol: (model if "num_classes" in case else faulty)(case, protocol)

    return wrap


def _scored(model: Model, case: Case, protocol: ContourProtocol, label: int) -> list[Scored]:
    alone = replace(protocol, background="exclude") if protocol.background == "include" else protocol
    pairs = []
    for truth, pred in zip(case["truth"] == label, case["pred"] == label, strict=True):
        values = model(case | {"truth": truth[np.newaxis], "pred": pred[np.newaxis]}, alone).metrics
        pairs.append(Scored(truth, pred, tuple(case["spacing"]), alone, values))
    return pairs


def in_each_pair(change: Callable[[Scored], Values]) -> Wrapper:
    return over_images(lambda pairs: [change(pair) for pair in pairs])


def remeasured(
    measure: Callable[[Scored, Surface, Surface], Values], keys: Collection[str] = KEYS
) -> Wrapper:
    """A mistake that gives these keys other values wherever both masks have a contour."""

    def change(pair: Scored) -> Values:
        truth, pred = pair.contours()
        if not len(truth.points) or not len(pred.points):
            return {}
        return {key: value for key, value in measure(pair, truth, pred).items() if key in keys}

    return in_each_pair(change)
