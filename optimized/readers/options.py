"""What a user can say about how the input is to be read."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

Table: TypeAlias = str | os.PathLike[str] | Mapping[Any, Any] | Sequence[Any]
"""A file that holds a table, or the table itself."""


@dataclass(frozen=True, kw_only=True)
class Options:
    """The input options of `score` and `explain`. Each family takes some of them."""

    num_classes: int | None = None
    ignore_index: int | Literal["default"] | None = "default"
    logits: bool = False
    label_map: Table | None = None
    pred_label_map: Table | None = None
    colours: Table | None = None
    threshold: float | None = None
    channel: int | None = None
    class_names: Table | None = None
    spacing: Sequence[float] | None = None
    class_weights: Sequence[float] | None = None
    categories: Sequence[Mapping[str, Any]] | None = None
    skip_unknown_categories: bool = False
    regions: Mapping[str, Any] | Sequence[Any] | None = None
    subset: bool = False

    def given(self) -> list[str]:
        """The names of the options that do not have their default."""
        defaults = vars(Options())
        return [
            name
            for name, value in vars(self).items()
            if type(value) is not type(defaults[name]) or value != defaults[name]
        ]
