"""Decide what the rows and the columns of a panel stand for: classes, metrics or methods."""

import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import takewhile

from segcert.conformance.audit.classes import is_class_name, match_classes
from segcert.conformance.audit.headings import INITIALS, Heading, merged, read_heading, words

# Beside these, "Dice" and "IoU" name the loss that a model was trained with.
_LOSSES = re.compile(r"\b(?:w?b?ce|cross entropy|focal|lov[aá]sz|tversky)\b")
_NUMBERED = re.compile(r"(?:class|cls|label|category) \d+")

Labels = list[list[str]]
"""For each row or column, the texts that label it."""


@dataclass(frozen=True)
class AxisEntry:
    """One row or column."""

    label: str
    heading: Heading
    name: str | None = None
    """The class, if it is one."""
    block: str = ""
    """The title of its group of classes, where each group has a mean of its own."""
    repeat: int = 0
    """How many earlier entries read the same."""


def _folders(label: str) -> list[str]:
    """A logger's key such as "val/IoU_road", as a group's title above a label."""
    folder, _, key = label.rpartition("/")
    grouping = folder and read_heading(key).metric and not read_heading(folder).metric
    return [folder, key] if grouping and " " not in label.partition("/")[0] else [label]


def _is_prefix(parts: tuple[str, ...]) -> bool:
    heading = read_heading(parts[0])
    meaningful = heading.metric or heading.summarises or heading.other or is_class_name(heading.rest)
    return len(set(parts)) == 1 and bool(heading.rest) and not meaningful


def without_prefix(axis: Labels) -> Labels:
    """The labels less the words that open every key with a metric, as "ema_" does in "ema_iou_road"."""
    keys = [re.split(r"(?<=[/_.])", each[-1]) for each in axis if each and read_heading(each[-1]).metric]
    shared = takewhile(_is_prefix, zip(*keys, strict=False)) if len(keys) > 2 else ()
    prefix = "".join(parts[0] for parts in shared)
    return [[part for label in labels for part in _folders(label.removeprefix(prefix))] for labels in axis]


def _class_name(heading: Heading) -> str:
    """The name without the class's number, unless the number is all there is."""
    return re.sub(r"^\d+ (?=[^\W\d])", "", heading.rest)


def _own_label(labels: list[str]) -> str:
    """Of stacked labels, the one that would name the class."""
    known = [label for label in labels if is_class_name(_class_name(read_heading(label)))]
    means = [label for label in labels if (each := read_heading(label)).plain and each.summarises]
    named = [label for label in labels if read_heading(label).rest]
    if means and read_heading(labels[-1]).plain and not known:
        return means[-1]
    return (known or named or labels or [""])[-1]


def _candidate(labels: list[str], *, listed: bool = False) -> str | None:
    """The class that the labels name, if they can name one.

    If they are `listed` under "Class", a word such as "seed" in "seed black" is no reason to doubt it.
    """
    own = read_heading(_own_label(labels))
    name = _class_name(own)
    if is_class_name(name) and not own.other:
        return name
    if listed and " " in name and not (own.metric or own.summarises):
        return name
    # "IoU 3" is that of class 3, but "AP 25" is at another threshold.
    numbered = _NUMBERED.search(words(" ".join(labels))) or (name.isdigit() and own.metric in ("iou", "dice"))
    if own.other or own.summarises or (own.plain and not numbered):
        return None
    return name or None


def names_classes(axis: Labels) -> bool:
    """Whether the labels themselves show that they are classes."""
    names = tuple(dict.fromkeys(name for labels in axis if (name := _candidate(labels))))
    numbered = sum(bool(_NUMBERED.search(words(" ".join(labels)))) for labels in axis)
    known = sum(map(is_class_name, names))
    return numbered > 1 or (known > 1 and 2 * known >= len(names)) or bool(match_classes(names, None))


def has_mean_of_others(axis: Labels) -> bool:
    """Whether a mean stands beside entries that it could be the mean of."""
    means = [each for labels in axis if (each := read_heading(_own_label(labels))).plain and not each.other]
    others = {name for labels in axis if (name := _candidate(labels))}
    parts = any(each.part for each in means if not each.metric)
    return parts or (len(others) > 1 and any(each.summarises or each.metric == "dice" for each in means))


def _numbered(entries: list[AxisEntry]) -> list[AxisEntry]:
    seen: Counter[object] = Counter()
    numbered = []
    for entry in entries:
        key = (entry.heading.metric, entry.name, entry.block) if entry.name else entry.heading
        numbered.append(replace(entry, repeat=seen[key]))
        seen[key] += 1
    return numbered


def _without_training(axis: Labels, names: list[str | None]) -> list[str | None]:
    """Apart from the classes, "train" is the training set if it has a mean or is a class already."""
    counts = Counter(filter(None, names))
    twice = counts.pop("train", 0) > max(counts.values(), default=0)

    def is_split(at: int) -> bool:
        between = 0 < at < len(names) - 1 and names[at - 1] and names[at + 1]
        return not between and (twice or read_heading(axis[at][-1]).mean)

    return [None if name == "train" and is_split(at) else name for at, name in enumerate(names)]


def measured_entries(axis: Labels, *, classes: bool, listed: bool) -> list[AxisEntry]:
    """The axis that says what is measured: metrics and, if `classes`, classes and their means."""
    entries = []
    names = _without_training(axis, [_candidate(each, listed=listed) if classes else None for each in axis])
    for at, labels in enumerate(axis):
        own, name = _own_label(labels), names[at]
        # Between "Sky" and "Rider", "PR" or "PER" is short for person.
        if words(own) in (*INITIALS, "per") and 0 < at < len(axis) - 1 and names[at - 1] and names[at + 1]:
            name, labels = words(own), [label for label in labels if label != own]
        heading = merged(map(read_heading, labels))
        around = merged(read_heading(label) for label in labels if label != own).rest
        if name:
            heading = Heading(heading.metric, rest=around)
        entries.append(AxisEntry(own if name else " ".join(dict.fromkeys(labels)), heading, name, around))
    blocks = {entry.block for entry in entries if entry.heading.summarises}
    blocks &= {entry.block for entry in entries if entry.name}
    return _numbered(
        [each if len(blocks) > 1 and each.block in blocks else replace(each, block="") for each in entries]
    )


def subject_entries(axis: Labels, *, headers: bool) -> list[AxisEntry]:
    """The axis that says whose figures they are. It may name the metric too.

    Column `headers` are read as in "IoU (ours)". Row labels are mostly the names of methods, such as
    "Mean Teacher" or "IoU-Net", so only those that are nothing but a metric count as one.
    """
    stacks = [[read_heading(label) for label in labels] for labels in axis]
    with_metric = sum(any(each.plain or each.other for each in stack) for stack in stacks)
    losses = any(_LOSSES.search(words(label)) for labels in axis for label in labels)
    of_metrics = 2 * with_metric >= len(axis) and any(each.plain for stack in stacks for each in stack)
    readable = not losses and (headers or of_metrics)

    def read(label: str) -> Heading:
        heading = read_heading(label)
        if readable and (heading.plain or (headers and "+" not in label)):
            return heading
        return Heading(rest=words(label), other=heading.other and (headers or of_metrics))

    names = [[label for label in dict.fromkeys(labels) if read(label).rest] for labels in axis]
    firsts = Counter(each[0] for each in names if each)
    return _numbered(
        [
            AxisEntry(
                " / ".join(name if name and firsts[name[0]] > 1 else name[:1]), merged(map(read, labels))
            )
            for labels, name in zip(axis, names, strict=True)
        ]
    )
