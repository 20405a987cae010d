"""Refuse two runs whose figures do not measure the same thing."""

from collections.abc import Iterator

from segcert.conformance.model.scores import Scores

# How a model's output is read may differ between two models.
_OF_THE_MODEL = ("logits", "pred_label_map", "threshold", "channel")
_TRUE_TOTALS = (("tp", "fn"), ("positives",), ("objects",), ("cases",))
"""The counts whose sum, by class, depends on the truth alone."""


def _some(names: list[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")


def _only_in(what: str, before: list[str], after: list[str]) -> Iterator[str]:
    for side, these, those in (("base", before, set(after)), ("new", after, set(before))):
        if only := [name for name in these if name not in those]:
            yield f"only the {side} run has the {what} {_some(only)}"


def mismatches(base: Scores, new: Scores, *, truth: bool = True) -> Iterator[str]:
    if base.family != new.family:
        yield f"the family was {base.family} and is {new.family}"
        return
    for name in sorted(base.protocol.keys() & new.protocol.keys()):
        if base.protocol[name] != new.protocol[name]:
            yield f"the protocol differs: {name} was {base.protocol[name]} and is {new.protocol[name]}"
    for name in sorted(base.settings.keys() & new.settings.keys() - {*_OF_THE_MODEL}):
        if (was := base.settings[name]) != (now := new.settings[name]):
            short = len(f"{was}{now}") < 80
            yield f"the setting {name} was {was} and is {now}" if short else f"the setting {name} differs"
    if base.classes != new.classes:
        listed = [[f"{each.id} ({each.name})" for each in scores.classes] for scores in (base, new)]
        how = "; ".join(_only_in("classes", *listed)) or "they are in another order"
        yield f"the class list differs: {how}"
    if truth and (how := "; ".join(_truth_changes(base, new))):
        yield f"the truth differs: {how}"


def _truth_changes(base: Scores, new: Scores) -> Iterator[str]:
    """Scores from an accumulator have no digests, and are judged by their names and counts."""
    digested = "truth" in base.digests and "truth" in new.digests
    if digested and base.digests["truth"] == new.digests["truth"]:
        return
    names = [[image.name for image in scores.images] for scores in (base, new)]
    found = list(_only_in("images", *names)) if all(names) else []
    before, after = (base.truth_digests, new.truth_digests)
    if not (before and after):
        before, after = _true_counts(base), _true_counts(new)
    if changed := [name for name, digest in before.items() if after.get(name, digest) != digest]:
        found.append(f"the labels of {_some(changed)} have changed")
    if not found and digested:
        found.append("the images have the same names, but other labels")
    elif not found and _true_totals(base) != _true_totals(new):
        found.append("it holds other amounts of the classes")
    yield from found


def _true_counts(scores: Scores) -> dict[str, str]:
    """Of each image whose rows begin with a class, TP, FP and FN."""
    if "fn" not in scores.counts:
        return {}
    return {
        image.name: str([(row[0], size) for row in image.rows if (size := (row[1] or 0) + (row[3] or 0))])
        for image in scores.images
    }


def _true_totals(scores: Scores) -> list[int]:
    keys = next((keys for keys in _TRUE_TOTALS if scores.counts.keys() >= set(keys)), ())
    return [sum(counts) for counts in zip(*(scores.counts[key] for key in keys), strict=True)]
