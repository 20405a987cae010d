"""Markdown in which text from users stays text."""

import html
import re
from collections.abc import Iterable, Sequence

from segcert.conformance.model.text import printable

_MARKUP = re.compile(r"[\\`*\[\]|~$#!@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")


def escaped(text: object) -> str:
    r"""Text for one line of Markdown.

    >>> print(escaped("<b> a|b [x](y) _z_ mean_iou"))
    &lt;b&gt; a\|b \[x\](y) \_z\_ mean_iou
    """
    return html.escape(_MARKUP.sub(r"\\\g<0>", " ".join(printable(str(text)).split())), quote=False)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [map(escaped, header), ["---"] * len(header), *(map(escaped, row) for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
