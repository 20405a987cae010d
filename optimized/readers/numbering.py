"""How the labels in the files become classes: flags first, then the preset, then the defaults."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from segcert.optimized.errors import Side
from segcert.optimized.labels import AllowedLabels
from segcert.optimized.readers.class_tables import read_class_names, read_colours
from segcert.optimized.readers.label_maps import Colours, Hints, Item
from segcert.optimized.readers.options import Options
from segcert.optimized.readers.renumbering import read_renumbering, renumbering_text
from segcert.reference.datasets import Dataset, FileNames
from segcert.reference.errors import InputError
from segcert.reference.regions import Regions, region_settings, regions_of

_NO_DATASET = Dataset((), ignore_index=255)


@dataclass(frozen=True)
class Numbering:
    num_classes: int | None
    """None if the classes run up to the highest label seen."""
    ignore_index: int | None
    ignore_stated: bool
    names: Mapping[int, str]
    colours: Colours | None
    maps: Mapping[Side, Mapping[int, int]]
    preset_maps: frozenset[Side]
    """The sides whose map comes from the preset, and not from the user."""
    file_names: FileNames
    regions: Regions
    """Empty if the classes are scored."""
    stated: frozenset[str] = frozenset()
    """The options that the user gave."""
    hints: Mapping[Side, Hints] = field(default_factory=dict)

    @classmethod
    def of(cls, options: Options, dataset: Dataset | None) -> Self:
        dataset = dataset or _NO_DATASET
        stated = options.ignore_index != "default"
        labels = AllowedLabels.of(
            options.num_classes, options.ignore_index if stated else dataset.ignore_index
        )
        ignore_index = labels.ignore_index
        # The user's regions may be for another numbering than the preset's, as in an earlier year.
        own_numbering = options.regions is not None and dataset.regions
        count = labels.num_classes or (None if own_numbering else len(dataset.class_names)) or None
        names = dict(enumerate(dataset.class_names))
        if options.class_names is not None:
            names = read_class_names(options.class_names, count, ignore_index)
            count = AllowedLabels.of(count or max(names, default=0) + 1, None).num_classes
        maps, preset_maps = _maps(options, dataset, ignore_index)
        colours = None if options.colours is None else read_colours(options.colours)
        regions = regions_of(
            dataset.regions if options.regions is None else options.regions, ignore_index, count
        )
        found = cls(
            count, ignore_index, stated, names, colours, maps, preset_maps, dataset.file_names, regions
        )
        hints = Hints(_checked_channel(options.channel), num_classes=count, regions=regions)
        return replace(found, stated=frozenset(options.given()), hints={"truth": hints, "pred": hints})

    def map_for(self, side: Side, item: Item) -> Mapping[int, int]:
        """The preset's map is not for a file whose name says that it is renumbered already."""
        done = side in self.preset_maps and self.file_names.is_renumbered(
            Path(str(item)).name.partition(".")[0]
        )
        return {} if done else self.maps[side]

    def advice(self, option: str, value: object) -> str:
        """How to give a flag this value, whether or not it has one now."""
        flag = f"--{option.replace('_', '-')}"
        return f"change {flag} to {value}" if option in self.stated else f"add {flag} {value}"

    def renumbering(self, side: Side, moves: Mapping[int, int], alone: bool = False) -> str:
        """How to move one side's classes after its present map. Unless `alone`, the other side may follow."""
        present = self.maps[side]
        table = {**moves, **{label: moves.get(target, target) for label, target in present.items()}}
        text = renumbering_text(table, self.ignore_index)
        apart = "pred_label_map" in self.stated
        if side == "pred" and (alone or apart):
            return self.advice("pred_label_map", text)
        advice = self.advice("label_map", text)
        if alone and not apart:
            advice += f" and add --pred-label-map {renumbering_text(self.maps['pred'], self.ignore_index)}"
        return advice

    def ignoring(self, side: Side, label: int) -> str:
        """How to have a label ignored. Moving the ignore label would make a class of the present one."""
        if self.ignore_index is None or (side in self.preset_maps and not self.ignore_stated):
            return self.advice("ignore_index", label)
        return self.renumbering(side, {label: self.ignore_index})

    def settings(self) -> dict[str, Any]:
        return {
            "ignore_index": self.ignore_index,
            "label_map": {str(label): target for label, target in self.maps["truth"].items()},
            "pred_label_map": {str(label): target for label, target in self.maps["pred"].items()},
            "colours": {f"#{code:06x}": label for code, label in (self.colours or {}).items()},
        } | ({"regions": region_settings(self.regions)} if self.regions else {})


def _checked_channel(channel: Any) -> int | None:
    if channel is not None and (type(channel) is not int or channel < 0):
        raise InputError(f"--channel takes a whole number from 0, not {channel!r}.")
    return channel


def _maps(
    options: Options, dataset: Dataset, ignore_index: int | None
) -> tuple[dict[Side, Mapping[int, int]], frozenset[Side]]:
    preset = {
        label: ignore_index if target == dataset.ignore_index and ignore_index is not None else target
        for label, target in sorted(dataset.label_map.items())
    }
    given: dict[Side, Mapping[int, int]] = {}
    if options.label_map is not None:
        given["truth"] = given["pred"] = read_renumbering("--label-map", options.label_map, ignore_index)
    if options.pred_label_map is not None:
        given["pred"] = read_renumbering("--pred-label-map", options.pred_label_map, ignore_index)
    maps: dict[Side, Mapping[int, int]] = {"truth": preset, "pred": preset}
    return maps | given, frozenset(maps.keys() - given.keys() if preset else ())
