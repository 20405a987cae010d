"""How `explain` varies the probability conventions, which libraries follow which, and sampled AP."""

from segcert.conformance.model.explaining import Changes, Explaining, Library, Sampler
from segcert.conformance.model.explanation import Sampling
from segcert.optimized.probability.ranking import GRID_STEPS
from segcert.optimized.sweeps.probability import ProbabilitySweep
from segcert.reference.protocols import ProbabilityProtocol

_SAMPLE, _DRAWS, _DEVIATIONS = 100_000, 100, 3

_AP = ("mean_ap",)
_STEPS = {"pixels": "all", "interpolation": "step"}
_ZERO = {"no_positives": "zero"}

_LIBRARIES = (
    Library("scikit-learn", ("mean_ap", "loss"), _STEPS | _ZERO),
    Library("scikit-learn's auc of the curve", _AP, _STEPS | _ZERO | {"interpolation": "trapezoid"}),
    Library("torchmetrics", _AP, _STEPS | _ZERO),
    Library("ignite", _AP, _STEPS | _ZERO),
    Library("MONAI", _AP, _STEPS),
    Library("detectron2's voc_ap", _AP, takes=("pixels",)),
    Library(
        "detectron2's voc_ap for 2007", _AP, {"interpolation": "voc2007", "recall_grid": "float"}, ("pixels",)
    ),
    Library("visin-fusion", _AP, _ZERO | {"background": "exclude", "ignored_pixels": "background"}),
    Library("PyTorch", ("loss",)),
    Library("Keras", ("loss",), {"loss_divisor": "pixels"}),
)


def _dormant(changes: Changes, key: str) -> list[str]:
    return [] if changes.get("interpolation") in GRID_STEPS else ["recall_grid"]


def _spread(sweep: ProbabilitySweep, protocol: ProbabilityProtocol, seed: int) -> Sampling | None:
    exact = sweep.metric("mean_ap", protocol)
    if exact is None:
        return None
    draws = sweep.sampled_ap(protocol, _SAMPLE, _DRAWS, seed)
    if draws.size == 0 or (draws == exact).all():
        return Sampling("mean_ap", _SAMPLE, _DRAWS, seed, exact, exact, exact)
    middle, reach = float(draws.mean()), _DEVIATIONS * float(draws.std())
    return Sampling("mean_ap", _SAMPLE, _DRAWS, seed, exact, max(middle - reach, 0), min(middle + reach, 1))


EXPLAINING = Explaining(
    sweep=ProbabilitySweep,
    shown=("mean_ap", "loss", "soft_dice"),
    libraries=_LIBRARIES,
    moves={
        **dict.fromkeys(("pixels", "interpolation", "recall_grid", "no_positives"), _AP),
        **dict.fromkeys(("background", "ignored_class"), ("mean_ap", "soft_dice")),
        **dict.fromkeys(
            ("absent_class", "predicted_only_class", "epsilon", "smoothing", "dice_denominator"),
            ("soft_dice",),
        ),
        "loss_divisor": ("loss",),
    },
    dormant=_dormant,
    separate=("pixels", "ignored_pixels"),
    batched=("loss", "soft_dice"),
    varied_in_batches=("background", "loss_divisor", "dice_denominator", "smoothing"),
    rivals=("epsilon", "smoothing"),
    sampler=Sampler("mean_ap", {"pixels": "kept", "averaging": "pooled"}, _spread),
)
