"""Match a candidate's methods and parameters to the data and settings of a family, by their names."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from segcert.conformance.candidates.forms import Form, Forms, Setting, names, squashed
from segcert.conformance.candidates.overrides import KEYS, Overrides
from segcert.conformance.candidates.wiring import Argument, Wiring
from segcert.reference.errors import InputError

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
    names("seg segs segmentation test x p"),
)
_UPDATES = names("update update_state add_batch add accumulate process feed step append push add_sample")
_COMPUTES = (
    *("compute", "result", "results", "get_results", "get_result", "get_scores", "get_score", "get_metrics"),
    *("evaluate", "aggregate", "summarize", "summary", "finalize", "value", "get", "scores", "score"),
    *("metrics", "calculate", "report"),
)
_RESETS = names("reset reset_state reset_states clear")
_USUAL_CONSTANTS = {"device": "cpu", "threshold": 0.5} | dict.fromkeys(
    names("class_id cls class_idx class_index cls_id label_id pos_label"), 1
)
_SCORES = ("probs", "logits")


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: str = "positional_only"
    default: str = ""
    """The name of its default's type; empty if it has none."""
    of_factory: bool = False

    def argument(self, expression: str, **details: Any) -> Argument:
        return Argument(self.name, expression, by_position=self.kind == "positional_only", **details)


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
        return self.truth.name == "truth" and self.preds[0].name in ("pred", *_SCORES)

    def swapped(self) -> "Binding":
        return replace(self, truth=self.preds[0], preds=(self.truth,))

    def allows(self, form: Form) -> bool:
        """A parameter called `probs` gets no logits, or a softmax too many would pass for a form."""
        name = self.preds[0].name
        return form.role not in _SCORES or name not in _SCORES or name == form.role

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
            listed = [each for each in self.parameters if each in chosen]
            yield replace(
                self.frame,
                arguments=tuple(chosen[each] for each in listed if not each.of_factory),
                settings=tuple(chosen[each] for each in listed if each.of_factory),
                one_image=form.one_image,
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
    frame, callee = _frame(outline, wanted, over)
    factory = outline["parameters"] if outline["kind"] == "class" else []
    parameters = [*_listed(callee), *(replace(each, of_factory=True) for each in _listed(factory, spare=0))]
    constants = {each: over.constants[each.name] for each in parameters if each.name in over.constants}
    pointed = _pointed(parameters, forms.settings, over)
    constants = {each: value for each, value in constants.items() if over.constants[each.name] not in pointed}
    free = [each for each in parameters if each not in constants]
    sure = {
        each: one for each in free if (one := pointed.get(each.name) or _setting(each, forms, exact=True))
    }
    truth, preds, named = _sides([each for each in free if each not in sure and not each.of_factory], over)
    rest = [each for each in free if each not in (truth, *preds, *sure)]
    settings = sure | {
        each: one for each in rest if (one := _setting(each, forms)) and one not in sure.values()
    }
    for each in (each for each in rest if not each.default and each not in settings):
        if squashed(each.name) in _USUAL_CONSTANTS:
            constants[each] = _USUAL_CONSTANTS[squashed(each.name)]
        elif forms.with_classes and len(each.name) <= 2 and forms.settings[0] not in settings.values():
            settings[each] = forms.settings[0]
        else:
            raise InputError(
                f"nothing is known to fit its parameter `{each.name}` (--wire {each.name}=VALUE)"
            )
    fixed = {one.name: value for each, value in constants.items() if (one := _setting(each, forms))}
    fixed |= {
        one.name: over.constants[one.name]
        for one in forms.settings
        if one.name in over.constants and one not in pointed.values()
    }
    frame = replace(frame, neutral={each.name: each.neutral for each in forms.settings})
    return Binding(frame, parameters, truth, preds, settings, constants, fixed, named)


def _listed(described: Sequence[Mapping[str, Any]], spare: int = 2) -> list[Parameter]:
    """The parameters, with `*args` standing for as many of the first two as have no name."""
    found = [Parameter(**each) for each in described if each["kind"] != "var_positional"]
    leading = [each for each in found if each.kind != "keyword_only"]
    if len(found) == len(described) or len(leading) >= spare:
        return found
    unnamed = [Parameter(f"#{number + 1}") for number in range(len(leading), spare)]
    return [*(replace(each, kind="positional_only") for each in leading), *unnamed, *found[len(leading) :]]


def _pointed(
    parameters: Sequence[Parameter], settings: Sequence[Setting], over: Overrides
) -> dict[Any, Setting]:
    """The parameters that `--wire SETTING=PARAMETER` names. Refuses a key that means nothing."""
    known, by_name = [each.name for each in parameters], {each.name: each for each in settings}
    for key in over.constants.keys() - {*known, *by_name}:
        raise InputError(
            f"--wire {key} names neither one of its parameters ({', '.join(known)}) nor {', '.join(KEYS)}"
        )
    return {value: by_name[key] for key, value in over.constants.items() if key in by_name and value in known}


def _setting(parameter: Parameter, forms: Forms, exact: bool = False) -> Setting | None:
    for each in forms.settings:
        likely = not exact and parameter.default != "bool" and squashed(parameter.name) in each.aliases
        if likely or parameter.name == each.name:
            return each
    return None


def _leaning(name: str) -> int:
    """Above 0 for a name of the truth, below for one of the prediction.

    >>> [_leaning(name) for name in ("y_true", "predLabels", "mask", "mask1")]
    [2, -2, 1, 1]
    """
    words = {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)}
    for strength, truth, pred in zip((2, 1), _TRUTH_WORDS, _PRED_WORDS, strict=True):
        if lean := bool(words & truth) - bool(words & pred):
            return strength * lean
    return 0


