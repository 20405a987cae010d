"""Match a candidate's parameters to the data and settings of a family, by their names."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from segcert.conformance.candidates.naming import leaning
from segcert.conformance.candidates.overrides import KEYS, Overrides
from segcert.conformance.candidates.wiring import Supplied, Wiring
from segcert.conformance.model.calls import CannotWire
from segcert.conformance.model.forms import Form, Forms, Setting, squashed

_SCORES = ("probs", "logits")
_EVERYDAY = {
    "device": ("'cpu'",),
    "(score|prob|conf|mask|pred)?(thresh(old)?|thr)": ("0.5", "(0.5,)"),
    "smooth(ing)?|eps(ilon)?": ("1e-06",),
    "(ann|iou)type": ("'segm'",),
}
"""What a parameter without a default gets in any family, by the pattern of its squashed name."""


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: str = "positional_only"
    default: str = ""
    """The name of its default's type; empty if it has none."""
    number: int | None = None
    """Its default, if that is a whole number."""
    of_factory: bool = False

    def argument(self, expression: str, **details: Any) -> Supplied:
        return Supplied(self.name, expression, by_position=self.kind == "positional_only", **details)


def listed(described: Sequence[Mapping[str, Any]], spare: int = 2) -> list[Parameter]:
    """The parameters, with `*args` standing for as many of the first two as have no name."""
    found = [Parameter(**each) for each in described if each["kind"] != "var_positional"]
    leading = [each for each in found if each.kind != "keyword_only"]
    if len(found) == len(described) or len(leading) >= spare:
        return found
    unnamed = [Parameter(f"#{number + 1}") for number in range(len(leading), spare)]
    return [*(replace(each, kind="positional_only") for each in leading), *unnamed, *found[len(leading) :]]


@dataclass(frozen=True)
class Binding:
    """Which parameter gets what, before any form is chosen."""

    frame: Wiring
    """Its methods, still without arguments."""
    parameters: Sequence[Parameter]
    truth: Parameter
    preds: tuple[Parameter, ...]
    """Two for code that takes both `probs` and `logits`."""
    settings: Mapping[Parameter, Setting]
    constants: Mapping[Parameter, Sequence[str]]
    """Expressions to try in turn."""
    options: Mapping[Parameter, Setting]
    """Optional parameters whose names only hint at a setting. They keep their defaults."""
    fixed: Mapping[str, Any]
    """The settings that the user has pinned."""
    lean: int
    """How clearly the names, or the user, say which side is the truth: from 0 to 4."""
    guessed: bool
    """A parameter got its value on a guess, which only a known result can confirm."""

    @property
    def named(self) -> bool:
        """There is no doubt which side is the truth."""
        return self.lean > 2

    @property
    def documented(self) -> bool:
        """It follows the documented interface, so its input form is not in doubt."""
        return self.truth.name == "truth" and self.preds[0].name in ("pred", *_SCORES)

    def takes(self, setting: str) -> bool:
        return any(each.name == setting for each in self.settings.values())

    def swapped(self) -> "Binding":
        return replace(self, truth=self.preds[0], preds=(self.truth,))

    def with_option(self, parameter: Parameter) -> "Binding":
        return replace(self, settings={**self.settings, parameter: self.options[parameter]})

    def allows(self, form: Form) -> bool:
        """A parameter called `probs` gets no logits, or a softmax too many would pass for a form."""
        name = self.preds[0].name
        return form.role not in _SCORES or name not in _SCORES or name == form.role

    def wirings(self, form: Form, tensors: bool) -> Iterator[Wiring]:
        """One for each way to spell the settings and constants."""
        given = {self.truth: self.truth.argument(form.truth, role="truth", is_data=True, tensor=tensors)}
        both = len(self.preds) > 1
        for each in self.preds:
            role = each.name if both else form.role
            expression = form.pred.replace(form.role, role)
            given[each] = each.argument(expression, role=role, optional=both, is_data=True, tensor=tensors)
        choices: dict[Parameter, Sequence[Supplied | None]] = {
            each: [each.argument(text) for text in texts] for each, texts in self.constants.items()
        }
        choices |= {each: _spellings(each, one, form, tensors) for each, one in self.settings.items()}
        for spelled in product(*choices.values()):
            chosen = given | {each: one for each, one in zip(choices, spelled, strict=True) if one}
            ordered = [each for each in self.parameters if each in chosen]
            yield replace(
                self.frame,
                arguments=tuple(chosen[each] for each in ordered if not each.of_factory),
                settings=tuple(chosen[each] for each in ordered if each.of_factory),
                one_image=form.one_image,
                scored=form.scored,
            )


def _spellings(parameter: Parameter, setting: Setting, form: Form, tensors: bool) -> list[Supplied | None]:
    plain, optional = setting.spellings or [setting.name], bool(parameter.default)
    dislikes_none = parameter.default not in ("", "NoneType")
    texts = [*setting.filled, *plain] if dislikes_none else [*plain, *setting.filled]
    texts = [*setting.by_default(parameter.number), *texts, *setting.limited]
    details = {"role": setting.name, "optional": optional, "tensor": tensors and setting.tensor}
    spelled = [parameter.argument(text.format(pred=form.role), **details) for text in texts]
    # An optional parameter with a likely name may still mean something else.
    return [*spelled, None] if optional and parameter.name != setting.name else [*spelled]


