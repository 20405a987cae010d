"""What the two families on label maps share in the smoke stage."""

from collections.abc import Callable
from math import isqrt

import numpy as np
from numpy.typing import NDArray

from segcert.conformance.model.forms import Examples, Setting, names
from segcert.fixtures.cases import Case

Labels = NDArray[np.int64]


def _partly_ignored(case: Case) -> Case:
    truth = case["truth"]
    every_seventh = np.arange(truth.size).reshape(truth.shape) % 7 == 3
    return case | {"truth": np.where(every_seventh, case["ignore_index"], truth)}


NUM_CLASSES = Setting(
    "num_classes",
    names(
        "num_classes n_classes nb_classes num_class n_class num_cls n_cls n_cl class_num classes_num "
        "class_count number_of_classes no_of_classes n_labels num_labels num_categories n_categories "
        "nr_labels nr_classes total_classes num_seg_classes"
    ),
    neutral=2,
    spellings=("num_classes", "list(range(num_classes))"),
    hints=r"[ncklm]|nc|num|labels|class(es|ids|list|labels)|labellist"
    r"|(n|nb|nr|num|number).*(cl|lab|cat).*|(cl|lab|cat).*(n|num|nums|number|count)",
)
_CLASS_TO_IGNORE = "class_to_ignore(ignore_index, num_classes, truth, {pred})"
IGNORE_INDEX = Setting(
    "ignore_index",
    names(
        "ignore_index ignore ignore_label ignore_idx ignore_id ignore_value ignore_class ignore_lb lb_ignore "
        "ignored_label ignored_index ignored_class ignore_indices ignore_labels ignore_classes "
        "void void_label void_class void_index void_id void_value void_code nodata unlabeled unlabelled"
    ),
    doubtful=names("ignore void nodata unlabeled unlabelled"),  # Each may be a mask.
    spellings=("ignore_index",),
    filled=(
        "max(255, num_classes) if ignore_index is None else ignore_index",
        "[] if ignore_index is None else [ignore_index]",
    ),
    limited=(f"min({_CLASS_TO_IGNORE}, default=None)", _CLASS_TO_IGNORE),
    by_default=lambda number: ["last_to_ignore(ignore_index, num_classes)"] * (1 < (number or 0) < 250),
    hints=r".*(ignor|void|invalid).*",
    shown=_partly_ignored,
)
EXTRAS = {
    "class(id|idx|index)|cls(id)?|labelid|poslabel": ("1",),
    "(class|label|category)names|name(s|classes)": ("[str(each) for each in range(num_classes)]",),
    "(img|image|target|label|input|output|out)?(size|shape)": ("truth.shape[-2:]",),
    "mode|task": ("'multiclass'", "'binary'"),
    "beta": ("1",),
}


def label_pair(classes: int, images: int, wrong: float) -> tuple[Labels, Labels]:
    """Square maps in which every class is present and hit, with about this share of wrong pixels.

    The classes differ in size and quality, so that no two ways to average give one value.
    """
    rng = np.random.default_rng([classes, images])
    side = max(12, isqrt(6 * classes) + 1)
    side += side == classes
    weights = np.linspace(3, 1, classes)
    truth = rng.choice(classes, (images, side * side), p=weights / weights.sum())
    risk = wrong * (0.5 + truth / classes) * np.linspace(1, 0.3, images)[:, None]
    pred = np.where(
        rng.random(truth.shape) < risk, (truth + rng.integers(1, classes, truth.shape)) % classes, truth
    )
    truth[:, :classes] = pred[:, :classes] = np.arange(classes)
    order = rng.permutation(side * side)
    return truth[:, order].reshape(images, side, side), pred[:, order].reshape(images, side, side)


def label_examples(case: Callable[[Labels, Labels, int], Case], classes: int | None) -> Examples:
    """With no class count given, they have two, so that a count written into the code shows."""
    many, few = classes or 4, classes or 3

    def made(count: int, images: int, wrong: float) -> Case:
        return case(*label_pair(count, images, wrong), count) | {
            "num_classes": count,
            "ignore_index": _void(count),
        }

    truth, pred = label_pair(many, 1, 0.3)
    settings = {"num_classes": many, "ignore_index": _void(many)}
    return Examples(
        ordinary=[made(many, 1, 0.2), made(many, 1, 0.6), made(few, 1, 0.35)],
        perfect=made(many, 1, 0),
        several=made(many, 5 if many == 3 else 3, 0.4),
        lopsided=[
            _partly_ignored(case(truth, pred, many) | settings),
            _partly_ignored(case(truth, pred, many) | settings | {"ignore_index": -1}),
            case(truth, np.minimum(pred, many - 2), many) | settings,
        ],
        fixed={"num_classes": classes} if classes else {},
    )


def uneven(examples: Examples) -> Examples:
    """The examples as two images that are not square, for code that crashes on every square or single one."""

    def changed(case: Case) -> Case:
        arrays = {name: each for name, each in case.items() if isinstance(each, np.ndarray)}
        return case | {name: np.concatenate([each[..., :-1]] * 2) for name, each in arrays.items()}

    return Examples([changed(each) for each in examples.ordinary], changed(examples.perfect))


def present(case: Case) -> list[bool]:
    found = np.union1d(case["truth"], case["pred"]) if "pred" in case else range(case["num_classes"])
    return list(map(bool, np.isin(np.arange(case["num_classes"]), found)))


def _void(classes: int) -> int:
    return 255 if classes <= 255 else 65535
