"""The registry of families. Everything else in `conformance` is generic over these descriptions."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING, Any, cast

from segcert.reference.conventions import Protocol
from segcert.reference.errors import InputError
from segcert.reference.presets import PRESETS

if TYPE_CHECKING:
    from segcert.conformance.certify.suite import Suite


@dataclass(frozen=True)
class Family:
    """Metrics that share an input. Its heavier parts live in the package of its name, and load on use."""

    name: str
    metrics: tuple[str, ...]
    """The keys of `metrics`, the headline figure first."""
    per_class: Mapping[str, str]
    """Each key of `per_class`, with the key of its mean."""
    image_metric: str
    """What `ImageStats.value` holds."""
    lower_is_better: frozenset[str] = field(default_factory=frozenset)
    """The distances and losses. Every other metric lies between 0 and 1."""

    @property
    def presets(self) -> Mapping[str, Protocol]:
        return PRESETS[self.name]

    def protocol(self, preset: str | Protocol | None = None, changes: Mapping[str, Any] | None = None) -> Any:
        """A preset (by default `standard`) or a protocol, with some conventions changed."""
        chosen = preset if isinstance(preset, Protocol) else self.presets.get(preset or "standard")
        if chosen is None or type(chosen) is not type(self.presets["standard"]):
            raise InputError(
                f"{self.name} has no protocol {preset!r}. Choose from {', '.join(self.presets)}."
            )
        return chosen.updated(changes or {})

    def part(self, name: str) -> Any:
        """The constant NAME of the family's module `name`, such as SUITE in `suite`."""
        return getattr(import_module(f"{__name__}.{self.name}.{name}"), name.upper())

    @property
    def suite(self) -> "Suite":
        return cast("Suite", self.part("suite"))


_CONTOUR = ("boundary_iou", "hausdorff", "hd95", "assd", "nsd")
_SIZES = ("small", "medium", "large")
_QUALITIES = ("pq", "sq", "rq")

FAMILIES = {
    each.name: each
    for each in (
        Family(
            "semantic",
            ("miou", "mean_dice", "mean_precision", "mean_accuracy", "pixel_accuracy", "fwiou", "micro_iou"),
            {
                "iou": "miou",
                "dice": "mean_dice",
                "f1": "mean_dice",
                "precision": "mean_precision",
                "recall": "mean_accuracy",
            },
            image_metric="miou",
        ),
        Family(
            "probability",
            ("mean_ap", "loss", "soft_dice"),
            {"pixel_ap": "mean_ap"},
            image_metric="loss",
            lower_is_better=frozenset({"loss"}),
        ),
        Family(
            "contour",
            _CONTOUR,
            {key: key for key in _CONTOUR},
            image_metric="hd95",
            lower_is_better=frozenset({"hausdorff", "hd95", "assd"}),
        ),
        Family(
            "instance",
            (
                *("ap", "ap50", "ap75", *(f"ap_{size}" for size in _SIZES)),
                *("ar1", "ar10", "ar100", *(f"ar_{size}" for size in _SIZES)),
            ),
            {"ap": "ap"},
            image_metric="ar100",
        ),
        Family(
            "panoptic",
            tuple(key + group for group in ("", "_things", "_stuff") for key in _QUALITIES),
            {key: key for key in _QUALITIES},
            image_metric="pq",
        ),
    )
}


def family_named(name: str) -> Family:
    if name not in FAMILIES:
        raise InputError(f"There is no family {name!r}. Choose from {', '.join(FAMILIES)}.")
    return FAMILIES[name]


def family_of(keys: Iterable[str]) -> Family:
    """The one family that has all these metric keys."""
    homes = {key: each for each in FAMILIES.values() for key in (*each.metrics, *each.per_class)}
    found = {}
    for key in keys:
        if key not in homes:
            raise InputError(f"There is no metric {key!r}. Choose from {', '.join(homes)}.")
        found[homes[key].name] = homes[key]
    if len(found) != 1:
        raise InputError(f"Name metrics of one family, not of {' and '.join(found) or 'none'}.")
    return found.popitem()[1]
