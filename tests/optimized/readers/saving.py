"""Write label maps in the forms that people have them."""

import struct
import zlib

import nibabel
import numpy as np
from PIL import Image

LABELS = np.array([[0, 1, 2, 3, 0, 1, 2], [3, 3, 0, 0, 1, 1, 2], [2, 2, 2, 1, 0, 3, 3]], np.uint8)
PALETTE = np.array([[0, 0, 0], [128, 0, 0], [0, 128, 0], [128, 128, 0]], np.uint8)


def save(path, labels, palette=None, **options):
    """An image, or by its extension a .npy or NIfTI file. Lists become uint8."""
    path.parent.mkdir(parents=True, exist_ok=True)
    labels = labels if isinstance(labels, np.ndarray) else np.array(labels, np.uint8)
    if path.suffix == ".npy":
        np.save(path, labels)
    elif ".nii" in path.suffixes:
        nibabel.save(nibabel.Nifti1Image(labels, options.get("affine", np.eye(4))), path)
    else:
        image = Image.fromarray(labels)
        if palette is not None:
            image.putpalette(np.asarray(palette, np.uint8).tobytes())
        image.save(path, **options)
    return path


def save_pairs(folder, *pairs, suffix=".png"):
    """The folders of truth and predictions, with images named a, b..."""
    for name, (truth, pred) in zip("abcdefghijklmnopqrstuvwxyz", pairs, strict=False):
        save(folder / "gt" / f"{name}{suffix}", truth)
        save(folder / "pred" / f"{name}{suffix}", pred)
    return folder / "gt", folder / "pred"


def png_bytes(width, height, depth, colour_type, rows, extra=(), interlaced=False):
    """A PNG put together by its specification, for forms that Pillow does not write."""
    header = struct.pack(">IIBBBBB", width, height, depth, colour_type, 0, 0, interlaced)
    pixels = zlib.compress(b"".join(b"\0" + row for row in rows))
    chunks = [(b"IHDR", header), *extra, (b"IDAT", pixels), (b"IEND", b"")]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        for kind, data in chunks
    )


def packed_rows(labels, depth):
    bits = np.unpackbits(labels[..., None], axis=-1)[..., 8 - depth :]
    return [np.packbits(row).tobytes() for row in bits]
