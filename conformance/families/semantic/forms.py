"""The ways in which code takes a pair of label maps."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from segcert.conformance.families import regions
from segcert.conformance.families.label_forms import (
    EXTRAS,
    IGNORE_INDEX,
    NUM_CLASSES,
    label_examples,
    present,
    uneven,
)
from segcert.conformance.model.calls import Limits
from segcert.conformance.model.forms import Examples, Form, Forms, file_form, names
from segcert.fixtures.cases import Case
from segcert.reference.regions import Regions
from segcert.reference.semantic import evaluate

_INDEX = Form("index", "integer label maps")
_FLOAT_PLANES = "one_hot({}, num_classes, np.float32)"
_SCORES = {"probabilities": _FLOAT_PLANES, "logits": "certain(one_hot({}, num_classes, bool))"}


def _planes() -> Iterator[Form]:
    """The prediction has a channel for each class."""
    for kind, dtype in (("", ""), ("float ", ", np.float32"), ("boolean ", ", bool")):
        form = Form("one-hot", f"{kind}one-hot planes").wrapped("", f"one_hot({{}}, num_classes{dtype})")
        yield form
        yield form.wrapped(" with channels last", "channels_last({})")
    for name, scores in _SCORES.items():
        form = Form(name, f"true label maps and predicted {name}", pred=scores.format("pred"), scored=True)
        yield form
        yield form.wrapped(", both with a channel axis", "{}[:, None]", "{}")
        yield form.wrapped(" with channels last", "{}", "channels_last({})")
    logits = Form("logits", "one-hot planes and logits").wrapped("", _FLOAT_PLANES, _SCORES["logits"])
    yield logits
    yield logits.wrapped(" with channels last", "channels_last({})")
    yield logits.wrapped(", the truth with channels last", "channels_last({})", "{}")
    phrase = "logits, and true planes with channels last and a plane for void"
    yield Form("logits", phrase, "with_void_plane(truth, num_classes)", logits.pred)


def _binary() -> Iterator[Form]:
    real = "mask({}, np.float32)"
    for phrase, truth, pred in (
        ("boolean masks", "mask({}, bool)", None),
        ("float masks", real, None),
        ("a float mask and logits", real, "certain(mask({}, bool))"),
        ("masks of 0 and 255", "(mask({}, np.uint8) * 255)", None),
        ("a mask of 0 and 255, and logits", "(mask({}, np.uint8) * 255)", "certain(mask({}, bool))"),
    ):
        form = Form("binary", phrase, binary=True).wrapped("", truth, pred)
        yield form
        yield form.wrapped(" with a channel axis", "{}[:, None]")
        yield form.wrapped(" with a last channel axis", "{}[..., None]")
        if pred:
            yield form.wrapped(", the logits with a channel axis", "{}", "{}[:, None]")


def _volumes() -> Iterator[Form]:
    """Each image is a volume of one slice."""
    yield Form("one-hot", "one-hot volumes").wrapped("", _FLOAT_PLANES + "[:, :, None]")
    for name, scores in _SCORES.items():
        pred = scores.format("pred") + "[:, :, None]"
        yield Form(name, f"true label volumes and predicted {name}", "truth[:, None]", pred, scored=True)


def _counts(case: Case) -> dict[str, Any]:
    classes = case["num_classes"]
    cells = np.bincount((case["truth"] * classes + case["pred"]).ravel(), minlength=classes**2)
    table = cells.reshape(classes, classes)
    tp, true, predicted, total = table.diagonal(), table.sum(1), table.sum(0), table.sum()
    union = true + predicted - tp
    return {
        **{"matrix": table, "transposed": table.T, "tp": tp, "fp": predicted - tp, "fn": true - tp},
        **{"tn": total - union, "true": true, "predicted": predicted, "union": union},
        **{"both": true + predicted, "correct": tp, "total": true},
    }


_ARRAYS = [
    _INDEX,
    *_planes(),
    _INDEX.wrapped(" with a channel axis", "{}[:, None]"),
    _INDEX.wrapped(" with a last channel axis", "{}[..., None]"),
    Form("index", "float label maps").wrapped("", "{}.astype(np.float32)"),
    *_binary(),
]
_FLAT = [
    Form("flat", "flattened labels").wrapped("", "{}.ravel()"),
    Form("flat", "a column of labels").wrapped("", "{}.reshape(-1, 1)"),
    Form("flat", "flattened labels and a row of probabilities a pixel", scored=True).wrapped(
        "", "{}.ravel()", f"pixel_rows({_FLOAT_PLANES})"
    ),
    Form("flat", "a one-hot row a pixel").wrapped("", f"pixel_rows({_FLOAT_PLANES})"),
]
_LISTS = [
    Form("lists", "a list of label maps").wrapped("", "list({})"),
    Form("lists", "a list of batches of label maps").wrapped("", "[{}]"),
    Form("lists", "flat lists of labels").wrapped("", "{}.ravel().tolist()"),
    replace(Form("lists", "a list of rows").wrapped("", "{}[0].tolist()"), one_image=True),
]
_FILES = [
    file_form("npy", ".npy files of shape (N, H, W)", "npy_file({}, {})"),
    file_form("npy", ".npy files of shape (H, W)", "npy_file({}[0], {})", one_image=True),
    file_form("png", "PNG files", "png_file({}[0], {})", one_image=True),
    file_form("png", "folders of PNG files", "folder_of({}, {}, png_file)"),
    file_form("npy", "folders of .npy files", "folder_of({}, {}, npy_file)"),
    file_form("json", "JSON files of nested lists", "json_file({}, {})"),
    file_form("json", "JSON files of rows", "json_file({}[0], {})", one_image=True),
    file_form("text", "text files of rows", "text_file({}[0], {}, ' ')", one_image=True),
    file_form("csv", "CSV files of rows", "text_file({}[0], {}, ',')", one_image=True),
]

_examples = cache(partial(label_examples, lambda truth, pred, classes: {"truth": truth, "pred": pred}))


def _in_regions(given: Regions) -> Examples:
    return _examples_of(tuple(given.items()))


@cache
def _examples_of(given: tuple[tuple[str, tuple[int, ...]], ...]) -> Examples:
    limits = Limits(fixed=regions.settings(dict(given)))
    plain = _examples(limits.fixed["num_classes"])
    *ordinary, perfect = (regions.as_fixed(each, limits) for each in (*plain.ordinary, plain.perfect))
    several = plain.several and regions.as_fixed(plain.several, limits)
    return Examples(ordinary, perfect, several, fixed=limits.fixed)


FORMS = Forms(
    evaluate=evaluate,
    plausible=[
        {"background": background, **smoothing}
        for smoothing in ({}, {"smoothing": 1.0}, {"epsilon": 1.0}, {"smoothing": 0.1})
        for background in ("include", "exclude")
    ],
    by_image={"averaging": "classes-then-images"},
    examples=_examples(None),
    narrower=[uneven(_examples(None))],
    with_classes=_examples,
    with_regions=_in_regions,
    usual_regions=regions.USUAL,
    class_counts=(3, 5, 6, 7, 8, 11, 12, 13, 19, 20, 21, 150, 200),
    forms=[*_ARRAYS, *map(Form.without_batch_axis, _ARRAYS), *_FLAT, *_LISTS, *_volumes(), *_FILES],
    settings=(NUM_CLASSES, IGNORE_INDEX),
    aliases={
        "iou": names("jaccard jaccard_index jac jacc js iu intersection_over_union"),
        "dice": names("dsc dc"),
        "f1": names("fscore f_measure"),
        "precision": names("prec ppv"),
        "recall": names("rec sensitivity acc accuracy"),
        "mean_accuracy": names(
            "acc_cls class_acc class_accuracy pixel_accuracy_class mpa mean_pixel_accuracy"
        )
        | names("balanced_accuracy"),
        "pixel_accuracy": names("acc accuracy aacc pa pacc oa pix_acc pixel_acc overall_acc overall_accuracy")
        | names("global_acc global_accuracy all_acc"),
        "fwiou": names(
            "fwavacc freqw_acc fw_iu fw_miou weighted_iou frequency_weighted_iou freq_weighted_iou"
        )
        | names("frequency_weighted_intersection_over_union"),
        "micro_iou": names("iou jaccard overall_iou global_iou iou_micro"),
    },
    vague=names("acc accuracy fscore f_measure average_precision avg_precision"),
    extras=EXTRAS
    | {
        r"(png|img|image|file)?(name|id)(s|list)|(img|image|file)list": tuple(
            f"['%04d{suffix}' % each for each in range(len(truth))]" for suffix in ("", ".png")
        )
    },
    counts=_counts,
    present=present,
    classes=lambda case: range(len(case["regions"]) if "regions" in case else case["num_classes"]),
)
