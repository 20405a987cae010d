"""What the names in other people's code say: which side an argument is, and which metric a value is."""

import re
from collections.abc import Sequence
from functools import cache

from segcert.conformance.families import FAMILIES
from segcert.conformance.model.family import Family
from segcert.conformance.model.forms import names, squashed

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
    names("seg segs segm segmentation test x p s sr"),
)
# They leave the meaning of a metric's name as it is, which "generalized" or "box" would not.
_FILLERS = (
    names("get compute calculate calc cal eval evaluate evaluator val test train my fast simple cpu gpu")
    | names("np numpy torch pytorch score scores coefficient coeff coef index metric metrics meter value fn")
    | names("binary multiclass multi batch total seg segmentation semantic mask masks percase")
    | names("dist distance")
)


def words(name: str) -> list[str]:
    """A name cut at its capitals and punctuation.

    >>> words("val/getIoU"), words("compute_mIoU"), words("BinaryHD95Metric")
    (['val', 'get', 'iou'], ['compute', 'm', 'iou'], ['binary', 'hd', '95', 'metric'])
    """
    cut = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", re.sub("(?i)iou(s?)", r"Iou\1", name))
    return [each.lower() for each in cut]


def leaning(name: str) -> int:
    """Above 0 for a name of the truth, below for one of the prediction.

    >>> [leaning(name) for name in ("y_true", "predLabels", "mask", "mask1")]
    [2, -2, 1, 1]
    """
    found = set(words(name))
    for strength, truth, pred in zip((2, 1), _TRUTH_WORDS, _PRED_WORDS, strict=True):
        if lean := bool(found & truth) - bool(found & pred):
            return strength * lean
    return 0


@cache
def _spellings(name: str) -> dict[str, list[str]]:
    """The keys of a family that each squashed name may stand for."""
    family = FAMILIES[name]
    aliases = family.forms.aliases
    known = {key: {squashed(key), *aliases.get(key, ())} for key in family.metrics}
    for key, mean in family.per_class.items():
        usual = {squashed(key), *aliases.get(key, ())}
        known[mean] |= _affixed(usual, "m mean avg average macro", "mean avg macro")
        known[f"{key}[]"] = _affixed(
            usual, "perclass classwise class cls percategory", "s perclass class cls list"
        )
    found: dict[str, list[str]] = {}
    for key, spellings in known.items():
        for spelling in spellings:
            found.setdefault(spelling, []).append(key)
    return found


def _affixed(stems: set[str], before: str, after: str) -> set[str]:
    starting = {affix + stem for stem in stems for affix in before.split()}
    return stems | starting | {stem + affix for stem in stems for affix in after.split()}


def bare(name: str) -> str:
    return "".join(each for each in words(name.rpartition("/")[2]) if each not in _FILLERS)


def keys_named(family: Family, path: Sequence[str]) -> list[str]:
    """The keys, such as "miou" and "iou[]", that the last one or two of these names stand for."""
    spellings, stems = _spellings(family.name), [bare(name) for name in path[-2:]]
    last = [*map(squashed, path[-1:]), *stems[-1:]]
    unverbed = (re.sub("^(get|calc?|compute|eval)", "", each) for each in last)
    tried = ("".join(stems), "".join(reversed(stems)), *last, *unverbed)
    return next((spellings[name] for name in tried if name in spellings), [])


def is_foreign(family: Family, path: Sequence[str]) -> bool:
    """These names stand for a metric that only other families have."""
    return not keys_named(family, path) and any(keys_named(each, path) for each in FAMILIES.values())


def keys_mentioned(family: Family, name: str) -> list[str]:
    """Those of the longest run of words that names a metric. Other words may make it something else."""
    spellings, cut = _spellings(family.name), words(name)
    runs = ("".join(cut[i : i + n]) for n in range(len(cut), 0, -1) for i in range(len(cut) - n + 1))
    return next((spellings[run] for run in runs if run in spellings), [])
