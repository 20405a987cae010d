"""A candidate's parameters, and which of them take the truth and the prediction."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from segcert.conformance.candidates.overrides import Overrides
from segcert.conformance.candidates.wiring import Argument
from segcert.conformance.model.forms import names
from segcert.reference.errors import InputError

# A word of the first rank settles the side, as in `pred_labels` and `gt_seg`. The second rank only leans.
_TRUTH_WORDS = (
    names("truth truths true trues gt gts gth gtruth ground groundtruth ytrue actual gold expected")
    | names("target targets tgt targ targs ref refs reference references"),
    names("label labels lbl lbls lab mask masks annotation annotations ann anns anno y t g"),
)
_PRED_WORDS = (
    names("pred preds predict predicts predicted prediction predictions ypred yhat hat pr pd pre")
    | names("logit logits prob probs proba probas probability probabilities score scores")
    | names("output outputs out result results res input inputs inp")
    | names("dt dts det dets detection detections estimate est hyp guess"),
    names("seg segs segmentation test x p"),
)
SCORES = ("probs", "logits")


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: str = "positional_only"
    default: str = ""
    """The name of its default's type; empty if it has none."""
    of_factory: bool = False

    def argument(self, expression: str, **details: Any) -> Argument:
        return Argument(self.name, expression, by_position=self.kind == "positional_only", **details)


def listed(described: Sequence[Mapping[str, Any]], spare: int = 2) -> list[Parameter]:
    """The parameters, with `*args` standing for as many of the first two as have no name."""
    found = [Parameter(**each) for each in described if each["kind"] != "var_positional"]
    leading = [each for each in found if each.kind != "keyword_only"]
    if len(found) == len(described) or len(leading) >= spare:
        return found
    unnamed = [Parameter(f"#{number + 1}") for number in range(len(leading), spare)]
    return [*(replace(each, kind="positional_only") for each in leading), *unnamed, *found[len(leading) :]]


def _leaning(name: str) -> int:
    """Above 0 for a name of the truth, below for one of the prediction.

    >>> [_leaning(name) for name in ("y_true", "predLabels", "mask", "mask1")]
    [2, -2, 1, 1]
    """
    words = {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)}
    for strength, truth, pred in zip((2, 1), _TRUTH_WORDS, _PRED_WORDS, strict=True):
        if lean := bool(words & truth) - bool(words & pred):
            return strength * lean
    return 0


def _is_clear(parameter: Parameter) -> bool:
    return abs(_leaning(parameter.name)) == 2


def sides(
    free: Sequence[Parameter], settings: Collection[Parameter], over: Overrides
) -> tuple[Parameter, tuple[Parameter, ...], bool]:
    """The truth's parameter, the prediction's, and whether that is more than a guess.

    `settings` are those of the free parameters whose name could also be a setting's.
    """
    by_name = {each.name: each for each in free}
    for name in filter(None, (over.truth, over.pred)):
        if name not in by_name or over.truth == over.pred:
            raise InputError(f"--wire truth and pred take two of its parameters: {', '.join(by_name)}")
    required = [each for each in free if not each.default]
    pool = required if len(required) >= 2 else [each for each in free if each.default in ("", "NoneType")]
    if len(pool) < 2:
        raise InputError("it has no two parameters for the truth and the prediction")
    # The data usually come first, so a later parameter needs a name that leaves no doubt.
    pool = sorted(pool, key=lambda each: (not _is_clear(each), each in settings and not _leaning(each.name)))
    chosen = [by_name[name] for name in (over.truth, over.pred) if name]
    first, second = [*chosen, *(each for each in pool if each not in chosen)][:2]
    if chosen:
        return (first, (second,), True) if over.truth else (second, (first,), True)
    first, second = sorted((first, second), key=free.index)
    lean = _leaning(first.name) - _leaning(second.name)
    truth, pred = (first, second) if lean >= 0 else (second, first)
    scores = tuple(by_name[name] for name in SCORES if name in by_name and by_name[name].default)
    named = abs(lean) >= 2 and (_is_clear(truth) or _is_clear(pred))
    return truth, scores if len(scores) == 2 and pred in scores else (pred,), named
