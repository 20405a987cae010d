"""Draw, adapt and shrink pairs of label maps."""

from collections.abc import Iterator
from random import Random

import numpy as np

from segcert.conformance.families import label_maps, regions
from segcert.conformance.families.label_maps import MAPS, chance, ignored, paint, sprinkle
from segcert.conformance.model.calls import Limits
from segcert.fixtures.cases import Case


def generate(rng: Random, limits: Limits) -> Case:
    settings = label_maps.draw_settings(rng, limits)
    labels = label_maps.draw_classes(rng, settings["num_classes"])
    if "num_classes" not in limits.fixed and chance(rng, 0.025):
        # These are two classes in uint8. None is 255, even when renamed, which some code always ignores.
        ignore = 65535 if limits.varies("ignore_index") else settings["ignore_index"]
        settings, labels = {"num_classes": 300, "ignore_index": ignore}, [0, 43, 256, 299]
    classes, ignore = settings["num_classes"], settings["ignore_index"]
    truth = label_maps.draw_truth(rng, limits, settings, labels)
    others = label_maps.draw_classes(rng, classes) if chance(rng, 0.3) and classes != 300 else labels
    guesses = paint(rng, truth.shape, others)
    pred = sprinkle(rng, np.where(truth == ignore, guesses, truth), guesses, rng.choice((0.3, 0.5, 0.7, 1.0)))
    if ignore is not None and chance(rng, 0.2):
        pred = sprinkle(rng, pred, ignore, 0.25)
    case = regions.sometimes(rng, limits, {"truth": truth, "pred": pred, **settings})
    if "volume" not in limits.without and chance(rng, 0.15):
        return label_maps.with_arrays(case, lambda maps: np.stack([maps, maps[::-1]], axis=1))
    return case


def _highest_label(case: Case) -> int:
    return max(int(case[name][~ignored(case, name)].max(initial=0)) for name in MAPS)


def adapt(given: Case, limits: Limits) -> Case | None:
    if not (case := label_maps.stacked({"ignore_index": 255} | given, np.int64)):
        return None
    case["num_classes"] = limits.fixed.get("num_classes", case["num_classes"])
    if not limits.varies("ignore_index") and not any(ignored(case, name).any() for name in MAPS):
        case["ignore_index"] = limits.fixed.get("ignore_index")
    case = regions.as_fixed(case, limits)
    valid = _highest_label(case) < case["num_classes"]
    return case if valid and label_maps.fits_settings(case, limits) else None


def smaller(case: Case) -> Iterator[Case]:
    yield from label_maps.cropped(case)
    if "regions" in case:
        return
    classes, ignore = case["num_classes"], case["ignore_index"]
    used = {*case["truth"].ravel().tolist(), *case["pred"].ravel().tolist(), ignore}
    # Classes that nothing uses go, and the ids above them close up.
    unused = [label for label in range(classes) if label not in used]
    for gone in (unused, unused[1:], unused[: max(classes - 19, 0)], unused[::2], unused[-1:], unused[:1]):
        if gone and classes - len(gone) >= 2:
            kept = [label for label in range(classes) if label not in gone]
            yield label_maps.relabelled(case, {old: new for new, old in enumerate(kept)}) | {
                "num_classes": len(kept)
            }
    if ignore != 255 and classes <= 255:
        yield label_maps.relabelled(case, {} if ignore is None else {ignore: 255}) | {"ignore_index": 255}
    if case["truth"].size <= 16:
        yield from _with_a_plainer_pixel(case)


def _with_a_plainer_pixel(case: Case) -> Iterator[Case]:
    for name in MAPS:
        for position in np.flatnonzero(case[name]):
            labels = case[name].copy()
            labels.flat[position] = 0
            yield case | {name: labels}
