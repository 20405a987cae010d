"""What the label of a row or a column says: a metric, a mean, a class, or something else."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

_ACCURACY = r"acc(?:u|uracy|uracies)?"
# The first that matches wins, so the longer names come first. Digits are words of their own.
_METRICS = {
    "pixel accuracy": rf"(?:a|all|o|p|pix|pixel|point|overall|global|total) ?{_ACCURACY}"
    "|oa|global(?: avg| average)?",
    "ap": r"ap (?:iou )?(?:0 )?50? (?:0 0?5 )?(?:0 )?95",
    "ap50": r"ap (?:iou )?(?:50|0 50?|5)",
    "ap75": r"ap (?:iou )?(?:0 )?75",
    **{f"ar{cap}": rf"ar (?:max )?{cap}" for cap in (1, 10, 100, 300, 1000)},
    "ap ": r"ap|average precision",
    "iou": r"io ?us?|iu|jaccard|jacc?|intersection over union",
    "dice": r"dice(?: similarity)?|dsc",
    "f1": r"f 1|f ?score|f 1 ?score|f measure",
    "precision": r"precision|prec|ppv",
    "recall": r"recall|sensitivity|sens|tpr",
    "accuracy": rf"{_ACCURACY}|pa",
    **{name: rf"{name}(?P<part>th|st)?" for name in ("pq", "sq", "rq")},
    **{name: rf"{name}|{words}s?" for name, words in (("tp", "true positive"), ("tn", "true negative"))},
    **{name: rf"{name}|{words}s?" for name, words in (("fp", "false positive"), ("fn", "false negative"))},
}
_PATTERNS = [
    (metric.strip(), re.compile(rf"\b(?P<mean>m ?|mean|avg)?(?:{pattern})\b"))
    for metric, pattern in _METRICS.items()
]
# Too short to be trusted inside a longer label.
INITIALS = {
    **dict.fromkeys(("p", "pr", "pre"), "precision"),
    **dict.fromkeys(("r", "re", "rec", "se", "sen"), "recall"),
    **dict.fromkeys(("n", "# categories", "categories", "# classes"), "classes"),
}
COUNTS = ("tp", "fp", "fn", "tn", "classes")

_MEAN = re.compile(r"\b(?:mean|avg|ave|average|averaged|macro)\b|平均值?")
_WHOLE = re.compile(r"\b(?:all|overall|total|sum|summary)\b")
_PART = re.compile(r"\b(?:things?|stuff|th|st)\b")
_FILLER = re.compile(
    r"\b(?:(?:on |over )?\d+ samples|scores?|values?|results?|coefficient|coeff?|index"
    r"|per categor\w+|per|wise|class|classes|cls|metrics?|of|is)\b"
)
# Neither a class nor one of the metrics above, even where one of their names is part of the label.
_OTHER = re.compile(
    r"""[#δ∆]|time\b|\b(?:
    fps|hz|ms\ img|speed|latency|throughput|\w*params?|parameters|\w*flops?|\w?macs|mem|memory|gpus?|size
    |resolution|epochs?|iters?|iterations?|lr|batch|year|seed|rank|id|no|num|number|count|support|images
    |instances|pixels|loss|error|std|sd|stdev|var|variance|median|min|max|best|delta|gain|gap|diff
    |difference|drop|improvement|fw|f?w\ ?iou|fwavacc|freq|frequency|weighted|weights?|micro|[bnihc]\ ?iou
    |boundary\ ?(?:iou|f|ap|dice)|trimap|(?:surface|cl|soft|generali[sz]ed)\ dice|m?iou\ categor\w+
    |(?<!per\ )categor\w+\ m?iou|harmonic|dagger|threshold|thr|hd|hausdorff|as?sd|nsd|mae
    |acc\ seg|specificity|spec?|auc|kappa|mcc|f\ 2|a[pr]\ ?(?:[sml]|small|medium|large)
    )\b""",
    re.VERBOSE,
)
_OF_ONE = re.compile(r" (?:of|for) (?!val|test|train|eval|all|class|epoch)[^\W\d]+")
_PLAIN_REST = re.compile(r"(?:(?:[*†‡]|\d++|val|valid|validation|eval|evaluation|test|set|final|point) ?)*")


@dataclass(frozen=True)
class Heading:
    metric: str | None = None
    mean: bool = False
    whole: bool = False
    """Says "all" or "total", which may be a mean or a pooled figure."""
    part: str | None = None
    """"things" or "stuff"."""
    rest: str = ""
    """The words that are left: a class, a method or a data set."""
    other: bool = False

    @property
    def summarises(self) -> bool:
        return self.mean or self.whole or bool(self.part) or self.metric == "pixel accuracy"

    @property
    def plain(self) -> bool:
        """Whether it names a metric or a mean, and nothing that could change its meaning."""
        return bool(self.metric or self.summarises) and bool(_PLAIN_REST.fullmatch(self.rest))


def words(text: str) -> str:
    """A label in lower case, with single spaces between its words, numbers and marks."""
    return " ".join(re.findall(r"[^\W\d_]+|\d+|[*†‡#∆]", unicodedata.normalize("NFKC", text).lower()))


@lru_cache(maxsize=1 << 14)
def read_heading(text: str) -> Heading:
    """Take a label apart.

    >>> heading = read_heading("val PQ^th (%)")
    >>> heading.metric, heading.part, heading.rest
    ('pq', 'things', 'val')
    """
    label = words(text)
    if label in INITIALS:
        return Heading(INITIALS[label])
    metric, found = next(
        ((name, hit) for name, each in _PATTERNS if (hit := each.search(label))), (None, None)
    )
    other = bool(_OTHER.search(label)) and not (metric or "").startswith("ar")
    # "mIoU of Airplane" is that class's, though it be a mean over its images or parts.
    of_one = bool(found and _OF_ONE.fullmatch(label, found.end()))
    if found:
        label = f"{label[: found.start()]} {found.groupdict().get('part') or ''} {label[found.end() :]}"
    part = _PART.search(label)
    rest = label
    for pattern in (_MEAN, _WHOLE, _PART, _FILLER):
        rest = pattern.sub(" ", rest)
    return Heading(
        metric,
        mean=bool(_MEAN.search(label) or (found and found["mean"])) and not of_one,
        whole=bool(_WHOLE.search(label)),
        part=part and ("things" if part[0].startswith("th") else "stuff"),
        rest=" ".join(rest.split()),
        other=other,
    )


def merged(headings: Iterable[Heading]) -> Heading:
    """Stacked labels as one. The last that names a metric decides it."""
    stack = list(dict.fromkeys(headings))
    return Heading(
        next((each.metric for each in reversed(stack) if each.metric), None),
        mean=any(each.mean for each in stack),
        whole=any(each.whole for each in stack),
        part=next((each.part for each in reversed(stack) if each.part), None),
        rest=" ".join(each.rest for each in stack if each.rest),
        other=any(each.other for each in stack),
    )


def metrics_named(text: str) -> set[str]:
    """Every metric that a title or a sentence mentions."""
    label = words(text)
    return {metric for metric, pattern in _PATTERNS if pattern.search(label)}
