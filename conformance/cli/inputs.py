"""The arguments and options that say what to read, declared once for `score` and `explain`."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

from segcert.conformance.cli import flags
from segcert.conformance.cli.shell import ProtocolName, Settings, pairs
from segcert.reference.errors import InputError

FamilyName = Annotated[
    str,
    flags.Argument(metavar="FAMILY", help="semantic, probability, contour, instance, panoptic or objects."),
]
Truth = Annotated[str, flags.Argument(metavar="TRUTH", help="The ground truth: a file or a folder.")]
Pred = Annotated[str, flags.Argument(metavar="PRED", help="The predictions: a file or a folder.")]


def _option(metavar: str, text: str, *names: str) -> Any:
    return flags.Option(*names, metavar=metavar, help=text)


def _keywords(
    *,
    num_classes: Annotated[
        int | None, _option("N", "Counting class 0. By default the highest label seen plus one.")
    ] = None,
    ignore_index: Annotated[
        str | None, _option("I", "The label to ignore, or `none`. By default 255.")
    ] = None,
    protocol: ProtocolName = None,
    settings: Settings = None,
    logits: Annotated[bool, flags.Option("--logits", help="The .npy files hold logits.")] = False,
    label_map: Annotated[
        str | None, _option("MAP", "Renumber both sides: a file, pairs such as 255=1,128=2, or `none`.")
    ] = None,
    pred_label_map: Annotated[
        str | None, _option("MAP", "Renumber the predictions by this map instead.")
    ] = None,
    colours: Annotated[
        str | None, _option("FILE", "Read colour labels with this table.", "--colours", "--colors")
    ] = None,
    threshold: Annotated[
        float | None,
        _option("T", "Read soft masks: the foreground is above T; 0.5 is half of white."),
    ] = None,
    channel: Annotated[int | None, _option("N", "Of files with channels, read this one, from 0.")] = None,
    class_names: Annotated[str | None, _option("NAMES", "A file of names, or road,car,...")] = None,
    spacing: Annotated[
        str | None,
        _option("A,B[,C]", "The length of a pixel along each array axis, instead of the headers'."),
    ] = None,
    class_weights: Annotated[str | None, _option("W,W,...", "The weight of each class in the loss.")] = None,
    skip_unknown_categories: Annotated[
        bool,
        flags.Option(
            "--skip-unknown-categories", help="Leave out objects of categories that the truth lacks."
        ),
    ] = False,
    regions: Annotated[
        list[str] | None,
        _option("NAME=1,2,3", "Score this set of labels as one class. NAME alone is a channel.", "--region"),
    ] = None,
    subset: Annotated[
        bool, flags.Option("--subset", help="Score only the cases that have a prediction, such as one fold.")
    ] = False,
    workers: Annotated[int | None, _option("N", "Threads. By default one for each core.")] = None,
    scheduler: Annotated[str | None, _option("ADDRESS", "Run on the Dask cluster of this scheduler.")] = None,
) -> dict[str, Any]:
    return {
        "num_classes": num_classes,
        "ignore_index": _ignore_index(ignore_index),
        "protocol": protocol,
        "set": pairs("--set", settings),
        "logits": logits,
        "label_map": label_map,
        "pred_label_map": pred_label_map,
        "colours": colours,
        "threshold": threshold,
        "channel": channel,
        "class_names": class_names,
        "spacing": _numbers("--spacing", spacing),
        "class_weights": _numbers("--class-weights", class_weights),
        "skip_unknown_categories": skip_unknown_categories,
        "regions": [_region(each) for each in regions] if regions else None,
        "subset": subset,
        "workers": workers,
        "scheduler": scheduler,
    }


def with_input_options(command: Callable[..., None]) -> Callable[..., None]:
    """Put the input options in place of a command's parameter `inputs`, which gets them as keywords.

    A command that declares `num_classes` itself gets only those that say how to read a file.
    """
    declared = inspect.signature(command).parameters
    others = (
        {"num_classes", "protocol", "settings", "set", "workers", "scheduler"}
        if "num_classes" in declared
        else set()
    )
    options = {
        name: each for name, each in inspect.signature(_keywords).parameters.items() if name not in others
    }

    @functools.wraps(command)
    def run(**given: Any) -> None:
        inputs = _keywords(**{name: given.pop(name) for name in options})
        command(inputs={name: value for name, value in inputs.items() if name not in others}, **given)

    parameters = [
        each for name, own in declared.items() for each in (options.values() if name == "inputs" else [own])
    ]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    vars(run)["__signature__"] = inspect.Signature(parameters)
    return run


def _ignore_index(text: str | None) -> int | str | None:
    if text is None:
        return "default"
    try:
        return None if text.lower() == "none" else int(text)
    except ValueError:
        raise InputError(f"--ignore-index takes a whole number or `none`, not {text!r}.") from None


def _region(text: str) -> tuple[str, list[int]]:
    name, equals, labels = text.partition("=")
    try:
        if not equals and "," in name:
            raise ValueError(text)
        return name.strip(), [int(each) for each in labels.split(",")] if equals else []
    except ValueError:
        raise InputError(
            f"--region takes a name and whole numbers, such as tumour=1,2, not {text!r}. "
            "Repeat it for each region."
        ) from None


def _numbers(flag: str, text: str | None) -> list[float] | None:
    try:
        return None if text is None else [float(each) for each in text.split(",")]
    except ValueError:
        raise InputError(
            f"{flag} takes numbers with commas between them, such as 1,2.5, not {text!r}."
        ) from None
