"""The objects family, described to the engine."""

import numpy as np

from segcert import optimized
from segcert.conformance.families import label_maps
from segcert.conformance.families.edge_cases import OTHER_SHAPE
from segcert.conformance.families.memo import remembered
from segcert.conformance.families.objects import cases
from segcert.conformance.families.objects.edge_cases import TRAITS
from segcert.conformance.families.objects.faults import FAULTS
from segcert.conformance.families.objects.large import LARGE
from segcert.conformance.families.objects.laws import LAWS
from segcert.conformance.families.oracles import scipy_objects
from segcert.conformance.model.suite import Oracle, Suite
from segcert.reference.objects import evaluate

SUITE = Suite(
    reference=remembered(evaluate),
    accumulator=optimized.ObjectsAccumulator,
    oracles=[Oracle("scipy", scipy_objects.matches), Oracle("surface-distance", scipy_objects.lesions)],
    generate=cases.generate,
    adapt=cases.adapt,
    select=label_maps.select,
    smaller=cases.smaller,
    describe=label_maps.described,
    maps=label_maps.maps,
    batches=label_maps.one_by_one,
    traits=TRAITS,
    laws=LAWS,
    faults=FAULTS,
    large=LARGE,
    invalid=[OTHER_SHAPE],
    dtypes=label_maps.respellings("ids", (np.int32, np.uint16, np.uint8), "truth", "pred"),
    dtype_cause="true * offset + pred wraps in the type of the ids. Cast to int64 first.",
    fillers=lambda case, key: (0.0, 1.0),
)
