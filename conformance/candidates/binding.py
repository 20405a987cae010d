"""Match a candidate's parameters to the data and settings of a family, by their names."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from segcert.conformance.candidates.methods import frame_of
from segcert.conformance.candidates.overrides import KEYS, Overrides
from segcert.conformance.candidates.parameters import SCORES, Parameter, listed, sides
from segcert.conformance.candidates.wiring import Argument, Wiring
from segcert.conformance.model.forms import Form, Forms, Setting, names, squashed
from segcert.reference.errors import InputError

_USUAL_CONSTANTS = {"device": "cpu", "threshold": 0.5} | dict.fromkeys(
    names("class_id cls class_idx class_index cls_id label_id pos_label"), 1
)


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
    constants: Mapping[Parameter, Any]
    fixed: Mapping[str, Any]
    """The settings that the user has pinned."""
    named: bool
    """The names, or the user, say which side is the truth."""

    @property
    def canonical(self) -> bool:
        """It follows the documented interface, so its input form is not in doubt."""
        return self.truth.name == "truth" and self.preds[0].name in ("pred", *SCORES)

    def swapped(self) -> "Binding":
        return replace(self, truth=self.preds[0], preds=(self.truth,))

    def allows(self, form: Form) -> bool:
        """A parameter called `probs` gets no logits, or a softmax too many would pass for a form."""
        name = self.preds[0].name
        return form.role not in SCORES or name not in SCORES or name == form.role

    def wirings(self, form: Form, tensors: bool) -> Iterator[Wiring]:
        """One for each way to spell the settings."""
        given = {each: each.argument(repr(value)) for each, value in self.constants.items()}
        given[self.truth] = self.truth.argument(form.truth, role="truth", is_data=True, tensor=tensors)
        both = len(self.preds) > 1
        for each in self.preds:
            role = each.name if both else form.role
            expression = form.pred.replace(form.role, role)
            given[each] = each.argument(expression, role=role, optional=both, is_data=True, tensor=tensors)
        choices = (self._spellings(each, setting, form, tensors) for each, setting in self.settings.items())
        for spelled in product(*choices):
            chosen = given | {each: one for each, one in zip(self.settings, spelled, strict=True) if one}
            ordered = [each for each in self.parameters if each in chosen]
            yield replace(
                self.frame,
                arguments=tuple(chosen[each] for each in ordered if not each.of_factory),
                settings=tuple(chosen[each] for each in ordered if each.of_factory),
                one_image=form.one_image,
                scored=form.scored,
            )

    @staticmethod
    def _spellings(
        parameter: Parameter, setting: Setting, form: Form, tensors: bool
    ) -> list[Argument | None]:
        plain, optional = setting.spellings or [setting.name], bool(parameter.default)
        dislikes_none = parameter.default not in ("", "NoneType")
        texts = [*setting.filled, *plain] if dislikes_none else [*plain, *setting.filled]
        details = {"role": setting.name, "optional": optional, "tensor": tensors and setting.tensor}
        spelled = [parameter.argument(text.format(pred=form.role), **details) for text in texts]
        # An optional parameter with a likely name may still mean something else.
        return [*spelled, None] if optional and parameter.name != setting.name else [*spelled]


def bind(outline: Mapping[str, Any], forms: Forms, wanted: Callable[[str], bool], over: Overrides) -> Binding:
    """`wanted` says whether a method's name is that of a metric asked for."""
    frame, callee = frame_of(outline, wanted, over)
    factory = outline["parameters"] if outline["kind"] == "class" else []
    parameters = [*listed(callee), *(replace(each, of_factory=True) for each in listed(factory, spare=0))]
    pointed, values = _split(parameters, forms, over)
    constants = {each: values[each.name] for each in parameters if each.name in values}
    free = [each for each in parameters if each not in constants]
    exact = {each.name: each for each in forms.settings} | pointed
    settings = {each: exact[each.name] for each in free if each.name in exact}
    likely = {each: one for each in free if each not in settings and (one := _setting(each, forms))}
    truth, preds, named = sides(
        [each for each in free if each not in settings and not each.of_factory], likely, over
    )
    # A setting goes to one parameter, so `k=1` beside `n_classes` keeps its default.
    for each in sorted(free, key=lambda each: (bool(each.default), -len(each.name))):
        if each in (truth, *preds, *settings):
            continue
        if each in likely and _is_open(likely[each], each, settings):
            settings[each] = likely[each]
        elif not each.default:
            constants[each] = _usual_constant(each)
    frame = replace(frame, neutral={each.name: each.neutral for each in forms.settings})
    return Binding(frame, parameters, truth, preds, settings, constants, _pinned(values, forms), named)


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
            raise InputError(
                f"--wire {key}={value} names neither one of its parameters ({', '.join(known)}) "
                f"nor one of {', '.join(KEYS)}"
            )
    return pointed, values


def _setting(parameter: Parameter, forms: Forms) -> Setting | None:
    """A flag is none, whatever it is called."""
    named = (
        each for each in forms.settings if squashed(parameter.name) in {squashed(each.name), *each.aliases}
    )
    return None if parameter.default == "bool" else next(named, None)


def _is_open(setting: Setting, parameter: Parameter, bound: Mapping[Parameter, Setting]) -> bool:
    return not any(one is setting and each.of_factory == parameter.of_factory for each, one in bound.items())


def _usual_constant(parameter: Parameter) -> Any:
    if squashed(parameter.name) not in _USUAL_CONSTANTS:
        raise InputError(
            f"nothing is known to fit its parameter `{parameter.name}` (--wire {parameter.name}=VALUE)"
        )
    return _USUAL_CONSTANTS[squashed(parameter.name)]


def _pinned(values: Mapping[str, Any], forms: Forms) -> dict[str, int]:
    """The whole numbers given for settings, such as the ignore label."""
    found = {
        name: _setting(Parameter(name), forms) for name, value in values.items() if isinstance(value, int)
    }
    return {setting.name: values[name] for name, setting in found.items() if setting}
