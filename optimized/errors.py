"""Input errors that say which side is to blame, so that a caller can name the file."""

from collections.abc import Sequence
from typing import Literal, TypeAlias

from segcert.reference.errors import InputError

Side: TypeAlias = Literal["truth", "pred"]


def some(names: Sequence[str]) -> str:
    """
    >>> some(["a"]), some(list("abcde"))
    ('a', 'a, b, c and 2 more')
    """
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")


class SideError(InputError):
    """One side of a pair cannot be used. Probabilities and logits are the side `pred`.

    `cause` reads on from the name of the side or of its file, and `label` is the label that lies
    outside the classes, if that is the cause.
    """

    def __init__(self, side: Side, cause: str, label: int | None = None) -> None:
        super().__init__(side, cause, label)
        self.side, self.cause, self.label = side, cause, label

    def __str__(self) -> str:
        return f"{self.side} {self.cause}"
