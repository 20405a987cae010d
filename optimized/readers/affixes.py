"""Pair names that differ by a constant prefix or suffix, such as `case-07-seg` and `pred_case-07`."""

import re
from collections.abc import Iterator, Sequence
from itertools import product

# A cut never falls within a number or a word, so that `img_11` is not `img_1` with a suffix.
_TOKEN = re.compile(r"[0-9]+|[^\W\d_]+|.", re.DOTALL)


def matched(truths: Sequence[str], preds: Sequence[str]) -> dict[str, str]:
    """The prediction of each truth that has one. Empty unless there is exactly one reading.

    A reading takes one prefix and one suffix from all the names of a side. It must pair the whole of one
    side, and may not cut what counts differently on the two: `a_frame1` and `a_frame2` are two cases.

    >>> matched(["case-1-seg", "case-2-seg"], ["pred_case-2"]), matched(["a_1"], ["a_2"])
    ({'case-2-seg': 'pred_case-2'}, {})
    """
    readings: list[dict[str, str]] = []
    for (ours, our_numbers), (theirs, their_numbers) in product(_cuts(truths), list(_cuts(preds))):
        if any(their_numbers.get(word, numbers) != numbers for word, numbers in our_numbers.items()):
            continue
        shared = ours.keys() & theirs.keys()
        # What is left of a lone name must still tell a case: `x_seg` and `y_seg` share only their ending.
        telling = len(shared) > 1 or not (ours.keys() | theirs.keys()).isdisjoint([*truths, *preds])
        if len(shared) == min(len(truths), len(preds)) and (telling or re.search("[0-9]", min(shared))):
            reading = {ours[core]: theirs[core] for core in sorted(shared)}
            readings += [] if reading in readings else [reading]
    return readings[0] if len(readings) == 1 else {}


def _cuts(names: Sequence[str]) -> Iterator[tuple[dict[str, str], dict[str, list[str]]]]:
    """For each common prefix and suffix, the names by what is left of them, and the numbers that were cut.

    The prefix is that of the path, or that of the file. Folders that only repeat a file's case may go.
    """
    paths = [("", name) for name in names]
    files = [(name[: name.rfind("/") + 1], name[name.rfind("/") + 1 :]) for name in names]
    splits = [paths] if files == paths else [paths, files]
    if files != paths and len({file for _, file in files}) == len(names):
        splits += [[("", file) for _, file in files]] * all(
            each.split("/")[0] in file for each, file in files
        )
    for split in splits:
        tokens = [_TOKEN.findall(rest) for _, rest in split]
        before, after = _common(tokens), _common([each[::-1] for each in tokens])
        shortest = min(map(len, tokens))
        for start, end in product(range(before + 1), range(after + 1)):
            if start + end < shortest:
                cores = (
                    folder + "".join(each[start : len(each) - end])
                    for (folder, _), each in zip(split, tokens, strict=True)
                )
                cut = [*tokens[0][:start], "_", *tokens[0][len(tokens[0]) - end :]]
                yield dict(zip(cores, names, strict=True)), _counted("".join(cut))


def _counted(text: str) -> dict[str, list[str]]:
    """The numbers of a text, by the word that each is joined to.

    >>> _counted("_frame01_gt"), _counted("_2")
    ({'frame': ['01']}, {'': ['2']})
    """
    found: dict[str, list[str]] = {}
    for word, number in re.findall(r"([^\W\d_]*)([0-9]+)", text.casefold()):
        found.setdefault(word, []).append(number)
    return found


def _common(tokens: list[list[str]]) -> int:
    """How many tokens all the names start with."""
    columns = enumerate(zip(*tokens, strict=False))
    return next((at for at, column in columns if len(set(column)) > 1), min(map(len, tokens)))
