"""The ways in which code takes panoptic segmentations."""

from dataclasses import replace

import numpy as np

from segcert.conformance.families.instance.forms import DILATION_RATIO, OVERLAP
from segcert.conformance.model.forms import Examples, Form, Forms, Setting, file_form, names
from segcert.fixtures.cases import Case
from segcert.reference.panoptic import evaluate

_SIDE = 24
_STRIPES = 6


def _image(shift: float, categories: int) -> Case:
    """Stripes, of which the first two are stuff. Each takes up to this share from the one before it."""
    rows, columns = np.indices((_SIDE, _SIDE))
    stripe = rows * _STRIPES // _SIDE
    ids = np.where(columns < _SIDE * shift * (stripe * 2 % 5 + 1) / 5, (stripe + 1) % _STRIPES, stripe) + 11
    kinds = [1, 2, *(3 + number % (categories - 2) for number in range(_STRIPES - 2))]
    segments = [
        {"id": number, "category_id": kind, "iscrowd": 0, "area": int((ids == number).sum())}
        for number, kind in enumerate(kinds, 11)
    ]
    return {"ids": ids.astype(np.int64), "segments_info": segments}


def _case(categories: int, *shifts: float) -> Case:
    return {
        "truth": [_image(0, categories) for _ in shifts],
        "pred": [_image(shift, categories) for shift in shifts],
        "categories": [
            {"id": n, "name": f"class {n}", "isthing": int(n > 2)} for n in range(1, categories + 1)
        ],
    }


_RECORDS = Form("dicts", "lists of ids with their segments_info")

FORMS = Forms(
    evaluate=evaluate,
    plausible=[{}, {"overlap": "boundary"}],
    examples=Examples(
        [_case(4, 0.2), _case(4, 0.62), _case(3, 0.45)],
        perfect=_case(4, 0),
        several=_case(4, 0.2, 0.62, 0.45),
    ),
    forms=[
        _RECORDS,
        _RECORDS.without_batch_axis(),
        replace(
            Form("pairs", "lists of pairs of ids and segments_info"),
            truth="[(each['ids'], each['segments_info']) for each in truth]",
            pred="[(each['ids'], each['segments_info']) for each in pred]",
        ),
        file_form(
            "json", "panoptic JSON files, each beside its PNG folder", "panoptic_files({}, categories, {})"
        ),
    ],
    settings=(
        Setting(
            "categories",
            names("cats category_list classes"),
            spellings=("categories", "{{each['id']: each for each in categories}}"),
        ),
        OVERLAP,
        DILATION_RATIO,
    ),
    aliases={
        "pq": names("all_pq panoptic_quality"),
        "sq": names("all_sq segmentation_quality"),
        "rq": names("all_rq recognition_quality dq"),
        **{
            f"{key}_{group}": names(f"{key}_{group[:2]} {key}_{group[:5]}")
            for key in ("pq", "sq", "rq")
            for group in ("things", "stuff")
        },
    },
    order=("pq", "sq", "rq"),
    classes=lambda case: [each["id"] for each in case["categories"]],
)