def _sides(free: Sequence[Parameter], over: Overrides) -> tuple[Parameter, tuple[Parameter, ...], bool]:
    """The truth's parameter, the prediction's, and whether that is more than a guess."""
    by_name = {each.name: each for each in free}
    for name in filter(None, (over.truth, over.pred)):
        if name not in by_name or over.truth == over.pred:
            raise InputError(f"--wire truth and pred take two of its parameters: {', '.join(by_name)}")
    required = [each for each in free if not each.default]
    pool = required if len(required) >= 2 else [each for each in free if each.default in ("", "NoneType")]
    if len(pool) < 2:
        raise InputError("it has no two parameters for the truth and the prediction")
    # The data usually come first, so a later parameter needs a name that leaves no doubt.
    pool = sorted(pool, key=lambda each: abs(_leaning(each.name)) < 2)
    chosen = [by_name[name] for name in (over.truth, over.pred) if name]
    first, second = [*chosen, *(each for each in pool if each not in chosen)][:2]
    if chosen:
        return (first, (second,), True) if over.truth else (second, (first,), True)
    first, second = sorted((first, second), key=free.index)
    lean = _leaning(first.name) - _leaning(second.name)
    truth, pred = (first, second) if lean >= 0 else (second, first)
    scores = tuple(by_name[name] for name in _SCORES if name in by_name and by_name[name].default)
    return truth, scores if len(scores) == 2 and pred in scores else (pred,), abs(lean) >= 2


def _frame(
    outline: Mapping[str, Any], wanted: Callable[[str], bool], over: Overrides
) -> tuple[Wiring, Sequence[Mapping[str, str]]]:
    """How it is called, and the parameters of what takes the data."""
    if outline["kind"] == "function":
        return Wiring("candidate", ()), outline["parameters"]
    members: Mapping[str, Sequence[Mapping[str, str]] | None] = outline["members"]
    for name in filter(None, (over.call, over.update, over.compute)):
        if name not in members:
            raise InputError(f"it has no method `{name}`")
    takers = [name for name, taken in members.items() if len(_listed(taken or [])) >= 2]
    update = over.call or over.update or _first(takers, ["update", *sorted(_UPDATES)])
    compute = _compute(members, wanted, over)
    if not update:
        update = next(filter(wanted, takers), "") or _first(takers, ["__call__", *_COMPUTES])
    if not update or (squashed(update) in _UPDATES and not compute):
        raise InputError(
            "it is no function, and has no `update` and `compute` (--wire update=NAME compute=NAME)"
        )
    if not over.compute and (wanted(update) or update == over.call):
        compute = ""
    reset = (
        _first([name for name, taken in members.items() if taken == []], sorted(_RESETS)) if compute else ""
    )
    factory = "candidate" if outline["kind"] == "class" else "(lambda: duplicate(candidate))"
    callee = "metric" if update == "__call__" else f"metric.{update}"
    return Wiring(callee, (), factory, compute=compute, reset=reset and f"metric.{reset}()"), members[
        update
    ] or []


def _first(offered: Collection[str], usual: Sequence[str]) -> str:
    by_spelling = {squashed(name): name for name in offered}
    return next((by_spelling[squashed(name)] for name in usual if squashed(name) in by_spelling), "")


def _compute(members: Mapping[str, Any], wanted: Callable[[str], bool], over: Overrides) -> str:
    """The expression that gives the result: one usual method, or a method for each metric."""
    readers = {
        name: f"metric.{name}" + ("" if taken is None else "()")
        for name, taken in members.items()
        if all(each["default"] or each["kind"] == "var_positional" for each in taken or [])
    }
    if over.compute or "compute" in readers:
        return readers.get(over.compute or "compute", "")
    by_metric = ", ".join(f"{name!r}: {text}" for name, text in readers.items() if wanted(name))
    return f"{{{by_metric}}}" if by_metric else readers.get(_first(readers, _COMPUTES), "")
