"""Read a JSON document of any depth: each evaluation in it becomes a table of keys and figures."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, TypeAlias

from segcert.conformance.audit import limits
from segcert.conformance.audit.headings import COUNTS, read_heading, words
from segcert.conformance.audit.limits import Unreadable, hold
from segcert.conformance.audit.readers.pairs import is_score, keyed_table
from segcert.conformance.audit.table import Cell, Table, row_of

Keys: TypeAlias = tuple[str, ...]
Leaves: TypeAlias = dict[Keys, Cell]

_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"?|(-?(?:\d[\d.eE+-]*+|Infinity)|NaN)|([\[{])|([\]}])|(\n)')
_QUOTED_FIGURE = re.compile(r'(?<![\\\w])"((?:0|[1-9]\d*+)\.\d++)%?"(?=\s*+[,\]}])')
_OF_CLASSES = re.compile(r"class|categor|label", re.IGNORECASE)
_NAMING = ("class", "class_name", "category", "label", "name")


def _parsed(text: str) -> Any:
    """The document with a Cell for each number, which keeps its digits and its line."""
    lines, line, depth, deepest = [], 1, 0, 0
    for token in _TOKEN.finditer(text):
        line += bool(token[4])
        depth += bool(token[2]) - bool(token[3])
        deepest = max(deepest, depth)
        if token[1]:
            lines.append(line)
    hold(deepest, limits.NESTING, "levels of nesting")
    where = iter(lines)

    def cell(number: str) -> Cell:
        return Cell(number, next(where, line))

    return json.loads(text, parse_float=cell, parse_int=cell, parse_constant=cell)


def _children(node: Any, key: str) -> dict[str, Any]:
    """A container's entries, with those that are classes named as such."""
    if isinstance(node, dict):
        numbered = _OF_CLASSES.search(key)
        return {f"class {name}" if numbered and name.isdigit() else name: each for name, each in node.items()}
    if not isinstance(node, list):
        return {}
    if all(isinstance(each, Cell) or each is None for each in node):
        return {f"class {at}": each for at, each in enumerate(node)} if _OF_CLASSES.search(key) else {}
    for naming in _NAMING if _OF_CLASSES.search(key) else ():
        if all(isinstance(each, dict) and isinstance(each.get(naming), str) for each in node):
            return {each[naming]: each for each in node}
    return {}


def _leaves(node: Any, keys: Keys = ()) -> Leaves:
    if isinstance(node, Cell):
        return {keys: node}
    children = _children(node, keys[-1] if keys else "").items()
    return {path: cell for key, child in children for path, cell in _leaves(child, (*keys, key)).items()}


def _over_cases(node: dict[str, Any]) -> Iterator[Table]:
    """For each label a table of the cases and their `mean`, as nnU-Net's summary has them."""
    listing = next((each for each in node.values() if isinstance(each, list) and each), [])
    cases = [_leaves(each.get("metrics", each)) for each in listing if isinstance(each, dict)]
    labels: dict[Keys, dict[str, Cell]] = {}
    for keys, cell in _leaves(node.get("mean")).items():
        heading = read_heading(keys[-1]) if len(keys) == 2 else None
        if heading and heading.plain and cases and all(keys in case for case in cases):
            blank = Cell("", cell.line)
            labels.setdefault(keys[:1], {})[keys[1]] = blank if heading.metric in COUNTS else cell
    for (label,), means in labels.items():
        rows = [
            [f"label {label} in case {number}", *(case[label, metric] for metric in means)]
            for number, case in enumerate(cases, 1)
        ]
        yield _grid(list(means), [*rows, ["mean", *means.values()]], f"label {label}", pooled=True)
    foreground = {keys[0]: cell for keys, cell in _leaves(node.get("foreground_mean")).items() if keys}
    shown = {label: means for (label,), means in labels.items() if label != "0"}
    metrics = [key for key in foreground if all(key in each and each[key].text for each in shown.values())]
    if len(shown) > 1 and metrics:
        rows = [[f"label {label}", *(means[key] for key in metrics)] for label, means in shown.items()]
        yield _grid(
            metrics, [*rows, ["mean", *map(foreground.get, metrics)]], "foreground_mean", pooled=False
        )


def _grid(metrics: list[str], rows: list[list[Any]], title: str, *, pooled: bool) -> Table:
    body = [[Cell(label, cells[0].line), *(Cell(c.text, c.line) for c in cells)] for label, *cells in rows]
    return Table([row_of(["class", *metrics], body[0][0].line), *body], title, logged=True, pooled=pooled)


def _means(leaves: Leaves) -> set[str]:
    headings = (read_heading(keys[-1]) for keys in leaves if keys)
    return {each.metric for each in headings if each.metric and each.mean}


def _record(node: Any, keys: Keys, tables: list[Table]) -> Leaves:
    """The figures that belong with those around `node`. Evaluations of their own go to `tables`."""
    if isinstance(node, Cell):
        return {(): node}
    if isinstance(node, dict) and (summary := list(_over_cases(node))):
        tables += summary
        return {}
    children = _children(node, keys[-1] if keys else "")
    if isinstance(node, list) and not children:
        for at, each in enumerate(node):
            if isinstance(each, dict | list):
                _close(_record(each, (*keys, str(at)), tables), (*keys, str(at)), tables)
        return {}
    parts = {key: _record(child, (*keys, key), tables) for key, child in children.items()}
    for key, child in children.items():
        # An array is of classes, and not of epochs, if its mean stands beside it.
        own = read_heading(key).metric if isinstance(child, list) and not parts[key] else None
        if own and own in _means({(k,): each for k, each in children.items() if isinstance(each, Cell)}):
            parts[key] = _leaves(_children(child, "class"))
    # Entries that each have a mean of the same metric are runs or splits.
    means = {key: _means(part) for key, part in parts.items()}
    counts = Counter(metric for each in means.values() for metric in each)
    counts.update(_means({(key,): part[()] for key, part in parts.items() if () in part}))
    for key in [key for key in parts if any(counts[metric] > 1 for metric in means[key])]:
        _close(parts.pop(key), (*keys, key), tables)
    return {(key, *path): cell for key, part in parts.items() for path, cell in part.items()}


def _close(leaves: Leaves, keys: Keys, tables: list[Table]) -> None:
    rows = []
    for path, cell in leaves.items():
        meaning = [key for key in path if read_heading(key) != read_heading("") or words(key) in path[-1:]]
        if is_score(label := "/".join(meaning), alone=False):
            rows.append([*row_of([label], cell.line), cell])
    if any(read_heading(row[0].text).metric for row in rows):
        tables.append(keyed_table(rows, "/".join(keys), one_record=True))


def read_json(text: str, suffix: str) -> list[Table] | None:
    """None unless the whole text is one JSON object or array. Records of one line each are a log."""
    meant = suffix == ".json" and re.search(r"^[{\[]\r?$", text, re.MULTILINE)
    if not (meant or re.match(r'\s*+(?:\{\s*+["}]|\[\s*+[\[{])', text)):
        return None
    try:
        document = _parsed(_QUOTED_FIGURE.sub(r"\1", text))
    except json.JSONDecodeError as error:
        if meant:
            raise Unreadable(f"is cut off or is no JSON ({error}). Correct it there.") from None
        return None
    tables: list[Table] = []
    _close(_record(document, (), tables), (), tables)
    return tables