def bind(frame: Wiring, parameters: Sequence[Parameter], forms: Forms, over: Overrides) -> Binding:
    pointed, values = _split(parameters, forms, over)
    constants = {each: [repr(values[each.name])] for each in parameters if each.name in values}
    free = [each for each in parameters if each not in constants]
    exact = {each.name: each for each in forms.settings} | pointed
    settings = {each: exact[each.name] for each in free if each.name in exact}
    likely = {each: one for each in free if each not in settings and (one := _setting(each, forms))}
    data = [each for each in free if each not in settings and not each.of_factory]
    truth, preds, lean = _sides(data, [each for each in data if each in likely or _usual(each, forms)], over)
    options, guessed = {}, False
    # A setting goes to one parameter, so `k=1` beside `n_classes` keeps its default.
    for each in sorted(free, key=lambda each: (bool(each.default), each not in likely, -len(each.name))):
        if each in (truth, *preds, *settings):
            continue
        setting = likely[each] if each in likely and _is_open(likely[each], each, settings) else None
        if setting and each.default and not _is_sure(setting, each):
            options[each] = setting
        elif setting:
            settings[each] = setting
        elif not each.default:
            constants[each] = _usual(each, forms)
    for each in [each for each, texts in constants.items() if not texts]:
        count = exact.get("num_classes")
        if not count or count in settings.values():
            raise CannotWire(
                f"nothing is known to fit its parameter `{each.name}` (--wire {each.name}=VALUE)"
            )
        del constants[each]
        settings[each], guessed = count, True
    frame = replace(frame, neutral={each.name: each.neutral for each in forms.settings})
    pinned = _pinned(values, forms)
    return Binding(frame, parameters, truth, preds, settings, constants, options, pinned, lean, guessed)


def _sides(
    free: Sequence[Parameter], others: Collection[Parameter], over: Overrides
) -> tuple[Parameter, tuple[Parameter, ...], int]:
    """The truth's parameter, the prediction's, and the lean. `others` have names that also fit no data."""
    by_name = {each.name: each for each in free}
    for name in filter(None, (over.truth, over.pred)):
        if name not in by_name or over.truth == over.pred:
            raise CannotWire(f"--wire truth and pred take two of its parameters: {', '.join(by_name)}")
    required = [each for each in free if not each.default]
    pool = required if len(required) >= 2 else [each for each in free if each.default in ("", "NoneType")]
    if len(pool) < 2:
        raise CannotWire("it has no two parameters for the truth and the prediction")
    # The data usually come first, so a later parameter needs a name that leaves no doubt.
    pool.sort(key=lambda each: (abs(leaning(each.name)) < 2, each in others and not leaning(each.name)))
    chosen = [by_name[name] for name in (over.truth, over.pred) if name]
    first, second = [*chosen, *(each for each in pool if each not in chosen)][:2]
    if chosen:
        return (first, (second,), 4) if over.truth else (second, (first,), 4)
    first, second = sorted((first, second), key=free.index)
    truth, pred = (first, second) if leaning(first.name) >= leaning(second.name) else (second, first)
    scores = tuple(by_name[name] for name in _SCORES if name in by_name and by_name[name].default)
    leans = leaning(truth.name), leaning(pred.name)
    lean = leans[0] - leans[1] + (leans in ((2, 0), (0, -2)))
    return truth, scores if len(scores) == 2 and pred in scores else (pred,), lean


def _split(
    parameters: Sequence[Parameter], forms: Forms, over: Overrides
) -> tuple[dict[str, Setting], dict[str, Any]]:
    """The parameters that `--wire SETTING=PARAMETER` names, and the values that the other keys give."""
    known, settings = [each.name for each in parameters], {each.name: each for each in forms.settings}
    pointed, values = {}, {}
    for key, value in over.constants.items():
        if key in settings and value in known:
            pointed[value] = settings[key]
        elif key in known or (key in settings and isinstance(value, int)):
            values[key] = value
        else:
            raise CannotWire(
                f"--wire {key}={value} names neither one of its parameters ({', '.join(known)}) "
                f"nor one of {', '.join(KEYS)}"
            )
    return pointed, values


def _setting(parameter: Parameter, forms: Forms) -> Setting | None:
    """A flag is none, whatever it is called."""
    name = squashed(parameter.name)
    named = [each for each in forms.settings if name in {squashed(each.name), *each.aliases}]
    hinted = [each for each in forms.settings if each.hints and re.fullmatch(each.hints, name)]
    return None if parameter.default == "bool" else next(iter([*named, *hinted]), None)


def _is_sure(setting: Setting, parameter: Parameter) -> bool:
    aliases = setting.aliases - setting.doubtful if parameter.default == "NoneType" else setting.aliases
    return squashed(parameter.name) in {squashed(setting.name), *aliases}


def _is_open(setting: Setting, parameter: Parameter, bound: Mapping[Parameter, Setting]) -> bool:
    return not any(one is setting and each.of_factory == parameter.of_factory for each, one in bound.items())


def _usual(parameter: Parameter, forms: Forms) -> list[str]:
    known = {**forms.extras, **_EVERYDAY}
    return next((list(known[each]) for each in known if re.fullmatch(each, squashed(parameter.name))), [])


def _pinned(values: Mapping[str, Any], forms: Forms) -> dict[str, int]:
    """The whole numbers given for settings, such as the ignore label."""
    found = {
        name: _setting(Parameter(name), forms) for name, value in values.items() if isinstance(value, int)
    }
    return {setting.name: values[name] for name, setting in found.items() if setting}
