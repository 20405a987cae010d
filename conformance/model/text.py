"""Keep users' text from acting on a terminal."""

import re

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    r"""Text with its control characters spelled out.

    >>> printable("\x1b[31mroad")
    '\\x1b[31mroad'
    """
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)
