"""scikit-learn on flattened pixels. It has no ignore label, so none is taken."""

from typing import Any

from segcert.conformance.candidates.standalone.shaping import CannotAsk, one_hot, pixel_rows


def label_metrics(truth: Any, pred: Any, num_classes: int) -> dict[str, Any]:
    from sklearn import metrics

    if max(truth.max(), pred.max()) >= num_classes:
        raise CannotAsk("`labels`, as passed here, asks it to leave other labels out")
    given = {"y_true": truth.ravel(), "y_pred": pred.ravel(), "labels": list(range(num_classes))}
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(**given)
    means = metrics.precision_recall_fscore_support(**given, average="macro")
    averages = {"iou": None, "miou": "macro", "fwiou": "weighted", "micro_iou": "micro"}
    return {
        **{key: metrics.jaccard_score(**given, average=average) for key, average in averages.items()},
        **{"precision": precision, "recall": recall, "f1": f1},
        **{"mean_precision": means[0], "mean_accuracy": means[1], "mean_dice": means[2]},
        "pixel_accuracy": metrics.accuracy_score(given["y_true"], given["y_pred"]),
    }


def score_metrics(truth: Any, probs: Any, num_classes: int) -> dict[str, Any]:
    from sklearn import metrics

    indicators, rows = pixel_rows(one_hot(truth, num_classes)), pixel_rows(probs)
    return {
        "pixel_ap": metrics.average_precision_score(indicators, rows, average=None),
        "mean_ap": metrics.average_precision_score(indicators, rows, average="macro"),
        "loss": metrics.log_loss(truth.ravel(), rows, labels=list(range(num_classes))),
    }
