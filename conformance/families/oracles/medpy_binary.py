"""MedPy as an oracle of the distances between inner rims."""

from segcert.conformance.families.oracles.mask_pairs import Array, OracleValues, over_pairs
from segcert.fixtures.cases import Case
from segcert.reference.protocols import ContourProtocol
from segcert.reference.results import Result


def contour(case: Case, protocol: ContourProtocol) -> Result | None:
    """None for other surfaces, an open frame or an empty mask. HD95 is given only when it is pooled."""
    if protocol.surface not in ("face-rim", "full-rim") or protocol.frame == "open":
        return None
    return over_pairs(_measure, case, protocol)


def _measure(truth: Array, pred: Array, spacing: Array, protocol: ContourProtocol) -> OracleValues | None:
    from medpy.metric import binary

    if not truth.any() or not pred.any():
        return None
    options = {"voxelspacing": spacing, "connectivity": 1 if protocol.surface == "face-rim" else truth.ndim}
    values = {"hausdorff": binary.hd(pred, truth, **options)}
    if protocol.percentile == "pooled":
        values["hd95"] = binary.hd95(pred, truth, **options)
    match protocol.mean_distance:
        case "pooled":
            values["assd"] = binary.assd(pred, truth, **options)
        case "mean-of-means":
            values["assd"] = (binary.asd(pred, truth, **options) + binary.asd(truth, pred, **options)) / 2
        case "pred-to-truth":
            values["assd"] = binary.asd(pred, truth, **options)
    return OracleValues(values)
