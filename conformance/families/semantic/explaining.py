"""How `explain` varies the semantic conventions, and which libraries follow which."""

from segcert.conformance.model.explaining import Explaining, Library
from segcert.optimized.sweeps.semantic import SemanticSweep

_MEANS = ("miou", "mean_dice", "mean_precision", "mean_accuracy")
_RATIOS = (*_MEANS, "fwiou", "micro_iou")
_USUAL = ("miou", "mean_accuracy", "pixel_accuracy")
_WITH_ACCURACY = (*_MEANS, "pixel_accuracy")

_STAYS = {"ignored_class": "zero"}
_ZEROS = {"absent_class": "zero", "undefined_ratio": "zero"}
_ONES = {"absent_class": "one", "undefined_ratio": "one"}
_BY_IMAGE = {"averaging": "classes-then-images"}
_VISIN = _ZEROS | {"background": "exclude", "ignored_pixels": "background"}

_LIBRARIES = (
    Library("scikit-learn", (*_RATIOS, "pixel_accuracy"), _STAYS | {"undefined_ratio": "zero"}),
    Library("scikit-learn with all labels listed", (*_RATIOS, "pixel_accuracy"), _STAYS | _ZEROS),
    Library("torchmetrics' Jaccard index", ("miou", "fwiou", "micro_iou")),
    Library("torchmetrics' classification scores", _WITH_ACCURACY[1:], _STAYS | {"undefined_ratio": "zero"}),
    Library("torchmetrics' mean_iou and DiceScore", ("miou", "mean_dice"), _BY_IMAGE),
    Library("torchmetrics' MeanIoU", ("miou",), {"averaging": "flat"}),
    Library("MONAI", ("miou", "mean_dice"), _BY_IMAGE | {"predicted_only_class": "skip"}),
    Library("MONAI with ignore_empty off", ("miou", "mean_dice"), _BY_IMAGE | _ONES),
    Library("nnU-Net", ("miou", "mean_dice"), {"averaging": "images-then-classes", "background": "exclude"}),
    Library("ignite", _WITH_ACCURACY, _ZEROS),
    Library("Keras", ("miou",), _STAYS),
    Library("mmsegmentation", _WITH_ACCURACY, _STAYS),
    Library("Hugging Face evaluate", _USUAL, _STAYS),
    Library("detectron2", (*_USUAL, "fwiou"), {"predicted_only_class": "skip"}),
    Library("hotcoco", (*_USUAL, "fwiou"), _STAYS),
    Library("vernier", (*_USUAL, "fwiou"), _STAYS),
    Library("cityscapesScripts", ("miou",)),
    Library("the ADE20K devkit", ("miou",), _ZEROS),
    Library("segmentation_models.pytorch, macro", _MEANS, _ONES),
    Library("segmentation_models.pytorch, macro-imagewise", _MEANS, _ONES | _BY_IMAGE),
    Library("visin-fusion", (*_WITH_ACCURACY, "fwiou"), _VISIN),
    Library("visin-fusion's validation", _WITH_ACCURACY, _VISIN | {"epsilon": 1e-6}),
)

EXPLAINING = Explaining(
    sweep=SemanticSweep,
    shown=("miou", "mean_dice", "mean_accuracy", "pixel_accuracy"),
    libraries=_LIBRARIES,
    moves={
        **dict.fromkeys(("absent_class", "predicted_only_class"), _MEANS),
        **dict.fromkeys(("background", "ignored_class", "epsilon", "smoothing"), _RATIOS),
        "undefined_ratio": ("mean_precision", "mean_accuracy"),
        "predicted_ignore": (),  # It refuses data, or else changes nothing.
    },
    batched=(*_RATIOS, "pixel_accuracy"),
    varied_in_batches=(
        "absent_class",
        "background",
        "predicted_only_class",
        "undefined_ratio",
        "ignored_pixels",
        "ignored_class",
    ),
    rivals=("epsilon", "smoothing"),
)
