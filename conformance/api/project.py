"""The targets that a project lists under `[tool.segcert.targets]` in its pyproject.toml."""

import tomllib
from pathlib import Path
from typing import Any

import msgspec

from segcert.conformance.model.documents import check_nesting, too_deep
from segcert.reference.errors import InputError

_FILE = Path("pyproject.toml")


class _Target(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True, rename="kebab"):
    target: str | None = None
    command: str | None = None
    metric: str | list[str] = []
    protocol: str | None = None
    set: dict[str, Any] = {}
    num_classes: int | None = None
    python: str | None = None
    wire: dict[str, Any] = {}
    baseline: str | None = None
    thorough: bool = False
    seed: int | None = None
    atol: float | None = None


class _Section(msgspec.Struct, forbid_unknown_fields=True):
    targets: dict[str, _Target] = {}


def listed_targets() -> dict[str, dict[str, Any]]:
    """The keywords of `certify` for each name; none if the current folder has no pyproject.toml."""
    if not _FILE.is_file():
        return {}
    try:
        tools = tomllib.loads(_FILE.read_text(encoding="utf-8-sig")).get("tool", {})
        check_nesting(tools, _FILE)
        targets = msgspec.convert(tools.get("segcert", {}), _Section).targets
    except RecursionError:
        raise too_deep(_FILE) from None
    except InputError:
        raise
    except (OSError, ValueError) as error:
        raise InputError(f"{_FILE}: [tool.segcert] cannot be read: {error}.") from None
    for name, each in targets.items():
        if (each.target is None) == (each.command is None) or not name.replace("-", "_").isidentifier():
            raise InputError(
                f"{_FILE}: [tool.segcert.targets.{name}] needs a name of letters, digits, - and _, "
                "and either `target` or `command`."
            )
    return {name: msgspec.structs.asdict(each) for name, each in targets.items()}


def resolved(keywords: dict[str, Any]) -> dict[str, Any]:
    """The keywords of `certify`, filled in from the listing if the target is a listed name."""
    name = keywords.get("target")
    listed = listed_targets().get(name) if isinstance(name, str) and ":" not in name else None
    if not listed:
        return keywords
    given = {key: value for key, value in keywords.items() if key != "target" and value}
    return keywords | listed | given | ({"seed": 0} if keywords.get("seed") == 0 else {})
