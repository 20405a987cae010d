"""Draw, adapt, shrink and show label maps with their probabilities or logits."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random

import numpy as np
from numpy.typing import NDArray

from segcert.conformance.families import label_maps
from segcert.conformance.families.label_maps import Labels, chance, ignored
from segcert.conformance.families.probability import class_scores
from segcert.conformance.families.probability.class_scores import Scores, given, holding, kind
from segcert.conformance.families.probability.edge_cases import SCORE_TRAITS
from segcert.conformance.model.calls import Limits
from segcert.fixtures.cases import Case

_UNITS = 2**20
"""Probabilities are whole numbers of these, so that they add up to exactly 1 in float32, in any order."""
_MOST_SCORES = 800


def _seeing_classes(limits: Limits) -> Limits:
    """The class axis tells every candidate how many classes there are."""
    return limits if limits.takes is None else replace(limits, takes=limits.takes | {"num_classes"})


def _kinds(limits: Limits) -> list[str]:
    return [name for name in ("probs", "logits") if name not in limits.without]


def generate(rng: Random, limits: Limits) -> Case:
    limits = _seeing_classes(limits)
    settings = label_maps.draw_settings(rng, limits)
    classes = settings["num_classes"]
    labels = label_maps.draw_classes(rng, classes)
    truth = label_maps.draw_truth(rng, limits, settings, labels)
    if truth.size * classes > _MOST_SCORES:
        truth = np.ascontiguousarray(truth[:3, :2, :3])
    if "volume" not in limits.without and chance(rng, 0.1):
        truth = np.stack([truth, truth[::-1]], axis=1)
    case = {"truth": truth, **settings}
    if limits.varies("class_weights"):
        case["class_weights"] = _draw_weights(rng, classes)

    name = rng.choice(_kinds(limits))
    # One draw seeds the many scores, which are of no use to a shrinker one by one.
    noise = np.random.default_rng(rng.randint(0, 2**16))
    probs = _draw_probabilities(rng, noise, case, labels, repeats=name == "probs")
    case = class_scores.with_probabilities(case, probs, name)
    return _with_drawn_offsets(rng, noise, case) if name == "logits" else case


def _draw_weights(rng: Random, classes: int) -> NDArray[np.float32] | None:
    if not chance(rng, 0.5):
        return None
    weights = [rng.choice((1.0, 2.0, 0.5, 3.0, 5.0, 0.25)) for _ in range(min(classes, 7))]
    if chance(rng, 0.15):
        weights[rng.randint(0, len(weights) - 1)] = 0.0
    return np.resize(np.array(weights, np.float32), classes)


def _draw_probabilities(
    rng: Random, noise: np.random.Generator, case: Case, labels: Sequence[int], *, repeats: bool
) -> Scores:
    """Unless an edge is drawn, no true class is so improbable that an epsilon in a logarithm would show."""
    classes, truth = case["num_classes"], case["truth"].ravel()
    likely = np.isin(np.arange(classes), [0, *labels, *truth])
    shares = noise.uniform(1, 4, (len(truth), classes)) * (likely | (classes <= 5))
    shares += (truth[:, None] == np.arange(classes)) * rng.choice((1.0, 2.0, 0.0))
    shares = shares * likely if chance(rng, 0.2) else shares + 1 / classes
    if repeats and chance(rng, 0.3):
        shares = shares[noise.integers(0, rng.randint(1, 3), len(truth)) % len(truth)]
    if chance(rng, 0.2):
        certain = noise.random(len(truth)) < rng.choice((0.5, 0.7, 1.0))
        shares[certain] = np.eye(classes)[shares[certain].argmax(axis=1)]
    rows = _rounded(shares / shares.sum(axis=1, keepdims=True), _UNITS)
    return np.moveaxis(rows.reshape(*case["truth"].shape, classes), -1, 1)


def _rounded(probs: Scores, units: int) -> Scores:
    """Probabilities in whole units. Rounding their running sum keeps the total at 1."""
    return np.asarray(np.diff(np.round(probs.cumsum(axis=1) * units), axis=1, prepend=0) / units)


def _with_drawn_offsets(rng: Random, noise: np.random.Generator, case: Case) -> Case:
    """Logits that are no log-probabilities, as a network gives them."""
    logits = given(case) + noise.integers(-2, 7, given(case)[:, :1].shape).astype(np.float32)
    if chance(rng, 0.1):
        logits[0] = noise.random(logits[0].shape)
    return class_scores.with_logits(case, logits)


def adapt(case: Case, limits: Limits) -> Case | None:
    limits = _seeing_classes(limits)
    if len({np.shape(image) for image in case["truth"]}) > 1:
        return None
    scores = np.asarray(given(case), np.float32)
    case = {"ignore_index": 255} | holding(case, kind(case), scores) | {"num_classes": scores.shape[1]}
    case["truth"] = np.asarray(case["truth"], np.int64)
    if not limits.varies("ignore_index") and not ignored(case).any():
        case["ignore_index"] = limits.fixed.get("ignore_index")
    weights = case.pop("class_weights", None)
    if limits.varies("class_weights"):
        case["class_weights"] = None if weights is None else np.asarray(weights, np.float32)
    if limits.fixed.get("num_classes", 0) > case["num_classes"]:
        case = _with_more_classes(case, limits.fixed["num_classes"])
    if kind(case) not in _kinds(limits):
        case = class_scores.with_probabilities(case, class_scores.probabilities(case), *_kinds(limits))
    return case if label_maps.fits_settings(case, limits) else None


def _with_more_classes(case: Case, classes: int) -> Case:
    """The added classes have probability 0."""
    added = classes - case["num_classes"]
    probs = class_scores.probabilities(case)
    probs = np.concatenate([probs, np.zeros_like(probs[:, :1]).repeat(added, axis=1)], axis=1)
    case = class_scores.with_probabilities(case, probs) | {"num_classes": classes}
    if case.get("class_weights") is not None:
        case["class_weights"] = np.pad(case["class_weights"], (0, added), constant_values=1)
    return case


def with_classes(case: Case, order: Sequence[int]) -> Case:
    """The case in which class `order[i]` has become class i. Any class that is not listed must be unused."""
    names = {old: new for new, old in enumerate(order)}
    changed = label_maps.relabelled(case, names) | {"num_classes": len(order)}
    if case.get("class_weights") is not None:
        changed["class_weights"] = case["class_weights"][list(order)]
    return holding(changed, kind(case), np.ascontiguousarray(given(case)[:, list(order)]))


def smaller(case: Case) -> Iterator[Case]:
    yield from label_maps.cropped(case)
    ignore = case["ignore_index"]
    if ignore != 255 and case["num_classes"] <= 255:
        yield label_maps.relabelled(case, {ignore: 255}) | {"ignore_index": 255}
    if case.get("class_weights") is not None:
        yield case | {"class_weights": None}
    # New scores must not bring a new edge, or the proof could drift from one cause to another.
    absent = [trait for trait in SCORE_TRAITS if not trait.test(case)]
    for simpler in (*_with_fewer_classes(case), *_with_rounder_scores(case)):
        if not any(trait.test(simpler) for trait in absent):
            yield simpler


def _with_fewer_classes(case: Case) -> Iterator[Case]:
    classes = range(case["num_classes"])
    unused = [label for label in classes if label not in case["truth"] and label != case["ignore_index"]]
    for gone in (unused, unused[1:], unused[: len(unused) // 2], unused[-1:], unused[:1]):
        if not gone or len(classes) - len(gone) < 2:
            continue
        fewer = with_classes(case, [label for label in classes if label not in gone])
        if "logits" in fewer:
            yield fewer
        elif (totals := fewer["probs"].sum(axis=1, keepdims=True, dtype=np.float64)).all():
            yield class_scores.with_probabilities(fewer, _rounded(fewer["probs"] / totals, _UNITS))


def _with_rounder_scores(case: Case) -> Iterator[Case]:
    scores = given(case).astype(np.float64)
    for units in (1, 2, 4, 8, 16, 64, 1024):
        if "logits" in case:
            rounder = class_scores.with_logits(case, scores, units)
        else:
            rounder = class_scores.with_probabilities(case, _rounded(scores, units))
        if np.array_equal(given(rounder), scores):
            return
        yield rounder


def maps(case: Case) -> Iterator[tuple[int, Labels, Labels]]:
    return label_maps.maps(case | {"pred": given(case).argmax(axis=1)})
