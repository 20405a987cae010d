"""Turn a case's data into the forms that candidates take. A reproducer carries the functions that it uses."""

from __future__ import annotations

import copy
import functools
import json
import shutil
import struct
import tempfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np


class CannotAsk(Exception):
    """This case cannot be put into the form that the candidate takes."""


def each_array(value: Any, change: Callable[[Any], Any]) -> Any:
    if isinstance(value, dict):
        return {key: each_array(item, change) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return type(value)(each_array(item, change) for item in value)
    return change(value) if isinstance(value, np.ndarray) else value


def zoomed(value: Any, rows: int, columns: int) -> Any:
    """A copy in which each pixel is a block of so many rows and columns."""

    def enlarge(array: Any) -> Any:
        return array.repeat(columns, -1).repeat(rows, -2) if array.ndim > 1 else array.copy()

    return each_array(value, enlarge)


def fortran(value: Any) -> Any:
    return each_array(value, np.asfortranarray)


def strided(value: Any) -> Any:
    """Every second column of a wider array, with zeros between."""
    return each_array(value, lambda array: np.stack([array, np.zeros_like(array)], -1)[..., 0])


def read_only(value: Any) -> Any:
    return each_array(value, lambda array: np.lib.stride_tricks.as_strided(array, writeable=False))


def tensor(value: Any) -> Any:
    import torch

    return each_array(value, torch.from_numpy)


def duplicate(metric: Any) -> Any:
    """An object that is built already is copied, so that no call sees the state of another."""
    return copy.deepcopy(metric)


def one_hot(labels: Any, num_classes: int, dtype: Any = None) -> Any:
    """(N, H, W) labels as (N, C, H, W) planes."""
    if labels.size and not 0 <= labels.min() <= labels.max() < num_classes:
        raise CannotAsk("a label outside the classes has no plane")
    if labels.size * num_classes * np.dtype(dtype or labels.dtype).itemsize > 2**30:
        raise MemoryError("the planes would take over 1 GiB")
    classes = np.arange(num_classes).reshape(-1, *[1] * (labels.ndim - 1))
    return (labels[:, None] == classes).astype(dtype or labels.dtype)


def with_void_plane(labels: Any, num_classes: int) -> Any:
    """(N, H, W, C + 1) planes. The last is for the ignore label, and stays empty."""
    return channels_last(np.pad(one_hot(labels, num_classes, np.float32), [(0, 0), (0, 1), (0, 0), (0, 0)]))


def class_to_ignore(ignore_index: Any, num_classes: int, *maps: Any) -> list[int]:
    """For code that can ignore only one of its classes: that class, if there is one."""
    if ignore_index is not None and 0 <= ignore_index < num_classes:
        return [ignore_index]
    if any((each == ignore_index).any() for each in maps):
        raise CannotAsk("it can ignore only one of its classes")
    return []


def last_to_ignore(ignore_index: Any, num_classes: int) -> Any:
    """For code whose ignore label comes after the classes that it scores."""
    if ignore_index is not None and ignore_index < num_classes - 1:
        raise CannotAsk("its ignore label comes after the classes")
    return max(255, num_classes) if ignore_index is None else ignore_index


def mask(labels: Any, dtype: Any) -> Any:
    if ((labels != 0) & (labels != 1)).any():
        raise CannotAsk("a binary mask holds only 0 and 1")
    return labels.astype(dtype)


def occupied(values: Any) -> Any:
    if not (values > 0).any():
        raise CannotAsk("it also measures a distance, and so refuses an empty mask")
    return values


def certain(planes: Any) -> Any:
    """Logits whose float32 softmax and sigmoid are exactly these zeros and ones."""
    return np.where(planes, np.float32(20), np.float32(-200))


def channels_last(planes: Any) -> Any:
    return np.moveaxis(planes, 1, -1).copy()


def pixel_rows(planes: Any) -> Any:
    """(N, C, H, W) as one row a pixel."""
    return channels_last(planes).reshape(-1, planes.shape[1])


def coco_objects(truth: Any, pred: Any = None) -> Any:
    """The truth, or the results if they are given, as an object of pycocotools."""
    from pycocotools.coco import COCO

    dataset = COCO(json_file({"info": {}, **truth}, "truth"))
    if pred == []:
        raise CannotAsk("pycocotools cannot load empty results")
    return dataset if pred is None else dataset.loadRes(json_file(pred, "pred"))


@functools.cache
def _folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory()


def _place(name: str) -> Path:
    return Path(_folder().name, name)


def npy_file(array: Any, name: str) -> str:
    np.save(_place(f"{name}.npy"), array)
    return str(_place(f"{name}.npy"))


def json_file(value: Any, name: str) -> str:
    _place(f"{name}.json").write_text(json.dumps(each_array(value, np.ndarray.tolist)))
    return str(_place(f"{name}.json"))


def text_file(image: Any, name: str, separator: str) -> str:
    path = _place(name + (".csv" if separator == "," else ".txt"))
    np.savetxt(path, image, "%d", separator)
    return str(path)


def png_file(image: Any, name: str) -> str:
    """An 8-bit PNG: grey for (H, W), colour for (H, W, 3)."""
    if image.min() < 0 or image.max() > 255:
        raise CannotAsk("an 8-bit PNG holds 0 to 255")
    header = struct.pack(">IIBBBBB", image.shape[1], image.shape[0], 8, 2 * (image.ndim == 3), 0, 0, 0)
    rows = b"".join(b"\0" + row.tobytes() for row in image.astype(np.uint8))
    with _place(f"{name}.png").open("wb") as file:
        file.write(b"\x89PNG\r\n\x1a\n")
        for chunk in (b"IHDR" + header, b"IDAT" + zlib.compress(rows, 1), b"IEND"):
            file.write(struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)))
    return str(_place(f"{name}.png"))


def folder_of(images: Any, name: str, save: Callable[[Any, str], str]) -> str:
    shutil.rmtree(_place(name), ignore_errors=True)
    _place(name).mkdir()
    for number, image in enumerate(images):
        save(image, f"{name}/{number:04}")
    return str(_place(name))


def panoptic_files(images: Any, categories: Any, name: str) -> str:
    """A COCO panoptic JSON file, with its PNG folder beside it under the same stem."""
    ids = [image["ids"].astype(np.int64) for image in images]
    if any(each.max() >= 2**24 for each in ids):
        raise CannotAsk("a colour holds ids below 2^24")
    folder_of([each[..., None] >> np.array([0, 8, 16]) & 255 for each in ids], name, png_file)
    listed, annotations = [], []
    for number, image in enumerate(images):
        height, width = image["ids"].shape
        file_name = f"{number:04}.png"
        segments = [
            {"iscrowd": 0, "area": int((ids[number] == each["id"]).sum()), **each}
            for each in image["segments_info"]
        ]
        listed.append({"id": number + 1, "file_name": file_name, "height": height, "width": width})
        annotations.append({"image_id": number + 1, "file_name": file_name, "segments_info": segments})
    return json_file({"images": listed, "annotations": annotations, "categories": categories}, name)
