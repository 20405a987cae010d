"""segcert protocols"""

from typing import TYPE_CHECKING, Annotated, Any

import segcert
from segcert.conformance.cli import flags
from segcert.conformance.cli.shell import Json, finish

if TYPE_CHECKING:
    from segcert.conformance.api.protocols import FamilyInfo, Protocols


def protocols(
    family: Annotated[str | None, flags.Argument(metavar="[FAMILY]", help="By default, all.")] = None,
    as_json: Json = False,
) -> None:
    """List the presets for --protocol and the conventions for --set."""
    finish(segcert.protocols(family), as_json, _show)


def _show(document: "Protocols") -> None:
    from segcert.conformance.views.terminal import say, table

    for name, family in document.families.items():
        say(f"{name}\n", "bold underline")
        presets = [[preset, _preset(document, family, preset)] for preset in family.presets]
        table(["preset", "differs from standard in"], presets, left=2)
        say()
        table(["convention", "value", "meaning"], _conventions(family), left=3)
        say()
    say("* is the value in standard.", "dim")


def _preset(document: "Protocols", family: "FamilyInfo", preset: str) -> str:
    from segcert.conformance.model.conventions import changes

    parts = changes(family.presets[preset], family.presets["standard"])
    if dataset := document.datasets.get(preset):
        parts += [f"{len(dataset.class_names)} named classes", f"label {dataset.ignore_index} ignored"]
        parts += ["label ids renumbered"] if dataset.label_map else []
        parts += [f"region {name}={','.join(map(str, own))}" for name, own in dataset.regions.items()]
    return ", ".join(parts) or "-"


def _conventions(family: "FamilyInfo") -> list[list[Any]]:
    rows: list[list[Any]] = []
    for name, convention in family.conventions.items():
        standard = family.presets["standard"][name]
        for place, (value, meaning) in enumerate(convention.meanings.items()):
            if value == "N" and not isinstance(standard, str):
                numbers = standard if isinstance(standard, list) else [standard]
                value = f"N ({','.join(f'{number:g}' for number in numbers)} *)"
            rows.append(["" if place else name, f"{value} *" if value == standard else value, meaning])
    return rows
