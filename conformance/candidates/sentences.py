"""Tell the user how a candidate was wired, or why it could not be."""

from collections.abc import Mapping

from segcert.conformance.candidates.fits import Grade
from segcert.conformance.candidates.outputs import Pick, sketch
from segcert.conformance.candidates.runners import one_line
from segcert.conformance.candidates.smoke import Attempt, Smoke

SCALES = {"": "", "percent": " in percent", "loss": " as 1 minus the value"}
_LOSSES = {"timeout": "hangs", "crashed": "ends the interpreter"}


def _listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def _place(pick: Pick) -> str:
    steps = "".join(f"[{step!r}]" for step in (*pick.path, *filter(None, (pick.gathered or ())[1:])))
    return f"result{steps}" + (", from class 1 on" if pick.skipped else "") + SCALES[pick.scale]


def _outputs(picks: Mapping[str, Pick]) -> str:
    shown = {key: key.replace("[]", " by class") for key in picks}
    if all(pick.words[-1:] == [key.removesuffix("[]")] and not pick.scale for key, pick in picks.items()):
        return f"{_listed(list(shown.values()))} read by name"
    return _listed([f"{shown[key]} read from {_place(pick)}" for key, pick in picks.items()])


def wiring_sentence(made: Attempt, program: bool) -> str:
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
    limits += ["one image at a time"] * wiring.one_image + ["2-D only"] * ("volume" in made.without)
    parts = [f"{callee} with {', '.join(dict.fromkeys(given))}", made.form.phrase + kind, *limits]
    parts.append(_outputs({key: fit.pick for key, fit in made.fits.items()}))
    return "; ".join(parts) + "." + "".join(f" {each}" for each in _look_alikes(made))


def _look_alikes(made: Attempt) -> list[str]:
    return [
        f"On ordinary inputs its {key} equals {others[0]}."
        for key, fit in made.fits.items()
        if made.sheet and fit.grade < Grade.EXACT and (others := made.sheet.equals(fit.pick))
    ]


def why_nothing_fits(smoke: Smoke) -> str:
    """What was tried, and the most telling thing that came of it."""
    attempts = smoke.attempts
    if not attempts:
        known = dict.fromkeys(each.name for each in smoke.question.forms.forms)
        return f"no input form is left to try. --wire form takes {', '.join(known)}"
    first, asked = attempts[0], " and ".join(smoke.question.metrics)
    if first.reply.status in _LOSSES and not any(each.sheet for each in attempts):
        return f"it {_LOSSES[first.reply.status]} on an ordinary input ({first.reply.error})"
    arrays = _listed(list(dict.fromkeys("torch" if each.tensors else "NumPy" for each in attempts)))
    tried = _listed(list(dict.fromkeys(each.form.name for each in attempts)))
    summary = f"no usual input form fits. Tried {tried}" + ("" if first.form.files else f", in {arrays}")
    answered = next((each for each in attempts if each.sheet), None)
    if answered and not asked:
        return f"it returned {sketch(answered.reply.result)}, which names no metric. Name it with --metric"
    facts = [] if first.sheet else [f"Given {first.form.phrase}: {one_line(first.reply.error)}"]
    with_torch = next((each for each in attempts if each.tensors and each.reply.status == "raised"), None)
    if with_torch and not answered and with_torch.reply.error != first.reply.error:
        facts.append(f"In torch: {one_line(with_torch.reply.error)}")
    if answered:
        result = one_line(sketch(answered.reply.result))
        facts.append(
            f"Given {answered.form.phrase}, it returned {result}, which does not behave like {asked}"
        )
    return ". ".join([summary, *(each.rstrip(".") for each in facts)])
