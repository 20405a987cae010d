"""Figures logged by validation loops, and two figures for one metric."""

import numpy as np
import pytest

from segcert import explain
from segcert.conformance.model.explanation import Batches
from segcert.conformance.views import explanation_text
from tests.optimized.readers.saving import save_pairs

RNG = np.random.default_rng(0)
TRUTH = np.stack([RNG.choice(3, (12, 12), p=RNG.dirichlet([1, 0.4, 0.15])) for _ in range(14)])
PRED = np.where(RNG.random(TRUTH.shape) < RNG.random((14, 1, 1)) / 2, 0, TRUTH)


def miou(truth, pred, classes=range(3), absent=np.nan):
    counts = [(((truth == c) & (pred == c)).sum(), ((truth == c) | (pred == c)).sum()) for c in classes]
    return np.nanmean([both / either if either else absent for both, either in counts])


def logged(size, metric=miou, order=range(14), weighted=False, drop_last=False):
    batches = [list(order)[start : start + size] for start in range(0, 14 - drop_last * (14 % size), size)]
    weights = [len(batch) if weighted else 1 for batch in batches]
    return f"{np.average([metric(TRUTH[batch], PRED[batch]) for batch in batches], weights=weights):.6f}"


def explained(figure, truth=TRUTH, pred=PRED):
    return explain("semantic", truth, pred, reported={"miou": figure}, ignore_index=None)


@pytest.mark.parametrize(
    ("figure", "changes", "batches"),
    [
        (logged(4), [], Batches(4, "name", "equal")),
        (logged(8, weighted=True), [], Batches(8, "name", "weighted")),
        (
            logged(3, lambda *pair: miou(*pair, (1, 2)), drop_last=True),
            ["background=exclude"],
            Batches(3, "name", "dropped"),
        ),
        (
            logged(4, lambda *pair: np.mean([*map(miou, *pair)])),
            ["averaging=classes-then-images"],
            Batches(4, "name", "equal"),
        ),
    ],
)
def test_the_mean_of_per_batch_values_is_recognised(figure, changes, batches):
    found = explained(figure)
    assert (found.passed, found.matches[0].changes, found.matches[0].batches) == (True, changes, batches)
    assert f"mean over batches of {batches.size} images" in explanation_text.headline(found)


def test_a_loader_may_sort_names_by_their_numbers():
    found = explained(
        logged(4), *({f"img{at}": each for at, each in enumerate(side)} for side in (TRUTH, PRED))
    )
    assert found.matches[0].batches == Batches(4, "number", "equal")


def test_shuffled_batches_are_named_but_are_no_match():
    found = explained(logged(4, order=np.random.default_rng(1).permutation(14)))
    assert (found.passed, 4 in found.shuffled) == (False, True)
    assert explained("0.123456").shuffled == []


def test_a_logged_loss_is_recognised():
    truth = np.where(RNG.random(TRUTH.shape) < RNG.random((14, 1, 1)), 255, TRUTH)
    probs = np.moveaxis(np.eye(3)[PRED], -1, 1) * 0.7 + 0.1
    losses = np.where(truth == 255, np.nan, -np.log(np.where(TRUTH == PRED, 0.8, 0.1)))
    figure = np.mean([np.nanmean(losses[start : start + 2]) for start in range(0, 14, 2)])
    assert (
        explain("probability", truth, probs, reported={"loss": f"{figure:.6f}"}).matches[0].batches.size == 2
    )


def test_two_figures_for_one_metric_are_each_explained_and_told_apart(cli, tmp_path):
    folders = save_pairs(tmp_path, *zip(TRUTH.astype(np.uint8), PRED.astype(np.uint8), strict=True))
    paper = f"--reported=miou={miou(TRUTH, PRED, (1, 2)):.6f}"
    code, printed, _ = cli(
        "explain", "semantic", *folders, paper, f"--reported=mIoU={logged(4)}", "--out", tmp_path / "out"
    )
    assert code == 0
    for text in (" ".join(printed.split()), (tmp_path / "out/explanation.html").read_text()):
        assert (
            f"has --set background=exclude, and only miou = {logged(4)} has the mean over batches of 4"
            in text
        )


def test_one_unexplained_figure_of_two_fails():
    found = explained([f"{miou(TRUTH, PRED):.6f}", "0.123456"])
    assert not found.passed
    assert ({each.figures for each in found.matches}, {each.figures for each in found.nearest}) == ({0}, {1})
