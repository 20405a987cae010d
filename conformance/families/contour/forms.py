"""The ways in which code takes a pair of masks."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from segcert.conformance.model.forms import Examples, Form, Forms, Setting, file_form, names
from segcert.fixtures.cases import Case
from segcert.reference import contour
from segcert.reference.protocols import ContourProtocol
from segcert.reference.results import Result

_STANDARD = ContourProtocol()
_STEPS = "(1.0,) * truth.ndim if spacing is None else tuple(spacing)"


def _evaluate(
    truth: NDArray[np.bool_],
    pred: NDArray[np.bool_],
    spacing: Any,
    protocol: ContourProtocol,
    **settings: Any,
) -> Result:
    return contour.evaluate([truth], [pred], spacing=spacing, protocol=protocol.updated(settings))


def _ball(side: int, centre: tuple[float, ...], radii: tuple[float, ...]) -> NDArray[np.bool_]:
    offsets = np.moveaxis(np.indices((side,) * len(centre)), 0, -1) - np.array(centre)
    return np.asarray(((offsets / np.array(radii)) ** 2).sum(axis=-1) <= 1)


def _pair(truth: NDArray[np.bool_], pred: NDArray[np.bool_]) -> Case:
    return {"truth": truth, "pred": pred, "spacing": (1.0,) * truth.ndim}


def _examples(truth: NDArray[np.bool_], *preds: NDArray[np.bool_]) -> Examples:
    """Blobs away from the frame, on a grid with equal sides."""
    return Examples([_pair(truth, pred) for pred in preds], perfect=_pair(truth, truth))


_VOLUMES = _examples(
    _ball(10, (4, 4, 4), (2.6, 2.1, 2.3)),
    _ball(10, (4, 4.6, 4.2), (2.6, 3.4, 2.3)),
    _ball(10, (6.6, 6.2, 6.4), (1.6, 2.1, 1.7)),
    _ball(10, (5.2, 4, 5.4), (2.9, 1.5, 2.9)),
)
_PLANES = _examples(
    _ball(24, (10, 10), (6.4, 5.2)),
    _ball(24, (10.3, 11.4), (6.6, 6.9)),
    _ball(24, (16, 15), (4.3, 6.6)),
    # The hole makes even the largest distance tell rims from filled masks.
    _ball(24, (10.6, 9.4), (7.2, 5.4)) & ~_ball(24, (10, 10), (1.2, 1.2)),
    # Here the largest distance starts at the prediction, so a one-way Hausdorff cannot look merely swapped.
    _ball(24, (16, 15), (6.6, 7.4)),
)


def _arrays() -> Iterator[Form]:
    masks = [
        Form("binary", "boolean masks"),
        Form("binary", "uint8 masks").wrapped("", "{}.astype(np.uint8)"),
        Form("binary", "float masks").wrapped("", "{}.astype(np.float32)"),
        Form("index", "integer label maps").wrapped("", "{}.astype(np.int64)"),
    ]
    yield from masks
    yield Form("binary", "masks of 0 and 255").wrapped("", "({}.astype(np.uint8) * 255)")
    grey = Form(
        "binary", "a mask of 0 and 255, and logits", "(truth.astype(np.uint8) * 255)", "certain(pred)"
    )
    masks += [grey, Form("binary", "a float mask and logits", "truth.astype(np.float32)", "certain(pred)")]
    yield grey
    stacked = [
        *(form.wrapped(" with a batch axis", "{}[None]") for form in masks),
        *(form.wrapped(" with batch and channel axes", "{}[None, None]") for form in masks),
        Form("one-hot", "a batch of one-hot planes").wrapped("", "one_hot({}[None], 2, np.float32)"),
    ]
    # To code for any number of axes, an axis of length 1 puts every pixel on the rim.
    yield from (replace(form, adds_axes=True, mimics=("surface", "filled")) for form in stacked)
    # A function for point sets also runs on masks, and takes their rows for points.
    hints = "point|pts|coord|contour|cloud|set|surf|bound|vert|xy|ind|loc"
    points = Form("points", "the coordinates of the masks' pixels, not the masks", hints=hints)
    yield points.wrapped("", "np.argwhere({}).copy()")


SPACING = Setting(
    "spacing",
    names("voxelspacing voxel_size pixel_size pixel_spacing spacing_mm sampling pixdim zooms"),
    spellings=(_STEPS, f"np.array({_STEPS})"),
    hints=".*(spacing|resolution|voxel).*",
    shown=lambda case: case | {"spacing": (1.5, 0.5, 2.0)[: case["truth"].ndim]},
)

FORMS = Forms(
    evaluate=_evaluate,
    # Each of these conventions moves another metric, so one evaluation tries a value of each.
    plausible=[
        {"surface": surface, "percentile": percentile, "mean_distance": mean, "nsd": nsd}
        | {"tolerance": tolerance, "dilation_ratio": ratio}
        for surface in ("face-rim", "full-rim", "filled", "weighted")
        for percentile, mean, nsd, tolerance, ratio in (
            ("max-directed", "pooled", "pooled", 1, 0.02),
            ("pooled", "mean-of-means", "mean-of-shares", 1, 0.05),
            ("pooled", "pred-to-truth", "pooled", 2, 0.05),
        )
    ],
    examples=replace(_PLANES, volume=_VOLUMES.ordinary[0]),
    narrower=[replace(_VOLUMES, without=frozenset({"plane"}))],
    forms=[
        *_arrays(),
        file_form("npy", ".npy files of boolean masks", "npy_file({}, {})"),
        file_form("png", "PNG files of 0 and 1", "png_file({}, {})"),
        file_form("png", "PNG files of 0 and 255", "png_file({} * 255, {})"),
        file_form("json", "JSON files of nested lists", "json_file({} * 1, {})"),
        file_form("text", "text files of rows", "text_file({}, {}, ' ')"),
    ],
    settings=(
        SPACING,
        Setting(
            "tolerance",
            names("tol tau tolerance_mm distance_threshold dist_threshold"),
            neutral=_STANDARD.tolerance,
            hints=".*(thresh|toler).*|thr?|margin",
            shown=lambda case: case | {"tolerance": 1.5},
        ),
        Setting(
            "dilation_ratio",
            names("band_ratio"),
            neutral=_STANDARD.dilation_ratio,
            hints=".*ratio",
            shown=lambda case: case | {"dilation_ratio": 0.09},
        ),
    ),
    aliases={
        "boundary_iou": names("biou"),
        "hausdorff": names("hd hd100 hausdorff_distance hausdorff_dist"),
        "hd95": names("hausdorff95 hausdorff_distance_95 95hd 95_hausdorff hd_95 robust_hausdorff"),
        "assd": names("asd msd masd surface_distance average_symmetric_surface_distance"),
        "nsd": names("surface_dice sdsc normalized_surface_dice normalised_surface_dice"),
    },
    vague=names("asd msd surface_distance"),
    loosely={"hausdorff": "hd95"},
)
