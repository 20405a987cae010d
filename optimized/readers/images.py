"""Decode an image file, whose form is told by its content and never by its name."""

from segcert.optimized.formats.files import File, decoding
from segcert.optimized.readers import png
from segcert.optimized.readers.picture import Picture, lossy
from segcert.reference.errors import InputError

_JPEG = b"\xff\xd8\xff"
_TIFF = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


def read_image(file: File, exact: bool = True) -> Picture:
    """Unless `exact`, lossy compression is accepted."""
    with decoding(file, "an image"):
        return decode_image(file.read(), file, exact)


def decode_image(data: bytes, name: object, exact: bool = True) -> Picture:
    if data.startswith(png.SIGNATURE):
        with decoding(name, "PNG"):
            return png.decode_png(data, name)
    if data.startswith(_TIFF):
        from segcert.optimized.readers.tiff import decode_tiff

        with decoding(name, "TIFF"):
            return decode_tiff(data, name, exact)
    if data.startswith(_JPEG) and exact:
        raise lossy(name, "JPEG")
    if data.startswith((b"BM", b"GIF8", _JPEG)):
        from segcert.optimized.readers.bitmaps import decode_bitmap

        with decoding(name, "BMP, GIF or JPEG"):
            return decode_bitmap(data, name)
    if not data:
        raise InputError(f"{name} is empty. Write or copy it again.")
    if data.startswith(b"version https://git-lfs"):
        raise InputError(f"{name} is a Git LFS pointer, not the file itself. Run `git lfs pull`.")
    raise InputError(
        f"{name} is damaged, or is in no form that segcert reads. "
        "Save it as PNG; label maps may also be TIFF, BMP, GIF, .npy, .mat, NIfTI, NRRD or MetaImage."
    )
