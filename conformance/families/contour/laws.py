"""What holds for every sound contour metric, whichever points it takes for the contour."""

from collections.abc import Sequence

import numpy as np

from segcert.conformance.families import laws
from segcert.conformance.families.contour import METRICS
from segcert.conformance.families.contour.edge_cases import has_empty_mask
from segcert.conformance.families.label_maps import with_arrays
from segcert.conformance.model.calls import Reading
from segcert.conformance.model.readings import Readings, each_value
from segcert.conformance.model.suite import Law
from segcert.fixtures.cases import Case


def _with_lists(*keys: str) -> list[str]:
    return [key + suffix for key in keys for suffix in ("", "[]")]


def _perfected(case: Case) -> Case | None:
    made = case | {"pred": case["truth"]}
    return None if has_empty_mask(made) else made


def _transposed(case: Case) -> Case:
    *depth, rows, columns = case["spacing"]
    return with_arrays(case, lambda masks: masks.swapaxes(-1, -2)) | {"spacing": (*depth, columns, rows)}


def _swapped(case: Case) -> Case | None:
    if has_empty_mask(case) or "ignore_index" in case:
        return None
    return case | {"truth": case["pred"], "pred": case["truth"]}


def _padded(case: Case, before: int) -> Case:
    return with_arrays(case, lambda masks: np.pad(masks, [(0, 0)] + [(before, 2)] * (masks.ndim - 1)))


def _with_two_margins(case: Case) -> list[Case]:
    """Both have a margin, because what happens on the frame is a convention."""
    margin_is_scored = any(0 in labels for labels in case.get("regions", {}).values())
    return [] if has_empty_mask(case) or margin_is_scored else [_padded(case, 2), _padded(case, 5)]


def _with_doubled_spacing(case: Case) -> list[Case]:
    return [] if has_empty_mask(case) else [case, case | {"spacing": tuple(2 * s for s in case["spacing"])}]


def _at_most_hausdorff(key: str, readings: Sequence[Readings], cases: Sequence[Case]) -> Reading:
    most = readings[-1]["hausdorff"]
    return each_value(readings[-1][key], lambda value: min(value, most) if isinstance(most, float) else value)


LAWS = (
    laws.in_range(METRICS),
    laws.perfect(METRICS, _perfected),
    laws.transposing(_transposed, "Each axis has a spacing of its own."),
    laws.invariance(
        "symmetry",
        "swapping truth and prediction changes the result",
        "Only one direction is measured, or the two masks get their contours in different ways.",
        _swapped,
        keys=_with_lists("boundary_iou", "hausdorff", "hd95", "nsd"),
    ),
    laws.invariance(
        "mirroring",
        "turning both masks half round changes the result",
        "Only some of the contour points are used, or the contour is shifted to one side.",
        lambda case: with_arrays(case, lambda masks: masks[..., ::-1, ::-1]),
    ),
    Law(
        "margin",
        "a wider empty margin changes the result",
        "The size of the image or the place of the object enters the distances.",
        _with_two_margins,
        lambda key, readings, cases: readings[0][key],
        dict.fromkeys(_with_lists("hausdorff", "hd95", "assd", "nsd"), ()),
    ),
    Law(
        "doubled_spacing",
        "doubling the spacing does not double the distances",
        "The spacing is left out of one step, or is applied to squared distances.",
        _with_doubled_spacing,
        lambda key, readings, cases: each_value(readings[0][key], lambda value: 2 * value),
        dict.fromkeys(_with_lists("hausdorff", "hd95", "assd"), ()),
    ),
    Law(
        "below_hausdorff",
        "a mean or percentile of the distances exceeds their maximum",
        "The metrics are taken from different distances, or distances are summed and not averaged.",
        lambda case: [] if has_empty_mask(case) else [case],
        _at_most_hausdorff,
        dict.fromkeys(("hd95", "assd"), ("hausdorff",)),
    ),
)
