"""Tell the user how a candidate was wired, or why it could not be."""

from collections.abc import Mapping

from segcert.conformance.candidates.grading import Grade
from segcert.conformance.candidates.outputs import Pick, sketch
from segcert.conformance.candidates.runners import one_line
from segcert.conformance.candidates.smoke import Smoke, Tryout
from segcert.conformance.model.calls import CannotWire, NoMetric

SCALES = {"": "", "percent": " in percent", "loss": " as 1 minus the value", "negated": " as a negative"}
_COUNTS = {
    **dict.fromkeys(("matrix", "transposed"), "a confusion matrix"),
    **{"tp": "intersection", "fp": "false positives", "fn": "false negatives", "both": "summed areas"},
    **{"true": "true area", "predicted": "predicted area", "correct": "right pixels", "total": "all pixels"},
}
_LOSSES = {"timeout": "hangs", "crashed": "ends the interpreter"}


def _listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def _place(pick: Pick) -> str:
    if pick.counted:
        kinds = [_COUNTS.get(kind, kind) for kind, _ in pick.counted[1] if kind != "tn"]
        return f"worked out by segcert from what it counts ({_listed(kinds)})"
    prefix, field = pick.gathered or ("", "")
    steps = "".join(f"[{step!r}]" for step in (*pick.path, *filter(None, (prefix and f"{prefix}N", field))))
    return f"read from result{steps}" + (", from class 1 on" if pick.skipped else "") + SCALES[pick.scale]


def _outputs(picks: Mapping[str, Pick]) -> str:
    shown = {key: key.replace("[]", " by class") for key in picks}
    if all(pick.words[-1:] == [key.removesuffix("[]")] and not pick.scale for key, pick in picks.items()):
        return f"{_listed(list(shown.values()))} read by name"
    return _listed([f"{shown[key]} {_place(pick)}" for key, pick in picks.items()])


def wiring_sentence(made: Tryout, program: bool) -> str:
    wiring = made.wiring
    given = [
        f"{each.parameter}={each.role or each.expression}" if each.parameter != each.role else each.role
        for each in (*wiring.arguments, *wiring.settings)
    ]
    kind = "" if made.form.files else " in torch tensors" if made.tensors else ""
    callee = (
        "Run"
        if program
        else f"Fed through {wiring.callee.removeprefix('metric.')}"
        if wiring.compute
        else "Called"
    )
    limits = [f"{value} classes only" for name, value in made.examples.fixed.items() if name == "num_classes"]
    limits += [f"region {name}={own}" for name, own in made.examples.fixed.get("regions", {}).items()]
    limits += ["one image at a time"] * wiring.one_image + ["2-D only"] * ("volume" in made.without)
    limits += ["3-D only"] * ("plane" in made.without)
    limits += ["no image of one row or column"] * ("thin" in made.without)
    parts = [f"{callee} with {', '.join(dict.fromkeys(given))}", made.form.phrase + kind, *limits]
    parts.append(_outputs({key: each.pick for key, each in made.matches.items()}))
    return "; ".join(parts) + "." + "".join(f" {each}" for each in _remarks(made))


def _remarks(made: Tryout) -> list[str]:
    remarks = [
        f"On ordinary inputs its {key} equals {others[0]}."
        for key, match in made.matches.items()
        if made.sheet and not match.exact and (others := made.sheet.equals(match.pick))
    ]
    doubts = sorted(key.replace("[]", " by class") for key in made.dropped)
    if made.sheet:
        doubts += [f"result[{each.words[-1]!r}]" for each in made.sheet.passed_over]
    return remarks + [f"Not judged, as it may be another quantity: {_listed(doubts)}."] * bool(doubts)


def why_nothing_fits(smoke: Smoke) -> CannotWire:
    """What the code returned, or else what was tried and what came of it."""
    attempts = smoke.attempts
    if not attempts:
        known = dict.fromkeys(each.name for each in smoke.question.forms.forms)
        return CannotWire(f"no input form is left to try. --wire form takes {', '.join(known)}")
    first = attempts[0]
    answering = sorted((each for each in attempts if each.sheet), key=_is_constant)
    answered = smoke.likeliest(attempts) or next(iter(answering), None)
    if answered:
        return NoMetric(_what_it_returned(smoke, answered))
    if first.reply.status in _LOSSES:
        return CannotWire(f"it {_LOSSES[first.reply.status]} on an ordinary input ({first.reply.error})")
    arrays = _listed(list(dict.fromkeys("torch" if each.tensors else "NumPy" for each in attempts)))
    tried = _listed(list(dict.fromkeys(each.form.name for each in attempts)))
    facts = [f"no usual input form fits. Tried {tried}" + ("" if first.form.files else f", in {arrays}")]
    facts.append(f"Given {first.form.phrase}: {one_line(first.reply.error)}")
    with_torch = next((each for each in attempts if each.tensors and each.reply.status == "raised"), None)
    if with_torch and with_torch.reply.error != first.reply.error:
        facts.append(f"In torch: {one_line(with_torch.reply.error)}")
    return CannotWire(". ".join(each.rstrip(".") for each in [*facts, *_guesses(smoke)]))


def _is_constant(made: Tryout) -> bool:
    return len({repr(each.result) for each in (made.sheet.replies if made.sheet else [])}) == 1


def _guesses(smoke: Smoke) -> list[str]:
    binding = smoke.binding
    given = {each.name: texts[0] for each, texts in binding.constants.items() if len(texts) > 1}
    if binding.guessed:
        counts = (each for each, one in binding.settings.items() if one.name == "num_classes")
        given |= {each.name: "the class count" for each in counts}
    return [f"If `{name}` is not {value}, use --wire {name}=VALUE" for name, value in given.items()]


def _what_it_returned(smoke: Smoke, made: Tryout) -> str:
    replies = made.sheet.replies if made.sheet else []
    good, bad, *_, perfect = [one_line(each.error or sketch(each.result)) for each in replies]
    asked, advice = " and ".join(smoke.question.metrics), ""
    if _is_constant(made):
        facts = [f"it returned {good} for every input, even a perfect prediction, so it measures nothing"]
    else:
        facts = [
            f"it does not seem to compute {asked or 'a known metric'} from a truth and a prediction. "
            f"Given {made.form.phrase}, "
            f"it returned {perfect} for a perfect prediction, {good} for a good one and {bad} for a poor one"
        ]
        if made.sheet and Pick() in made.sheet.places:
            facts += [
                f"Those are the values of {key}"
                for key in made.sheet.equals(Pick())[:1]
                if not made.form.has_planes
            ]
        if not asked and made.sheet and made.sheet.places:
            advice = "\nIf it is meant to, say which with --metric"
        elif made.grade >= Grade.MONOTONE:
            advice = f"\nTo judge it all the same, use --wire form={made.form.name}"
    return ". ".join([*facts, *_guesses(smoke)]) + (advice and f".{advice}")
