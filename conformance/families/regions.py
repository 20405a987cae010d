"""Cases whose classes are sets of labels. A candidate is given them only if it has regions written in."""

from random import Random

import numpy as np

from segcert.conformance.families.label_maps import MAPS, chance, ignored
from segcert.conformance.model.calls import Limits
from segcert.conformance.model.suite import Trait
from segcert.fixtures.cases import Case
from segcert.reference.datasets import DATASETS
from segcert.reference.regions import Regions

TRAIT = Trait(
    "regions",
    "the classes are sets of labels",
    "A label is given to one region only, or class 0 is left out though it is a region.",
    lambda case: "regions" in case,
)

_BRATS = (
    DATASETS["brats2023"].regions,
    {"WT": (1, 2, 4), "TC": (1, 4), "ET": (4,)},
    {"WT": (1, 2, 3), "TC": (2, 3), "ET": (3,)},
)
_ORDERS = (("WT", "TC", "ET"), ("ET", "TC", "WT"), ("TC", "WT", "ET"))
USUAL: tuple[Regions, ...] = (
    *({name: own[name] for name in order} for order in _ORDERS for own in _BRATS),
    DATASETS["kits23"].regions,
    {"organ": (1, 2), "tumor": (2,)},
)
"""BraTS since 2023, before, and as nnU-Net numbers it; KiTS since 2021; LiTS and KiTS 2019."""


def settings(regions: Regions) -> Case:
    """Those that are fixed for code with these regions."""
    listed = {name: list(labels) for name, labels in regions.items()}
    return {"num_classes": max(map(max, listed.values())) + 1, "regions": listed}


def as_fixed(case: Case, limits: Limits) -> Case:
    """The case with the candidate's regions, if it has any. Labels outside them become background."""
    if "regions" not in limits.fixed:
        return case
    known = [label for labels in limits.fixed["regions"].values() for label in labels]
    maps = {name: case[name] * (np.isin(case[name], known) | ignored(case, name)) for name in MAPS}
    return case | maps | {"regions": limits.fixed["regions"]}


def sometimes(rng: Random, limits: Limits, case: Case) -> Case:
    """The case, or now and then the case with up to three regions, which may overlap."""
    labels = [label for label in range(case.get("num_classes", 0)) if label != case.get("ignore_index")]
    if TRAIT.name in limits.without or not labels or not chance(rng, 0.25):
        return case
    drawn = (sorted({rng.choice(labels) for _ in range(rng.randint(1, 3))}) for _ in range(rng.randint(1, 3)))
    return case | {"regions": dict(zip("abc", drawn, strict=False))}
