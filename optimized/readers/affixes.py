"""Pair names that differ by a constant prefix or suffix, such as `case-07-seg` and `pred_case-07`."""

import re
from collections.abc import Iterator, Sequence
from itertools import product

# A cut never falls within a number or a word, so that `img_11` is not `img_1` with a suffix.
_TOKEN = re.compile(r"[0-9]+|[^\W\d_]+|.", re.DOTALL)


def matched(truths: Sequence[str], preds: Sequence[str]) -> dict[str, str]:
    """The prediction of each truth that has one. Empty unless there is exactly one reading.

    A reading takes one prefix and one suffix from all the names of a side. It must pair the whole of one
    side, and both sides must lose the same numbers, or one side none: `a_1` and `a_2` are two cases.

    >>> matched(["case-1-seg", "case-2-seg"], ["pred_case-2"]), matched(["a_1"], ["a_2"])
    ({'case-2-seg': 'pred_case-2'}, {})
    """
    readings: list[dict[str, str]] = []
    for (ours, our_numbers), (theirs, their_numbers) in product(_cuts(truths), list(_cuts(preds))):
        if our_numbers and their_numbers and our_numbers != their_numbers:
            continue
        shared = ours.keys() & theirs.keys()
        # What is left of a lone name must still tell a case: `x_seg` and `y_seg` share only their ending.
        telling = len(shared) > 1 or not (ours.keys() | theirs.keys()).isdisjoint([*truths, *preds])
        if len(shared) == min(len(truths), len(preds)) and (telling or re.search("[0-9]", min(shared))):
            reading = {ours[core]: theirs[core] for core in shared}
            readings += [] if reading in readings else [reading]
    return readings[0] if len(readings) == 1 else {}


def _cuts(names: Sequence[str]) -> Iterator[tuple[dict[str, str], list[str]]]:
    """For each common prefix and suffix, the names by what is left of them, and the numbers that were cut.

    The prefix is that of the path, or that of the file within its folder.
    """
    paths = [("", name) for name in names]
    files = [(name[: name.rfind("/") + 1], name[name.rfind("/") + 1 :]) for name in names]
    for split in [paths] if files == paths else [paths, files]:
        tokens = [_TOKEN.findall(rest) for _, rest in split]
        before, after = _common(tokens), _common([each[::-1] for each in tokens])
        shortest = min(map(len, tokens))
        for start, end in product(range(before + 1), range(after + 1)):
            if start + end < shortest:
                cores = (
                    folder + "".join(each[start : len(each) - end])
                    for (folder, _), each in zip(split, tokens, strict=True)
                )
                cut = tokens[0][:start] + tokens[0][len(tokens[0]) - end :]
                yield dict(zip(cores, names, strict=True)), [each for each in cut if each.isdigit()]


def _common(tokens: list[list[str]]) -> int:
    """How many tokens all the names start with."""
    columns = enumerate(zip(*tokens, strict=False))
    return next((at for at, column in columns if len(set(column)) > 1), min(map(len, tokens)))
