"""What label maps may hold, and which of their pixels and classes are scored."""

from collections.abc import Iterable, Sized
from dataclasses import dataclass
from fractions import Fraction
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from segcert.reference.errors import InputError
from segcert.reference.protocols import LabelProtocol
from segcert.reference.results import Value


def numbers(values: ArrayLike, name: str) -> NDArray[Any]:
    """An array of real numbers or booleans."""
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"{name} has rows of different lengths. Give a rectangular array.") from None
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} holds {array.dtype.name} values. Give real numbers.")
    return array


def check_image_counts(truth: Sized, other: Sized, name: str) -> None:
    if len(truth) != len(other) or not len(truth):
        raise InputError(
            f"truth has {len(truth)} images and {name} has {len(other)}. Give the same number, at least one."
        )


@dataclass(frozen=True)
class Labels:
    """The classes 0 to `num_classes` - 1, and an ignore label that may be one of them."""

    num_classes: int
    ignore_index: int | None

    def __post_init__(self) -> None:
        if not isinstance(self.num_classes, Integral) or self.num_classes < 1:
            raise InputError(f"num_classes cannot be {self.num_classes!r}. It takes a whole number from 1.")
        if not isinstance(self.ignore_index, Integral | None):
            raise InputError(f"ignore_index cannot be {self.ignore_index!r}. It takes an integer or None.")

    @property
    def classes(self) -> range:
        return range(self.num_classes)

    def read(self, label_map: NDArray[Any], name: str) -> list[int]:
        """The labels of one image, row by row. Whole floats and booleans are labels too.

        >>> Labels(2, 255).read(np.array([[0.0, 1.0], [255.0, 1.0]]), "truth[0]")
        [0, 1, 255, 1]
        """
        if label_map.ndim not in (2, 3):
            raise InputError(f"{name} has shape {label_map.shape}. Give a sequence of 2-D or 3-D label maps.")
        labels = label_map.ravel().tolist()
        for label in dict.fromkeys(labels):
            if label != self.ignore_index and label not in self.classes:
                raise InputError(
                    f"{name} holds label {label}, but num_classes {self.num_classes} allows 0 to "
                    f"{self.num_classes - 1} and ignore_index is {self.ignore_index}. "
                    "Correct the map or these settings."
                )
        return [int(label) for label in labels]

    def counted(self, pixels: Iterable[tuple[int, Any]], protocol: LabelProtocol) -> list[tuple[int, Any]]:
        """The pairs of true label and prediction that remain under the rule for ignored pixels.

        >>> pixels = [(1, 1), (255, 1)]
        >>> Labels(2, 255).counted(pixels, LabelProtocol())
        [(1, 1)]
        >>> Labels(2, 255).counted(pixels, LabelProtocol(ignored_pixels="background"))
        [(1, 1), (0, 1)]
        """
        if protocol.ignored_pixels == "drop":
            return [(true, pred) for true, pred in pixels if true != self.ignore_index]
        if protocol.ignored_pixels == "background":
            return [(0 if true == self.ignore_index else true, pred) for true, pred in pixels]
        return list(pixels)

    def left_out(self, label: int, protocol: LabelProtocol) -> bool:
        """Whether a class has no value and no part in any mean."""
        return (label == 0 and protocol.background == "exclude") or (
            label == self.ignore_index and protocol.ignored_class == "skip"
        )

    def imposed(self, protocol: LabelProtocol) -> dict[int, Value]:
        """The classes whose value the protocol fixes, whatever the maps hold.

        >>> Labels(3, 2).imposed(LabelProtocol(background="exclude", ignored_class="always-zero"))
        {0: None, 2: Fraction(0, 1)}
        """
        values: dict[int, Value] = {}
        for label in self.classes:
            if self.left_out(label, protocol):
                values[label] = None
            elif label == self.ignore_index and protocol.ignored_class == "always-zero":
                values[label] = Fraction(0)
        return values
