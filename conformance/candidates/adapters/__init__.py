"""Built-in candidates: functions and classes with the documented signature, each of which calls one library.

They run in the candidate's interpreter, as an excerpt of their file and of the standalone `shaping`.
They only convert inputs and name outputs. A case that a library's interface cannot express is not asked.
"""

from dataclasses import dataclass
from pathlib import Path

from segcert.conformance.families import FAMILIES


@dataclass(frozen=True)
class Adapter:
    distribution: str
    entry: str
    """A file of this folder and a name in it: "medpy:distances"."""
    metrics: tuple[str, ...]
    calls: str
    """What it calls, in Markdown."""
    without: tuple[str, ...] = ()
    """The traits of the cases that it cannot pass on."""
    mirrors: str = ""
    """The adapter whose very figures the library's own description promises."""
    shimmed: bool = False
    """The library uses names that NumPy has removed."""

    @property
    def path(self) -> Path:
        return Path(__file__).with_name(f"{self.entry.partition(':')[0]}.py")

    @property
    def library(self) -> str:
        """The module that must be importable."""
        renamed = {"scikit-learn": "sklearn", "pytorch-ignite": "ignite"}
        return renamed.get(self.distribution, self.distribution.replace("-", "_"))


_COCO = FAMILIES["instance"].metrics[:12]
_PQ = FAMILIES["panoptic"].metrics
_COCO_CALLS = "`COCO`, `loadRes` and `COCOeval` on JSON files"
_NO_BOUNDARY = ("boundary_overlap",)

ADAPTERS = {
    "torchmetrics-jaccard": Adapter(
        "torchmetrics", "torchmetrics:Jaccard", ("miou", "iou"), "`classification.MulticlassJaccardIndex`"
    ),
    "torchmetrics-mean-iou": Adapter(
        "torchmetrics",
        "torchmetrics:SegmentationIoU",
        ("miou", "iou"),
        "`segmentation.MeanIoU` on index maps",
    ),
    "torchmetrics-dice": Adapter(
        "torchmetrics",
        "torchmetrics:SegmentationDice",
        ("mean_dice", "dice"),
        "`segmentation.DiceScore` on index maps",
    ),
    "torchmetrics-ap": Adapter(
        "torchmetrics",
        "torchmetrics:MulticlassAP",
        ("mean_ap", "pixel_ap"),
        "`classification.MulticlassAveragePrecision` on probabilities",
    ),
    "torchmetrics-hausdorff": Adapter(
        "torchmetrics",
        "torchmetrics:hausdorff",
        ("hausdorff",),
        "`functional.segmentation.hausdorff_distance`",
    ),
    "torchmetrics-pq": Adapter(
        "torchmetrics",
        "torchmetrics:PanopticQuality",
        ("pq", "sq", "rq"),
        "`detection.PanopticQuality`, with void as an unknown category",
        ("crowds",),
    ),
    "monai-iou": Adapter("monai", "monai:MonaiIoU", ("miou", "iou"), "`MeanIoU` on one-hot planes"),
    "monai-dice": Adapter(
        "monai", "monai:MonaiDice", ("mean_dice", "dice"), "`DiceMetric` on one-hot planes"
    ),
    "monai-surface": Adapter(
        "monai",
        "monai:distances",
        ("hausdorff", "hd95", "assd", "nsd"),
        "`compute_hausdorff_distance`, `compute_average_surface_distance` and `compute_surface_dice`",
    ),
    "scikit-learn": Adapter(
        "scikit-learn",
        "scikit_learn:label_metrics",
        (*FAMILIES["semantic"].metrics, "iou", "f1", "precision", "recall"),
        "`jaccard_score`, `precision_recall_fscore_support` and `accuracy_score`, given all `labels`",
    ),
    "scikit-learn-ap": Adapter(
        "scikit-learn",
        "scikit_learn:score_metrics",
        ("mean_ap", "pixel_ap", "loss"),
        "`average_precision_score` on one-hot truth, and `log_loss` given its `labels`",
        ("one_class",),
    ),
    "medpy": Adapter("medpy", "medpy:distances", ("hausdorff", "hd95", "assd"), "`hd`, `hd95` and `assd`"),
    "surface-distance": Adapter(
        "surface-distance",
        "surface_distance:distances",
        ("hausdorff", "hd95", "nsd"),
        "`compute_robust_hausdorff` and `compute_surface_dice_at_tolerance`",
        shimmed=True,
    ),
    "ignite": Adapter(
        "pytorch-ignite",
        "ignite:IgniteMatrix",
        ("miou", "iou", "dice"),
        "`mIoU`, `IoU` and `DiceCoefficient` of a `ConfusionMatrix`",
        ("ignore_inside", "predicted_ignore", "ignore_in_both"),
    ),
    "visin-fusion-iou": Adapter(
        "visin-fusion",
        "visin_fusion:iou",
        ("iou",),
        "`utils.metrics.find_overlap_exclude_bg_ignore`, as overlap over union",
    ),
    "visin-fusion-ap": Adapter(
        "visin-fusion",
        "visin_fusion:StoredAP",
        ("pixel_ap",),
        "`utils.metrics.store_predictions_for_ap` and `compute_ap_for_class`",
    ),
    "pycocotools": Adapter("pycocotools", "coco_apis:original", _COCO, _COCO_CALLS, _NO_BOUNDARY),
    "faster-coco-eval": Adapter(
        "faster-coco-eval", "coco_apis:faster", _COCO, _COCO_CALLS, mirrors="pycocotools"
    ),
    "hotcoco": Adapter("hotcoco", "coco_apis:hot", _COCO, _COCO_CALLS, _NO_BOUNDARY, "pycocotools"),
    "ultrafast-pycocotools": Adapter(
        "ultrafast-pycocotools", "coco_apis:ultrafast", _COCO, _COCO_CALLS, mirrors="pycocotools"
    ),
    "vernier-semantic": Adapter(
        "vernier",
        "vernier:semantic",
        ("miou", "fwiou", "pixel_accuracy", "mean_accuracy", "iou"),
        "`semantic.Evaluator`",
        ("ignore_negative",),
    ),
    "vernier-ap": Adapter("vernier", "vernier:instance", _COCO, "`instance.Evaluator`"),
    "vernier-pq": Adapter("vernier", "vernier:panoptic", _PQ, "`panoptic.Evaluator`"),
    "vernier-boundary-pq": Adapter(
        "vernier", "vernier:boundary_panoptic", _PQ, "`panoptic.Evaluator` with `boundary=True`"
    ),
}
