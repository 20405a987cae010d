"""What the name of a logged value says: its metric, its split, and its class or variant."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from segcert.conformance.families import FAMILIES
from segcert.optimized.readers.tables import column_name

SPLITS = {
    **dict.fromkeys(("train", "training", "trn", "tr"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "validate", "dev", "eval", "evaluation"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}
_KEYS = {
    column_name(key): key for family in FAMILIES.values() for key in (*family.metrics, *family.per_class)
}
# The first that matches wins. Digits are words of their own.
_NAMES = {
    "loss": r"loss(?:es)?",
    "fwiou": r"f ?w ?iou|freq\w* w\w* (?:iou|acc)|fwavacc",
    "boundary_iou": r"boundary iou|biou",
    "nsd": r"nsd|surface dice",
    "iou": r"m?io ?us?|meanio ?u|iu|(?:multiclass|binary)?jaccard(?:index)?",
    "dice": r"m?dice|meandice|dsc",
    "f1": r"m?f 1|m?f ?score",
    "pq_things": r"pq (?:th|things)",
    "pq_stuff": r"pq (?:st|stuff)",
    **{key: key for key in ("pq", "sq", "rq")},
    **{f"ap_{size}": rf"m?ap ?(?:{size[0]}|{size})" for size in ("small", "medium", "large")},
    "ap": r"m?ap (?:0 )?50? (?:0 )?95|m?ap(?! (?:0 )?(?:50?|75)\b)",
    "ap50": r"m?ap (?:0 )?50?",
    "ap75": r"m?ap (?:0 )?75",
    "hd95": r"(?:hd|hausdorff) 95",
    "hausdorff": r"hd|hausdorff",
    "assd": r"as?sd",
    "precision": r"m?precision",
    "recall": r"m?recall|macc|(?:mean|class|per category) acc(?:uracy)?|sensitivity",
    "pixel_accuracy": r"(?:a|all|pix|pixel|overall|global)? ?acc(?:uracy)?|oa",
}
_PATTERNS = {key: re.compile(rf"\b(?:{pattern})\b") for key, pattern in _NAMES.items()}
_FILLER = re.compile(
    r"""\b(?:mean|avg|average|macro|overall|total|scores?|coef\w*|index|metrics?|epoch|class(?:es|wise)?|cls
    |per\ (?:class|category)|coco|segm|(?:sem\ |panoptic\ )?seg|mask|multiclass|binary|one\ hot)\b""",
    re.VERBOSE,
)
_VARIANT = re.compile(
    r"\b(?:b?box|pose|ema|best|max|min|std|step|batch|iterations|per image|dataset|micro|weighted|soft|aux"
    r"|decode|teacher|student|version|run|fold|dataloader)\b"
)


class LogName(NamedTuple):
    key: str | None
    split: str | None
    rest: str
    """A class, or a variant such as "ema" or "box"."""

    @property
    def is_variant(self) -> bool:
        return bool(_VARIANT.search(self.rest)) or self.key == "loss"


def clock_of(name: str) -> Literal["epoch", "step"] | None:
    plain = re.sub("^(?:train|trainer)", "", column_name(name))
    if plain in ("epoch", "epochs"):
        return "epoch"
    return "step" if plain in ("step", "steps", "globalstep", "iter", "iters", "iteration") else None


@lru_cache(maxsize=1 << 12)
def read_name(name: str) -> LogName:
    """
    >>> read_name("eval/mIoU"), read_name("val_iou_train")
    (LogName(key='miou', split='val', rest=''), LogName(key='iou', split='val', rest='train'))
    """
    # ultralytics marks masks, boxes and poses, and logs validation alone under "metrics/".
    marked = re.sub(r"\((M|B|P)\)$", lambda mark: {"M": "", "B": " box", "P": " pose"}[mark[1]], name.strip())
    marked = re.sub(
        r"(?<=[a-z]{3})(?=[A-Z])", " ", re.sub("^metrics/(?=mAP|precision|recall)", "val/", marked)
    )
    words = re.findall(r"[^\W\d_]+|\d+", marked.lower())
    # "train" is a class of Cityscapes too, so it is the split only if no other is named.
    splits = sorted((word for word in words if word in SPLITS), key=lambda word: SPLITS[word] == "train")
    if splits:
        words.remove(splits[0])
    split, text = SPLITS[splits[0]] if splits else None, " ".join(words)
    if key := _KEYS.get("".join(words)):
        return LogName(key, split, "")
    for key, pattern in _PATTERNS.items():
        if found := pattern.search(text):
            rest = " ".join(_FILLER.sub(" ", f"{text[: found.start()]} {text[found.end() :]}").split())
            return LogName(key, split, rest)
    return LogName(None, split, text)
