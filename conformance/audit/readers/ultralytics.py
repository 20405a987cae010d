"""Read the table that ultralytics prints after a validation."""

import re

from segcert.conformance.audit.table import Row, Table, row_of

_HEADER = re.compile(
    r"\s*+Class ++Images ++(?:Instances|Labels|Targets) ++(.*?mAP\S*(?:95\)?|\.5))(?::\s|:?\s*$)"
)
_FIGURE = re.compile(r"\d[\d.e+-]*|nan")


def _columns(header: str) -> tuple[list[str], list[str]]:
    """The group and the metric of each column of `Box(P R mAP50) Mask(P R mAP50)`."""
    groups, metrics, group = [], [], ""
    for word in header.split():
        opened, _, metric = word.rpartition("(")
        group = opened or group
        groups.append(group)
        metrics.append(metric.rstrip("):"))
    return groups, metrics


def read_ultralytics(lines: list[str]) -> list[Table]:
    tables = []
    for start, line in enumerate(lines):
        if not (header := _HEADER.match(line[:400])):
            continue
        groups, metrics = _columns(header[1])
        count = len(metrics) + 2
        rows: list[Row] = []
        lines[start] = ""
        for at in range(start + 1, len(lines)):
            cells = lines[at].split()
            if not cells and not rows and at < start + 3:
                continue
            if len(cells) <= count or not all(map(_FIGURE.fullmatch, cells[-count:])):
                break
            name = " ".join(cells[:-count])
            rows.append(row_of(["all (mean)" if name == "all" else name, *cells[2 - count :]], at + 1))
            lines[at] = ""
        if rows:
            above = [row_of(["", *groups], start + 1)] * any(groups)
            tables.append(Table([*above, row_of(["Class", *metrics], start + 1), *rows], logged=True))
    return tables
