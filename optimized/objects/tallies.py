"""From sums over objects to the metrics, for any number of images, classes or resamples at once."""

import numpy as np

from segcert.optimized.averaging import VALUE_OF, Reals, quotient
from segcert.optimized.sums import exact_mean, exact_sum
from segcert.reference.errors import InputError
from segcert.reference.protocols import ObjectsProtocol

COUNTS = ("tp", "fp", "fn", "lesion_tp", "lesion_fp", "lesion_fn")
COLUMNS = (*COUNTS, "iou_sum", "aji_shared", "aji_union", "dice_sum", "hd95_sum")


def figures(tallies: Reals, protocol: ObjectsProtocol) -> dict[str, Reals]:
    """Every metric, from the `COLUMNS` along the first axis. NaN is undefined."""
    tp, fp, fn, hit, false, missed, iou_sum, aji_shared, aji_union, dice_sum, hd95_sum = tallies
    objects, lesions = 2 * tp + fp + fn, hit + false + missed
    undefined, empty = (
        VALUE_OF.get(word, np.nan) for word in (protocol.undefined_ratio, protocol.both_empty)
    )

    def share(part: Reals, whole: Reals) -> Reals:
        return np.where(objects > 0, np.where(whole > 0, quotient(part, whole), undefined), empty)

    def by_lesion(total: Reals, otherwise: float) -> Reals:
        value = np.where(lesions > 0, quotient(total, lesions), otherwise)
        return value if protocol.objects == "components" else value * np.nan

    found = {
        "pq": share(2 * iou_sum, objects),
        "sq": share(iou_sum, tp),
        "rq": share(2 * tp, objects),
        "aji": share(aji_shared, aji_union),
        "object_f1": share(2 * tp, objects),
        "object_precision": share(tp, tp + fp),
        "object_recall": share(tp, tp + fn),
        "object_accuracy": share(tp, tp + fp + fn),
        "lesion_dice": by_lesion(dice_sum, empty),
        "lesion_hd95": by_lesion(hd95_sum, 0.0 if empty == 1 else np.nan),
    }
    skipped = (protocol.predicted_only_class == "skip") & (fp > 0) & (tp + fn == 0)
    return {key: np.where(skipped, np.nan, values) for key, values in found.items()}


def by_class(table: Reals, protocol: ObjectsProtocol) -> dict[str, Reals]:
    """Every metric of each class, from columns × images × classes."""
    if protocol.averaging == "pooled" and table.size:
        table = np.apply_along_axis(exact_sum, 1, table)[:, None]
    if protocol.both_empty == "raise" and not table[:3].any(axis=0).all():
        raise InputError("A case has no object on either side. To leave it out, set both_empty=skip.")
    return {key: np.array([*map(exact_mean, own.T)]) for key, own in figures(table, protocol).items()}
