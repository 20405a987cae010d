"""Tables computed from real counts are never called inconsistent, however they are rounded and laid out."""

import random
from decimal import ROUND_DOWN, ROUND_HALF_EVEN, ROUND_HALF_UP, Decimal
from statistics import fmean

import pytest

from segcert.reference.datasets import CITYSCAPES_CLASSES, VOC_CLASSES
from tests.conformance.audit.writing import FORMATS, claims_of, transposed

RATIOS = {
    "IoU": lambda tp, fp, fn: (tp, tp + fp + fn),
    "Dice": lambda tp, fp, fn: (2 * tp, 2 * tp + fp + fn),
    "Precision": lambda tp, fp, fn: (tp, tp + fp),
    "Recall": lambda tp, fp, fn: (tp, tp + fn),
}
CUSTOM = ("background", "crack", "rust", "weld", "bolt", "moss", "stain", "rebar")


def class_values(rng, images):
    """One class's metrics, pooled if there is one image; None where they are 0/0 in every image."""
    size = rng.choice([0, 3, 50, 50, 10**4, 10**4, 10**4, 10**7, 10**7, 10**7])
    skill = rng.choice([0, 0.02, 1, 1, 1, 5, 5, 50])
    counts = [
        (int(rng.randint(0, size) * skill), rng.randint(0, size), rng.randint(0, size)) for _ in range(images)
    ]
    ratios = {metric: [ratio(*each) for each in counts] for metric, ratio in RATIOS.items()}
    defined = {metric: [top / bottom for top, bottom in pairs if bottom] for metric, pairs in ratios.items()}
    return {metric: fmean(values) if values else None for metric, values in defined.items()}


def printer(rng, scale):
    digits = rng.choice([0, 1, 1, 2, 2, 3]) + 2 * (scale == 1)
    rounding = rng.choice([ROUND_HALF_EVEN, ROUND_HALF_UP, ROUND_DOWN])
    style = rng.choice(["plain", "plain", "plain", "twice", "padded", "stripped"])

    def show(value):
        if value is None:
            return "nan"
        number = Decimal(repr(value * scale))
        if style == "twice":
            number = number.quantize(Decimal(1).scaleb(-digits - 1), ROUND_HALF_UP)
        number = number.quantize(Decimal(1).scaleb(-digits), rounding)
        if style == "padded" and digits == 2:
            return f"{number:.4f}"
        return f"{number.normalize() if style == 'stripped' else number:f}"

    return show


def averager(rng, names):
    first = names[0] == "background" and rng.random() < 0.3
    as_zero = rng.random() < 0.2

    def average(run, metric):
        values = [
            run[name][metric] or 0 for name in names[first:] if as_zero or run[name][metric] is not None
        ]
        return fmean(values) if values else None

    return average


def honest_table(rng):
    """A file's name and text."""
    names = rng.choice([CITYSCAPES_CLASSES, VOC_CLASSES, CUSTOM[: rng.randint(2, 8)]])
    hidden = rng.sample(names, rng.randint(1, len(names) - 1)) if rng.random() < 0.2 else []
    shown = [name for name in names if name not in hidden]
    images, scale = rng.choice([1, 1, 2, 7]), rng.choice([1, 100])
    runs = [{name: class_values(rng, images) for name in names} for _ in range(rng.randint(1, 5))]
    show, average = printer(rng, scale), averager(rng, names)
    show_mean = show if rng.random() < 0.7 else printer(rng, rng.choice([1, 100]))
    metrics = rng.sample(list(RATIOS), rng.randint(1, 4))
    layout = rng.choice(["methods", "metrics", "long", "means", "listing", "records"])
    if layout == "listing":
        lines = (
            [f"class {at} {name} IoU {show(run[name]['IoU'])}" for at, name in enumerate(shown)]
            + [f"mIoU: {show_mean(average(run, 'IoU'))}"]
            for run in runs
        )
        return "listing.log", "\n".join(line for block in lines for line in block)
    if layout == "records":
        lines = (
            [f"m{metric}: {show_mean(average(run, metric))}" for metric in metrics]
            + [f"{metric}/{name}: {show(run[name][metric])}" for metric in metrics for name in shown]
            for run in runs
        )
        return "records.log", "\n".join(map(", ".join, lines))

    def row(run, metric):
        return [*(show(run[name][metric]) for name in shown), show_mean(average(run, metric))]

    if layout == "methods":
        grid = [["Method", *shown, f"m{metrics[0]}"]]
        grid += [[f"Net{'ABCDE'[at]}", *row(run, metrics[0])] for at, run in enumerate(runs)]
    elif layout == "metrics":
        grid = [["Class", *shown, "Mean"], *([metric, *row(runs[0], metric)] for metric in metrics)]
    elif layout == "means":
        grid = [["Method", *(f"m{metric}" for metric in metrics)]]
        grid += [
            [f"Net{'ABCDE'[at]}", *(show(average(run, m)) for m in metrics)] for at, run in enumerate(runs)
        ]
    else:
        grid = [["Method", "Metric", *shown, "Avg"]]
        grid += [[f"Net{'ABCDE'[at]}", m, *row(run, m)] for at, run in enumerate(runs) for m in metrics]
    name = rng.choice(list(FORMATS))
    return name, FORMATS[name](transposed(grid) if rng.random() < 0.5 else grid)


@pytest.mark.parametrize("tables", [40, pytest.param(2000, marks=pytest.mark.slow)])
def test_no_honest_table_is_called_inconsistent(tmp_path, tables):
    checked = 0
    for seed in range(tables):
        name, text = honest_table(random.Random(seed))
        claims = claims_of(tmp_path, text, name)
        assert not [claim for claim in claims if claim.verdict == "inconsistent"], f"seed {seed}:\n{text}"
        checked += bool(claims)
    # A reader that saw nothing would accuse nobody.
    assert checked > 0.8 * tables


@pytest.mark.parametrize("seed", [570, 780, 969, 988, 2420, 3465])
def test_an_honest_log_is_not_accused_on_a_chance_agreement(tmp_path, seed):
    name, text = honest_table(random.Random(seed))
    verdicts = {claim.verdict for claim in claims_of(tmp_path, text, name)}
    assert verdicts
    assert "inconsistent" not in verdicts
