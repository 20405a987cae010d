"""The words by which people's names give metric code away."""

import re
from collections.abc import Iterable
from functools import cache
from itertools import pairwise


def among(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


_METRICS = {
    word: metric
    for metric, spellings in {
        "iou": "iou ious miou mious iu fwiou jaccard jacc jac overunion",
        "dice": "dice dices dsc mdice",
        "f1": "f1 fscore fmeasure fbeta",
        "pixel_accuracy": "pixacc pixelacc pixaccuracy pixelaccuracy",
        "pixel_ap": "averageprecision auprc",
        "boundary_iou": "biou boundaryiou",
        "hausdorff": "hausdorff hd",
        "hd95": "hd95 hausdorff95 distance95",
        "assd": "assd asd surfacedistance",
        "nsd": "nsd surfacedice",
        "ap": "cocoeval",
        "pq": "pq panopticquality",
        "aji": "aji aggregatedjaccard",
    }.items()
    for word in spellings.split()
}
_CONTAINS = {"boundary_iou": "iou", "hd95": "hausdorff", "nsd": "dice", "aji": "iou"}

COUNTS = among("confusion confmat fasthist intersectionand intersectionunion intersectand")
VAGUE = among("metric metrics acc accuracy precision recall sensitivity hist")
"""With a truth and a prediction among the parameters, these name a metric."""
SCORING = among("score scores eval evaluate evaluator meter")
"""These need a metric's name in the body as well."""
MATRICES = among("hist histogram confusion conf cf cm cmat confmat matrix mat")
SIDES = among(
    "pred preds pre predict predicted prediction predictions output outputs logits input inputs probs result "
    "seg dt target targets gt gts truth true trues label labels mask masks reference ref test y lbl lb"
)
OVERLAP = among(
    "inter intersection intersections intersect overlap tp tps truepositives truepositive truepos"
)
REMAINDER = among("union unions fp fn fps fns falsepositives falsepositive falsepos")
DRIVEN = among("model net network models loader dataloader valloader testloader engine session sess")
"""A function with such a parameter runs a model."""
TRAINING = among("optimizer backward dataloader conv2d conv3d")
SETTING_UP = among(
    "load download fetch prepare setup build train fit main dataset dataloader pretrained install init run"
)
"""A top-level statement that calls such a function, or passes such a keyword, is never run."""
EVALUATING = among(
    "eval evaluate evaluation evaluator test val valid validate validation miou benchmark stats"
)
"""In the name of a script that gives the published figures."""

BOXES = among(
    "box boxes bbox bboxes anchor anchors nms roi rois giou diou ciou rotated keypoint keypoints oks polygon "
    "poly rect xyxy xywh xmin ixmin x1 tiou"
)
OTHER_METRICS = among(
    "specificity rate auc auroc mae psnr ssim kappa mcc stability lovasz topk positives negatives negative"
)
OTHER_WORK = among("plot draw print show save write log logger vis visualize display head net")
OTHER_LOSSES = among(
    "ce bce cross entropy focal tversky generalized generalised gdl ohem combo combined and weighted log exp "
    "boundary cl cldice mse kl"
)

_HINT = re.compile(
    r"iou(?!s)|ious(?<![a-ln-z]ious)|iu(?![a-z])|jac|dice(?<!indice)|dsc|f1(?![a-z\d])|fscore|f_score|fmeasure"
    r"|f_measure|fbeta|hausdorff|hd(?![a-z])|assd|asd(?![a-z])|nsd|surface_?di|pq(?![a-z])|aji|acc(?![a-tv-z])"
    r"|confusion|conf_?mat|hist(?!or)|inter(?:sec|\b|_)|overlap|union(?!\[)|diag(?!n)|metric(?<!symmetric)"
    r"|recall|sensitivity|precision|tps?\b|true_pos|cocoeval|bincount|eval|score"
)
_TELLING = re.compile(
    r"^\s*(?:async |def |class )|bincount|histogram|confusion_matrix\(|union|metrics?\.|_score\("
)
_DIVISION = re.compile(r"[\w)\]] */ *[\w(]|^\s*/ |/ *\\?$")
_PATH = re.compile(r"""(["']).*?\1|#.*""")


def telling_lines(text: str) -> list[int]:
    """The lines that may be metric code: a metric's word in a definition's head, or near a division.

    This spares most code a close reading, and most files a syntax tree.
    """
    lowered = text.lower()
    lines, found, number, position = lowered.split("\n"), [], 0, 0
    while hint := _HINT.search(lowered, position):
        number += lowered.count("\n", position, hint.start())
        near = (_PATH.sub("", each) for each in lines[max(number - 1, 0) : number + 3] if "/" in each)
        if _TELLING.search(lines[number]) or any(map(_DIVISION.search, near)):
            found.append(number + 1)
        position = lowered.find("\n", hint.start())
        if position < 0:
            break
    return found


@cache
def _split(name: str) -> frozenset[str]:
    spaced = re.sub(r"(m?)IoU(s?)", r"_\1iou\2_", name)
    parts = [each.lower() for each in re.findall(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+", spaced)]
    unnumbered = (each.rstrip("0123456789") for each in parts if len(each) > 3 and each not in _METRICS)
    return frozenset({*parts, *unnumbered, *map("".join, pairwise(parts)), "".join(parts)})


def words(*names: str) -> set[str]:
    """The words in some names, and each two neighbours joined.

    >>> sorted(words("meanIoU"))
    ['iou', 'mean', 'meaniou']
    """
    return set().union(*map(_split, names))


def metrics_in(found: Iterable[str]) -> list[str]:
    """
    >>> metrics_in(words("hausdorff_distance_95", "get_dice"))
    ['dice', 'hd95']
    """
    metrics = {_METRICS[word] for word in found if word in _METRICS}
    return sorted(metrics - {_CONTAINS.get(each) for each in metrics})
