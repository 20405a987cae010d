"""Calls of the libraries in the atlas."""

import ast
import json
import re
from collections.abc import Sequence
from pathlib import Path

from segcert.conformance.scan.document import LibraryUse
from segcert.conformance.scan.repository import Module, nodes_on

ATLAS = Path(__file__).with_name("atlas.json")
"""What the atlas found behind each adapter. It is written together with the atlas's page."""

# A pattern for the full name of what is called, and the adapter through which the atlas calls the same code.
_CALLS = {
    r"torchmetrics\..*(?:JaccardIndex|jaccard_index)": "torchmetrics-jaccard",
    r"torchmetrics\..*(?:MeanIoU|mean_iou)": "torchmetrics-mean-iou",
    r"torchmetrics\..*(?:DiceScore|dice_score)": "torchmetrics-dice",
    r"torchmetrics\..*(?:(?<!Mean)AveragePrecision|average_precision)": "torchmetrics-ap",
    r"torchmetrics\..*(?:HausdorffDistance|hausdorff_distance)": "torchmetrics-hausdorff",
    r"torchmetrics\..*(?:PanopticQuality|panoptic_quality)": "torchmetrics-pq",
    r"monai\..*(?:MeanIoU|compute_iou)": "monai-iou",
    r"monai\..*(?:\.DiceMetric|compute_dice|compute_meandice)": "monai-dice",
    r"monai\..*(?:(?:HausdorffDistance|SurfaceDistance|SurfaceDice)Metric|hausdorff_distance"
    r"|surface_distance|surface_dice)": "monai-surface",
    r"sklearn\.metrics\.(?:(?:jaccard|f1|precision|recall|accuracy)_score"
    r"|precision_recall_fscore_support)": "scikit-learn",
    r"sklearn\.metrics\.(?:average_precision_score|log_loss)": "scikit-learn-ap",
    r"medpy\..*\.(?:hd|hd95|assd)": "medpy",
    r"surface_distance\..*(?:robust_hausdorff|surface_dice_at_tolerance)": "surface-distance",
    r"ignite\..*(?:IoU|DiceCoefficient)": "ignite",
    r"pycocotools\..*COCOeval": "pycocotools",
    r"faster_coco_eval\..*COCOeval(?:_faster)?": "faster-coco-eval",
    r"hotcoco\..*COCOeval": "hotcoco",
    r"ultrafast_pycocotools\..*COCOeval": "ultrafast-pycocotools",
}
_LIBRARIES = frozenset(pattern.partition("\\")[0] for pattern in _CALLS)
_IMPORT = re.compile(rf"(?:import|from) +(?:{'|'.join(_LIBRARIES)})")


def adapter_of(call: str) -> str | None:
    """
    >>> adapter_of("medpy.metric.binary.hd95"), adapter_of("numpy.diag")
    ('medpy', None)
    """
    if call.partition(".")[0] not in _LIBRARIES:
        return None
    return next((adapter for pattern, adapter in _CALLS.items() if re.fullmatch(pattern, call)), None)


def library_uses(modules: Sequence[Module]) -> list[LibraryUse]:
    places: dict[str, list[tuple[str, str]]] = {}
    for module in modules:
        if module.tests or not _IMPORT.search(module.text):
            continue
        names = {alias for alias, name in module.imports.items() if name.partition(".")[0] in _LIBRARIES}
        lines = module.lines_with(names)
        for call in (each for each in nodes_on(module.tree, lines) if isinstance(each, ast.Call)):
            if adapter := adapter_of(name := module.dotted(call.func)):
                places.setdefault(adapter, []).append((name, module.place(call.lineno)))
    atlas = json.loads(ATLAS.read_bytes())
    return [
        LibraryUse(
            calls=sorted({name for name, _ in calls}),
            adapter=adapter,
            used_by=[*dict.fromkeys(place for _, place in calls)],
            **atlas[adapter],
        )
        for adapter, calls in sorted(places.items())
    ]
