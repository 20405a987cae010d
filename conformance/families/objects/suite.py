"""The objects family, described to the engine."""

import numpy as np

from segcert import optimized
from segcert.conformance.families import label_maps
from segcert.conformance.families.edge_cases import OTHER_SHAPE
from segcert.conformance.families.memo import remembered
from segcert.conformance.families.objects import MATCH_KEYS, cases
from segcert.conformance.families.objects.edge_cases import TRAITS
from segcert.conformance.families.objects.faults import FAULTS
from segcert.conformance.families.objects.laws import LAWS
from segcert.conformance.families.oracles import scipy_objects
from segcert.conformance.families.realistic import mosaic, realistic
from segcert.conformance.model.calls import Limits
from segcert.conformance.model.suite import Large, Oracle, Suite
from segcert.fixtures.cases import Case
from segcert.reference.objects import evaluate


def _many_objects(limits: Limits) -> Case:
    """300 bars of three pixels. The prediction numbers them backwards, and cuts the later ones short."""
    truth, pred = np.zeros((2, 1, 30, 80), np.int64)
    for number, (row, column) in enumerate(np.ndindex(15, 20)):
        truth[0, 2 * row, 4 * column : 4 * column + 3] = number + 1
        pred[0, 2 * row, 4 * column : 4 * column + 3 - number // 120] = 300 - number
    return {"truth": truth, "pred": pred}


def _nuclei(limits: Limits) -> Case:
    """Cells of a mosaic, with every third one background. The prediction numbers them in another order."""
    rng = np.random.default_rng(0)
    truth, pred = mosaic(rng, (64, 64), rng.uniform(0.8, 1.2, 120).tolist())
    ids = np.arange(120) * (np.arange(120) % 3 > 0)
    found = np.where(rng.random(120) < 0.9, (120 - ids) % 120, 0)
    return {"truth": cases.renumbered(ids[truth])[None], "pred": cases.renumbered(found[pred])[None]}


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
    large=[
        Large(
            "many_objects",
            "the result is wrong once an image has over 255 objects",
            "Ids are cast to uint8, 255 is taken for an ignore label, or the number of objects is capped.",
            _many_objects,
            keys=(*MATCH_KEYS, "aji"),
        ),
        Large(
            "scale_16_bits",
            "the result is wrong once an object has over 2^16 pixels",
            "Pixels are counted in 16 bits, or large maps are resized.",
            lambda limits: {
                "truth": np.array([[[1, 1, 1, 0, 2], [0] * 5]]),
                "pred": np.array([[[1, 1, 0, 0, 0], [0] * 5]]),
            },
            zoom=(173, 173),
            keys=(*MATCH_KEYS, "aji"),
        ),
        realistic(
            "nuclei", "a tile of 512 × 512 with 80 crowded nuclei", _nuclei, (8, 8), (*MATCH_KEYS, "aji")
        ),
    ],
    invalid=[OTHER_SHAPE],
    dtypes=label_maps.respellings("ids", (np.int32, np.uint16, np.uint8), "truth", "pred"),
    dtype_cause="true * offset + pred wraps in the type of the ids. Cast to int64 first.",
    fillers=lambda case, key: (0.0, 1.0),
)
