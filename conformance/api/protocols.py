"""The presets and conventions of each family, as a document."""

from typing import Any

import msgspec

from segcert.conformance.families import FAMILIES, family_named
from segcert.conformance.model.family import Family
from segcert.reference.datasets import DATASETS

FORMAT = "segcert.protocols/1"


class ConventionInfo(msgspec.Struct, frozen=True, kw_only=True):
    takes: str
    """The values that `--set` allows, in words."""
    meanings: dict[str, str]
    """A phrase for each named value and, under "N", for a number."""


class DatasetInfo(msgspec.Struct, frozen=True, kw_only=True):
    """The numbering that a preset brings."""

    class_names: list[str]
    ignore_index: int
    label_map: dict[str, int]
    regions: dict[str, list[int]] = {}


class FamilyInfo(msgspec.Struct, frozen=True, kw_only=True):
    conventions: dict[str, ConventionInfo]
    presets: dict[str, dict[str, Any]]
    """The value of each convention, by preset."""


class Protocols(msgspec.Struct, frozen=True, kw_only=True):
    format: str = FORMAT
    families: dict[str, FamilyInfo]
    datasets: dict[str, DatasetInfo]


def protocols(family: str | None = None) -> Protocols:
    """The presets and conventions of one family, or of all.

    >>> protocols("contour").families["contour"].presets["medpy"]["percentile"]
    'pooled'
    """
    chosen = list(FAMILIES.values()) if family is None else [family_named(family)]
    datasets = {
        name: DatasetInfo(
            class_names=list(dataset.class_names),
            ignore_index=dataset.ignore_index,
            label_map={str(label): target for label, target in dataset.label_map.items()},
            regions={name: list(labels) for name, labels in dataset.regions.items()},
        )
        for name, dataset in DATASETS.items()
        if any(name in each.presets for each in chosen)
    }
    return Protocols(families={each.name: _described(each) for each in chosen}, datasets=datasets)


def _described(family: Family) -> FamilyInfo:
    conventions = {
        name: ConventionInfo(
            takes=convention.allowed,
            meanings={
                **convention.words,
                **({"N": convention.number.format("N")} if convention.number else {}),
            },
        )
        for name, convention in family.protocol().conventions().items()
    }
    presets = {name: preset.as_dict() for name, preset in family.presets.items()}
    return FamilyInfo(conventions=conventions, presets=presets)
