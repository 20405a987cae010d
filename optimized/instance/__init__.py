"""COCO AP and AR, from runs and columns."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from segcert.optimized.accumulator import Accumulator
from segcert.optimized.formats.coco import CocoSet, read_coco
from segcert.optimized.instance.cautions import cautions
from segcert.optimized.instance.exports import export_cautions
from segcert.optimized.instance.lvis import under_rules
from segcert.optimized.instance.measuring import measure
from segcert.optimized.instance.ranking import Ranking
from segcert.optimized.instance.summary import Summary, reported_caps
from segcert.optimized.instance.tables import Piece, joined
from segcert.reference.errors import InputError
from segcert.reference.protocols import InstanceProtocol
from segcert.reference.results import Result


class InstanceAccumulator(Accumulator[InstanceProtocol, Piece]):
    """The COCO and LVIS numbers, and AP by class. It keeps a few numbers for each result, and no masks.

    >>> square = {"image_id": 1, "category_id": 7, "segmentation": [[1, 1, 5, 1, 5, 5, 1, 5]]}
    >>> truth = {"images": [{"id": 1, "height": 8, "width": 8}], "categories": [{"id": 7}]}
    >>> accumulator = InstanceAccumulator()
    >>> accumulator.update(truth | {"annotations": [square]}, [square | {"score": 0.9}])
    >>> accumulator.compute().metrics["ar100"]
    1.0
    """

    _protocol_type = InstanceProtocol
    _part_type = Piece

    def __init__(self, protocol: InstanceProtocol | str | None = None) -> None:
        super().__init__(protocol)
        reported_caps(self.protocol)  # Refuses caps that cannot be reported, before any work is done.

    def update(self, truth: Any, pred: Any) -> None:
        """Add a COCO data set of some images, and all results on those images.

        Every update lists the same categories. Records of other categories are left out, with a warning.
        """
        coco = truth if isinstance(truth, CocoSet) else read_coco(truth, pred, skip_unknown_categories=True)
        pieces = [measure(piece.loaded(), self.protocol) for piece in coco.pieces()]
        self._add(pieces, (str(image.id) for image in coco.images))

    def compute(self) -> Result:
        if not self._parts:
            raise InputError("There are no images to score. Give a truth that lists at least one.")
        tables = joined(self._parts)
        judged = under_rules(tables, self.protocol)
        summary = Summary(judged, Ranking.by_score(judged.detections), self.protocol)
        return summary.result([*cautions(summary), *export_cautions(tables, self._parts, self.protocol)])

    def classes(self) -> Sequence[tuple[int | str, str]]:
        return [(key, str(key)) for piece in self._parts[:1] for key in json.loads(piece.categories)]

    def _add(self, parts: Sequence[Piece], names: Iterable[str | None]) -> None:
        listings = list(dict.fromkeys(piece.categories for piece in (*self._parts[:1], *parts)))
        if len(listings) > 1:
            raise InputError(
                f"One part of the truth lists the categories {listings[0]:.200} and another "
                f"{listings[1]:.200}. Give every part the same list, in the same order."
            )
        super()._add(parts, names)
