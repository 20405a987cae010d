"""The sizes of surface elements, as figures only: each implementation does its own arithmetic on them.

The figures are those of DeepMind's surface-distance 0.1 (Copyright 2018 Google Inc., Apache License 2.0).
In 3-D they follow from that library's marching-cubes triangulation, so they cannot be derived afresh.

A cell is a block of 2x2 pixels or 2x2x2 voxels. Its code reads the block in C order as a binary number, so
index (0, 0, 0) is worth 128 and (1, 1, 1) is worth 1. A cell that is neither empty nor full holds one surface
element, which lies at its centre and is made of flat facets.

`FACETS[ndim][code]` has a normal for each facet, without signs and in units of 1 / `NORMAL_SCALE`. Multiply
each component by the spacings of all the other axes; the length of that vector is the facet's size. Under
spacing (x, y, z) the normal (a, b, c) has the area hypot(a*y*z, b*x*z, c*x*y) / 8, and under spacing (x, y)
the normal (a, b) has the length hypot(a*y, b*x) / 8. An element's size is the sum over its facets.
"""

from collections.abc import Mapping
from typing import TypeAlias

Facets: TypeAlias = tuple[tuple[int, ...], ...]

NORMAL_SCALE = 8

# Each table has a word for each code of the lower half, and a sign for each facet: a digit if it faces a
# corner of the cell, a small letter if it faces an edge, and a capital if it faces a side.
_SEGMENTS = {"1": (4, 4), "A": (8, 0), "B": (0, 8)}
_SQUARES = "- 1 1 A 1 B 11 1"

_TRIANGLES = {
    "1": (1, 1, 1), "2": (2, 2, 2), "3": (3, 3, 3),
    "a": (0, 2, 2), "b": (2, 0, 2), "c": (2, 2, 0),
    "A": (4, 0, 0), "B": (0, 4, 0), "C": (0, 0, 4),
}  # fmt: skip
_CUBES = """
    -    1    1    cc   1    bb   11   12A  1    11   bb   12A  cc   12A  12A  AA
    1    aa   11   12B  11   12C  111  1122 11   1aa  1bb  13ab 1cc  13ac 112A 12A
    1    11   aa   12B  11   1bb  1aa  13ab 11   111  12C  1122 1cc  112A 13ac 12A
    cc   12B  12B  BB   1cc  13bc 112B 12B  1cc  112B 13bc 12B  cccc 1cc  1cc  cc
    1    11   11   1cc  aa   12C  1aa  13ac 11   111  1bb  112A 12B  1122 13ab 12A
    bb   12C  1bb  13bc 12C  CC   112C 12C  1bb  112C bbbb 1bb  13bc 12C  1bb  bb
    11   111  1aa  112B 1aa  112C aaaa 1aa  111  1111 112C 111  112B 111  1aa  11
    12A  1122 13ab 12B  13ac 12C  1aa  aa   112A 111  1bb  11   1cc  11   11   1
"""


def _by_code(table: str, normals: Mapping[str, tuple[int, ...]]) -> tuple[Facets, ...]:
    lower = tuple(tuple(normals[sign] for sign in word.strip("-")) for word in table.split())
    # A cell and its complement have the same surface.
    return lower + lower[::-1]


FACETS = {2: _by_code(_SQUARES, _SEGMENTS), 3: _by_code(_CUBES, _TRIANGLES)}
