"""Cases whose classes are sets of labels. Only segcert's own code is given them."""

from random import Random

from segcert.conformance.families.label_maps import chance
from segcert.conformance.model.calls import Limits
from segcert.conformance.model.suite import Trait
from segcert.fixtures.cases import Case

TRAIT = Trait(
    "regions",
    "the classes are sets of labels",
    "A label is given to one region only, or class 0 is left out though it is a region.",
    lambda case: "regions" in case,
)


def sometimes(rng: Random, limits: Limits, case: Case) -> Case:
    """The case, or now and then the case with up to three regions, which may overlap."""
    labels = [label for label in range(case.get("num_classes", 0)) if label != case.get("ignore_index")]
    if TRAIT.name in limits.without or not labels or not chance(rng, 0.25):
        return case
    drawn = (sorted({rng.choice(labels) for _ in range(rng.randint(1, 3))}) for _ in range(rng.randint(1, 3)))
    return case | {"regions": dict(zip("abc", drawn, strict=False))}
