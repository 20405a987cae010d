"""Write a workload with another number of images, by going round those of an existing one.

    python -m benchmarks.resizing SOURCE TARGET IMAGES

Image files are linked, not copied.
"""

import json
import sys
from collections import defaultdict
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from benchmarks.child import file_pairs


def resize(source: Path, target: Path, count: int) -> None:
    target.mkdir(parents=True, exist_ok=True)
    truth = json.loads((source / "gt.json").read_bytes()) if (source / "gt.json").exists() else None
    pairs = file_pairs(source) if (source / "gt").is_dir() else []
    for number, pair in enumerate(islice(cycle(pairs), count), start=1):
        for path in pair:
            link = target / path.parent.name / f"{number:07}{''.join(path.suffixes)}"
            link.parent.mkdir(exist_ok=True)
            link.symlink_to(path.resolve())
    if truth:
        order = list(islice(cycle(image["id"] for image in truth["images"]), count))
        for name, document in (
            ("gt.json", truth),
            ("pred.json", json.loads((source / "pred.json").read_bytes())),
        ):
            with (target / name).open("w") as stream:
                stream.writelines(_repeated(document, order))


def _repeated(document: Any, order: list[int]) -> Iterator[str]:
    """The text of a COCO data set or results list whose n-th image is the old image `order[n - 1]`."""
    if isinstance(document, list):
        yield "["
        for number, record in enumerate(_records(document, "image_id", order)):
            yield ", " * bool(number) + json.dumps(record)
        yield "]"
    else:
        annotations = enumerate(_records(document["annotations"], "image_id", order), start=1)
        lists = {
            "images": list(_records(document["images"], "id", order)),
            "annotations": [record | {"id": number} for number, record in annotations],
        }
        yield json.dumps(document | lists)


def _records(records: list[Any], key: str, order: list[int]) -> Iterator[Any]:
    by_image = defaultdict(list)
    for record in records:
        by_image[record[key]].append(record)
    for number, image in enumerate(order, start=1):
        for record in by_image[image]:
            yield (
                record | {key: number} | ({"file_name": f"{number:07}.png"} if "file_name" in record else {})
            )


if __name__ == "__main__":
    resize(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]))
