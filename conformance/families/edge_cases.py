"""The properties of a case that several families blame or excuse, and invalid labels."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from segcert.conformance.families import label_maps
from segcert.conformance.families.label_maps import ignored, ignores_a_class
from segcert.conformance.model.suite import Invalid, Trait
from segcert.fixtures.cases import Case


def true_classes(case: Case) -> set[int]:
    return set(case["truth"][~ignored(case)].tolist())


def _has_gaps(case: Case) -> bool:
    present = true_classes(case)
    return bool(present) and max(present) >= len(present)


IGNORE_TRAITS = (
    Trait(
        "ignored_pixels",
        "some true pixels hold the ignore label",
        "Ignored pixels reach one count but not another. Mask both maps once, before any counting.",
        lambda case: bool(ignored(case).any()),
    ),
    Trait(
        "ignore_inside",
        "the ignore label is a class id",
        "The ignored class is taken out of the sum but not the divisor, or 0 is read as no ignore label.",
        ignores_a_class,
        refusable=True,
    ),
    Trait(
        "ignore_negative",
        "the ignore label is negative",
        "A negative label is used as an index, and so lands on a class counted from the end.",
        lambda case: (case["ignore_index"] or 0) < 0,
        refusable=True,
    ),
    Trait(
        "ignore_unusual",
        "the ignore label is outside the classes, and is not 255",
        "The ignore label is fixed at 255 somewhere, whatever the argument says.",
        lambda case: case["ignore_index"] not in (None, 255) and not ignores_a_class(case),
        refusable=True,
    ),
    Trait(
        "ignore_after_classes",
        "ignored pixels hold the label right after the last class",
        "The last bin of a histogram includes its upper edge, so they count as the last class.",
        lambda case: case["ignore_index"] == case["num_classes"] and bool(ignored(case).any()),
        refusable=True,
    ),
    Trait(
        "ignore_none",
        "there is no ignore label",
        "None is compared or used as an index as if it were a label.",
        lambda case: case["ignore_index"] is None,
        refusable=True,
    ),
    Trait(
        "nothing_to_score",
        "every pixel of an image is ignored",
        "An image without a counted pixel gives 0/0, which spreads to the result.",
        lambda case: any(image.all() for image in ignored(case)),
        refusable=True,
    ),
)


def shape_traits(shapes: Callable[[Case], Sequence[tuple[int, ...]]], *names: str) -> list[Trait]:
    """Those of these names, for a family whose cases hold images of these `shapes`."""

    def in_an_image(test: Callable[[tuple[int, ...]], bool]) -> Callable[[Case], bool]:
        return lambda case: any(map(test, shapes(case)))

    every = (
        Trait(
            "several_images",
            "there are several images",
            "Values are summed over images, images are mixed up, or one image's counts replace the others'.",
            lambda case: len(shapes(case)) > 1,
        ),
        Trait(
            "many_images",
            "there are more than four images",
            "Images are taken in batches whose means are averaged, or an uneven last batch is dropped.",
            lambda case: len(shapes(case)) > 4,
        ),
        Trait(
            "mixed_sizes",
            "the images differ in size",
            "The first image's size is used for all.",
            lambda case: len(set(shapes(case))) > 1,
            refusable=True,
        ),
        Trait(
            "non_square",
            "an image is not square",
            "Height and width are mixed up in a reshape, a flat index, a loop or a pixel count.",
            in_an_image(lambda shape: len(set(shape)) > 1),
        ),
        Trait(
            "thin",
            "an image has one row or one column",
            "A squeeze also removes an image axis of length 1, or a slice, filter or band needs two pixels.",
            in_an_image(lambda shape: 1 in shape),
        ),
        Trait(
            "over_255_pixels",
            "an image has over 255 pixels",
            "Pixels are counted in uint8, the image is resized or sampled, or a band has a fixed width.",
            in_an_image(lambda shape: math.prod(shape) > 255),
        ),
    )
    return [trait for trait in every if trait.name in names]


def has_pair(*, truth: bool, pred: bool) -> Callable[[Case], bool]:
    """Whether in some image just these sides have an object."""
    return lambda case: any(
        (true.any(), guess.any()) == (truth, pred)
        for true, guess in zip(case["truth"], case["pred"], strict=True)
    )


AXIS_TRAITS = (
    Trait(
        "volume",
        "the maps are 3-D",
        "The code assumes two axes: it works slice by slice, or takes the third axis for channels.",
        lambda case: case["truth"].ndim == 4,
        refusable=True,
    ),
    Trait(
        "plane",
        "the maps are 2-D",
        "The code is written for volumes: it needs a third axis, or adds one, along which all is rim.",
        lambda case: case["truth"].ndim == 3,
    ),
)

SHAPE_TRAITS = (
    *shape_traits(
        label_maps.shapes, "several_images", "many_images", "non_square", "thin", "over_255_pixels"
    ),
    AXIS_TRAITS[0],
)

CLASS_TRAITS = (
    Trait(
        "sparse_ids",
        "the class ids in the truth have gaps",
        "The position among the classes present is used as the class id. Loop over range(num_classes).",
        _has_gaps,
    ),
    Trait(
        "class_not_in_truth",
        "a class has no true pixel",
        "A 0/0 for such a class reaches the mean, or the divisor counts other classes than the sum.",
        lambda case: len(true_classes(case)) < case["num_classes"] - ignores_a_class(case),
    ),
    Trait(
        "only_class_0",
        "every true pixel is class 0",
        "A truth of all zeros is taken for a binary task without positives, and gets a rule of its own.",
        lambda case: true_classes(case) == {0},
    ),
    Trait(
        "many_classes",
        "there are over 16 classes",
        "num_classes * truth + pred is kept in 8 bits, or a class count is fixed in the code.",
        lambda case: case["num_classes"] > 16,
    ),
    Trait(
        "high_labels",
        "a class id above 15 is in the truth",
        "A label is multiplied or shifted in 8 bits, or a table of classes is too short.",
        lambda case: max(true_classes(case), default=0) > 15,
    ),
    Trait(
        "one_class",
        "there is a single class",
        "One class is taken to mean a binary task with a hidden background.",
        lambda case: case["num_classes"] == 1,
        unsettled=True,
    ),
)


def label_out_of_range(name: str, side: str) -> Invalid:
    """The first pixel of a map gets a label that is neither a class nor the ignore label."""

    def spoil(case: Case) -> Case | None:
        if case["ignore_index"] == case["num_classes"] or ignored(case).any() or case[name].size < 2:
            return None
        labels = np.array(case[name])
        labels.flat[0] = case["num_classes"]
        return case | {name: labels}

    return Invalid(
        f"{name}_out_of_range",
        f"a {side} label out of range is accepted silently",
        "Such pixels vanish or land in another class, which hides a wrong class count. Check the range.",
        spoil,
    )


def _one_row_predicted(case: Case) -> Case | None:
    pred = case["pred"].max(axis=-2, keepdims=True)
    filled = all(image.any() for image in (*case["truth"], *pred))
    return case | {"pred": pred} if filled and pred.shape != case["pred"].shape else None


OTHER_SHAPE = Invalid(
    "other_shape",
    "maps of different shapes are accepted silently",
    "A prediction at another resolution then gets a plausible value. Compare the shapes first.",
    _one_row_predicted,
)
