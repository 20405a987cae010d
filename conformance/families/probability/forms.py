"""The ways in which code takes true labels with a score for each class."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial

import numpy as np

from segcert.conformance.families.label_forms import (
    EXTRAS,
    IGNORE_INDEX,
    NUM_CLASSES,
    Labels,
    label_examples,
    uneven,
)
from segcert.conformance.model.forms import Form, Forms, Setting, file_form, names
from segcert.fixtures.cases import Case
from segcert.reference.probability import evaluate

_PHRASES = {"probs": "probabilities", "logits": "logits"}
_FOREGROUND = {"probs": "probs[:, 1].copy()", "logits": "(logits[:, 1] - logits[:, 0])"}
_WEIGHTS = "np.array(class_weights, {pred}.dtype)"


def _case(truth: Labels, pred: Labels, classes: int) -> Case:
    """Distinct scores whose largest is at `pred`, and is near 1 if that is right everywhere."""
    noise = np.random.default_rng(classes).random((len(truth), classes, *truth.shape[1:]))
    lead = 12 if np.array_equal(truth, pred) else 3
    powers = np.exp(3 * noise + lead * (pred[:, None] == np.arange(classes)[:, None, None]))
    probs = powers / powers.sum(axis=1, keepdims=True)
    return {"truth": truth, "probs": probs.astype(np.float32), "class_weights": None}


def _arrays(role: str) -> Iterator[Form]:
    name = _PHRASES[role]
    form = Form(name, f"true label maps and {name}", pred=role)
    planes = Form("one-hot", f"one-hot planes and {name}", f"one_hot(truth, num_classes, {role}.dtype)", role)
    yield form
    yield form.wrapped(", both with a channel axis", "{}[:, None]", "{}")
    yield form.wrapped(" with channels last", "{}", "channels_last({})")
    yield planes
    yield planes.wrapped(" with channels last", "channels_last({})")
    binary = Form(
        "binary", f"a mask and its {name}", f"mask(truth, {role}.dtype)", _FOREGROUND[role], binary=True
    )
    yield Form("binary", f"integer labels and the {name} of class 1", "truth", _FOREGROUND[role], binary=True)
    yield binary
    yield binary.wrapped(" with a channel axis", "{}[:, None]")
    yield binary.wrapped(f", the {name} with a channel axis", "{}", "{}[:, None]")
    yield replace(
        planes,
        phrase=f"{name}, and true planes with channels last and a plane for void",
        truth="with_void_plane(truth, num_classes)",
    )
    yield planes.wrapped(" as volumes of one slice", "{}[:, :, None]")
    yield form.wrapped(" as volumes of one slice", "{}[:, None]", "{}[:, :, None]")


def _flat(role: str) -> Iterator[Form]:
    name, rows = _PHRASES[role], f"pixel_rows({role})"
    yield Form("flat", f"flattened labels and a row of {name} a pixel", "truth.ravel()", rows)
    yield Form(
        "flat", f"rows of one-hot truth and of {name}", "pixel_rows(one_hot(truth, num_classes))", rows
    )
    yield Form(
        "flat",
        f"flattened labels and {name} of class 1",
        "truth.ravel()",
        f"{_FOREGROUND[role]}.ravel()",
        True,
    )


def _files(role: str) -> Iterator[Form]:
    name = _PHRASES[role]
    yield file_form("npy", f".npy files of labels and {name}", "npy_file({}, {})", pred=role)
    yield file_form(
        "npy",
        f".npy files of one image's labels and {name}",
        "npy_file({}[0], {})",
        pred=role,
        one_image=True,
    )
    yield file_form("json", f"JSON files of labels and {name}", "json_file({}, {})", pred=role)


_ARRAYS = [form for role in _PHRASES for form in _arrays(role)]
_examples = cache(partial(label_examples, _case))
_RANKINGS = [
    {"pixels": pixels, "interpolation": interpolation}
    for interpolation in ("voc2010", "step", "trapezoid", "voc2007", "coco101")
    for pixels in ("kept", "all")
]
_DICES = [
    {"dice_denominator": denominator, **smoothing}
    for smoothing in ({}, {"smoothing": 1.0}, {"epsilon": 1.0}, {"smoothing": 0.1}, {"epsilon": 0.1})
    for denominator in ("linear", "squared")
]

FORMS = Forms(
    evaluate=evaluate,
    # AP and soft Dice have no convention in common but the background, so one evaluation serves both.
    plausible=[
        {"background": background, **ranking, **dice}
        for ranking, dice in zip(_RANKINGS, _DICES, strict=True)
        for background in ("include", "exclude")
    ],
    by_image={"averaging": "classes-then-images"},
    examples=_examples(None),
    narrower=[uneven(_examples(None))],
    with_classes=_examples,
    class_counts=(3, 5),
    forms=[
        *_ARRAYS,
        *map(Form.without_batch_axis, _ARRAYS),
        *(form for kind in (_flat, _files) for role in _PHRASES for form in kind(role)),
    ],
    settings=(
        NUM_CLASSES,
        IGNORE_INDEX,
        Setting(
            "class_weights",
            names("class_weight cls_weights"),
            spellings=(f"None if class_weights is None else {_WEIGHTS}",),
            filled=(f"np.ones(num_classes, {{pred}}.dtype) if class_weights is None else {_WEIGHTS}",),
            tensor=True,
            hints="w|weights?",
            shown=lambda case: case | {"class_weights": [1.0 + each for each in range(case["num_classes"])]},
            keys=frozenset({"loss"}),
        ),
    ),
    aliases={
        "pixel_ap": names("ap average_precision auprc pr_auc"),
        "loss": names("ce cross_entropy ce_loss cross_entropy_loss log_loss nll bce"),
        "soft_dice": names("dice dice_loss soft_dice_loss"),
    },
    # A loss may be summed, scaled or weighted in any way.
    vague=names("ap loss ce cross_entropy ce_loss cross_entropy_loss log_loss nll bce"),
    extras=EXTRAS,
    classes=lambda case: range(case["num_classes"]),
)
