"""Refuse two runs whose figures do not measure the same thing."""

from collections.abc import Iterator

from segcert.conformance.model.scores import Scores

# How a model's output is read may differ between two models.
_OF_THE_MODEL = ("logits", "pred_label_map", "threshold", "channel")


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
    if truth and base.digests.get("truth") != new.digests.get("truth"):
        names = [[image.name for image in scores.images] for scores in (base, new)]
        how = "; ".join(_only_in("images", *names)) or "the images have the same names, but other labels"
        yield f"the truth differs: {how}"
