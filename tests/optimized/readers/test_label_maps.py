import gzip
import io
import pickle

import imagecodecs
import nibabel
import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from segcert import InputError
from segcert.optimized.formats.files import File
from segcert.optimized.readers.images import read_image
from segcert.optimized.readers.label_maps import Given, read_label_map
from tests.optimized.readers.saving import LABELS, PALETTE, packed_rows, png_bytes, save

BINARY = LABELS % 2
WIDE = LABELS.astype(np.uint16) * 300
VOLUME = np.stack([LABELS, LABELS[::-1], 3 - LABELS, LABELS, LABELS[:, ::-1]])
OPAQUE = np.full_like(LABELS, 255)
COLOURS = {0x000000: 0, 0x800000: 1, 0x008000: 2, 0x808000: 3}
BLACK_AND_WHITE = [[0, 0, 0], [255, 255, 255]]


def read(path, colours=None):
    return read_label_map(File(path), colours)


def written(path, data):
    path.write_bytes(data)
    return path


def refusal(path, colours=None):
    with pytest.raises(InputError) as error:
        read(path, colours)
    assert str(error.value).startswith(str(path))
    return str(error.value)


@pytest.mark.parametrize("suffix", [".png", ".tif", ".bmp", ".gif", ".npy", ".nii", ".nii.gz"])
def test_grey_values_are_the_labels(tmp_path, suffix):
    options = {"optimize": False} if suffix == ".gif" else {}
    assert np.array_equal(read(save(tmp_path / f"a{suffix}", LABELS * 60, **options)).labels, LABELS * 60)


@pytest.mark.parametrize("suffix", [".png", ".tif", ".bmp", ".gif"])
@pytest.mark.parametrize(("labels", "palette"), [(LABELS, PALETTE[::-1]), (BINARY, BLACK_AND_WHITE)])
def test_a_palette_image_gives_its_indices(tmp_path, suffix, labels, palette):
    found = read(save(tmp_path / f"a{suffix}", labels, palette))
    assert np.array_equal(found.labels, labels)
    assert np.array_equal(found.palette[: len(palette)], palette)


@pytest.mark.parametrize("suffix", [".png", ".tif", ".bmp", ".npy"])
def test_one_bit_gives_0_and_1(tmp_path, suffix):
    assert read(save(tmp_path / f"a{suffix}", BINARY > 0)).labels.tolist() == BINARY.tolist()


@pytest.mark.parametrize("depth", [2, 4, 8])
@pytest.mark.parametrize("colour_type", [0, 3])
def test_small_depths_are_not_stretched(tmp_path, depth, colour_type):
    extra = [(b"PLTE", PALETTE.tobytes()), (b"tRNS", b"\0")] if colour_type else [(b"tRNS", b"\0\1")]
    data = png_bytes(
        7, 3, depth, colour_type, packed_rows(LABELS, depth), [(b"gAMA", b"\0\0\xb1\x8f"), *extra]
    )
    assert np.array_equal(read(written(tmp_path / "a.png", data)).labels, LABELS)


def test_an_interlaced_png_is_put_together(tmp_path):
    data = png_bytes(2, 2, 8, 0, [b"\1", b"\2", b"\3\4"], interlaced=True)
    assert read(written(tmp_path / "a.png", data)).labels.tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize("channels", [1, 3])
def test_16_bits_keep_their_low_byte(tmp_path, channels):
    data = imagecodecs.png_encode(np.dstack([WIDE] * channels))
    assert np.array_equal(read(written(tmp_path / "a.png", data)).labels, WIDE)


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize(
    "planes",
    [[LABELS] * 3, [*[LABELS] * 3, OPAQUE], [LABELS, OPAQUE], [LABELS, OPAQUE * (LABELS > 0)]],
    ids=["rgb", "rgba", "alpha", "clear-background"],
)
def test_grey_may_be_saved_with_channels(tmp_path, suffix, planes):
    assert np.array_equal(read(save(tmp_path / f"a{suffix}", np.dstack(planes))).labels, LABELS)


def test_a_mask_in_the_alpha_channel_is_refused(tmp_path):
    assert "alpha" in refusal(save(tmp_path / "a.png", np.dstack([0 * LABELS, 255 * BINARY])))


@pytest.mark.parametrize(
    "options",
    [
        {"compression": "lzw"},
        {"compression": "zlib", "tile": (16, 16), "bigtiff": True},
        {"byteorder": ">"},
        {"imagej": True},
        {"ome": True},
        {"metadata": None},
    ],
    ids=str,
)
def test_the_pages_of_a_tiff_are_a_volume(tmp_path, options):
    tifffile.imwrite(tmp_path / "a.tif", VOLUME.astype(np.uint16), **options)
    assert np.array_equal(read(tmp_path / "a.tif").labels, VOLUME)


@pytest.mark.parametrize("shape", [(1, 7, 6), (7, 6, 1)])
def test_spare_axes_of_a_tiff_do_not_matter(tmp_path, shape):
    labels = np.arange(42).reshape(7, 6)
    tifffile.imwrite(tmp_path / "a.tif", labels.reshape(shape))
    assert np.array_equal(read(tmp_path / "a.tif").labels, labels)


def test_pages_appended_one_by_one_are_a_volume_and_a_thumbnail_is_no_page(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as writer:
        for page in VOLUME:
            writer.write(page)
        writer.write(LABELS[::2, ::2], subfiletype=1)
    assert np.array_equal(read(tmp_path / "a.tif").labels, VOLUME)


def test_tiff_pages_of_different_sizes_are_refused(tmp_path):
    path = save(tmp_path / "a.tif", LABELS, save_all=True, append_images=[Image.new("L", (5, 5))])
    assert "different sizes" in refusal(path)


@pytest.mark.parametrize(
    ("name", "options"), [("a.jpg", {}), ("a.png", {"format": "JPEG"}), ("a.tif", {"compression": "jpeg"})]
)
def test_lossy_data_is_refused_under_any_name(tmp_path, name, options):
    assert "lossy" in refusal(save(tmp_path / name, LABELS, **options))


@pytest.mark.parametrize("dtype", ["int8", "int64", "uint64", ">i4", "float16", "float64"])
@pytest.mark.parametrize("shape", [(3, 7), (3, 7, 1), (1, 3, 7), (1, 1, 3, 7, 1)])
def test_types_and_spare_axes_of_an_array_do_not_matter(tmp_path, dtype, shape):
    labels = read(save(tmp_path / "a.npy", np.asfortranarray(LABELS.reshape(shape), dtype))).labels
    assert labels.dtype == np.uint8
    assert np.array_equal(labels, LABELS)


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ([[0, 2.5]], "2.5"),
        ([[0, -0.5]], "-0.5"),
        ([[0, np.nan]], "nan"),
        ([[0, np.inf]], "inf"),
        ([[0, 2**32]], "4294967296"),
        ([["road"]], "no plain numbers"),
        ([0, 1], "two or three axes"),
        (np.zeros((2, 2, 2, 2)), "argmax"),
        (np.zeros((0, 3)), "none empty"),
    ],
)
def test_what_is_no_label_map_is_refused(tmp_path, values, cause):
    assert cause in refusal(save(tmp_path / "a.npy", np.array(values)))


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def test_nothing_is_unpickled(tmp_path):
    trap = Trap(tmp_path / "sprung")
    assert "pickled" in refusal(save(tmp_path / "a.npy", np.array([[trap]])))
    assert "no form that segcert reads" in refusal(written(tmp_path / "b.npy", pickle.dumps(trap)))
    assert not trap.path.exists()


def test_colours_need_a_table(tmp_path):
    assert "--colours" in refusal(save(tmp_path / "a.png", PALETTE[LABELS]))


@pytest.mark.parametrize("suffix", [".png", ".tif", ".bmp", ".npy"])
def test_colours_are_read_by_the_table(tmp_path, suffix):
    assert np.array_equal(read(save(tmp_path / f"a{suffix}", PALETTE[LABELS]), COLOURS).labels, LABELS)


def test_colour_planes_of_a_tiff_are_channels(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.moveaxis(PALETTE[LABELS], -1, 0), photometric="rgb")
    assert np.array_equal(read(tmp_path / "a.tif", COLOURS).labels, LABELS)


def test_with_a_table_a_palette_is_read_by_colour_and_grey_by_value(tmp_path):
    assert np.array_equal(read(save(tmp_path / "a.png", 3 - LABELS, PALETTE[::-1]), COLOURS).labels, LABELS)
    assert np.array_equal(read(save(tmp_path / "a.bmp", LABELS), COLOURS).labels, LABELS)


def test_an_unknown_colour_is_named(tmp_path):
    message = refusal(save(tmp_path / "a.png", np.ascontiguousarray(PALETTE[LABELS][..., ::-1])), COLOURS)
    assert "(0, 0, 128)" in message
    assert "BGR" in message


def test_rgb_looks_up_a_palette_and_drops_alpha(tmp_path):
    for path in (
        save(tmp_path / "a.png", LABELS, PALETTE),
        save(tmp_path / "b.png", np.dstack([PALETTE[LABELS], OPAQUE])),
    ):
        assert np.array_equal(read_image(File(path)).rgb(), PALETTE[LABELS])


@pytest.mark.parametrize("kind", [nibabel.Nifti1Image, nibabel.Nifti2Image])
@pytest.mark.parametrize(("unit", "scale"), [("mm", 1), ("unknown", 1), ("meter", 1000), ("micron", 0.001)])
def test_nifti_spacing_is_in_millimetres_for_the_axes_that_remain(tmp_path, kind, unit, scale):
    image = kind(LABELS[:, None, :, None], np.diag([-0.5, 9, 2, 1]))
    image.header.set_xyzt_units(unit, "sec")
    nibabel.save(image, tmp_path / "a.nii.gz")
    found = read((tmp_path / "a.nii.gz").rename(tmp_path / "A.NII.GZ"))
    assert np.array_equal(found.labels, LABELS)
    assert found.grid.spacing == pytest.approx((0.5 * scale, 2 * scale))
    assert found.grid.orientation == "LAS"


def test_whole_numbers_survive_the_scaling_of_a_nifti_writer(tmp_path):
    for name, values in (("hard", VOLUME * 1.75 // 1), ("soft", VOLUME / 3)):
        nibabel.save(nibabel.Nifti1Image(values, np.eye(4), dtype=np.int16), tmp_path / f"{name}.nii")
    assert not np.array_equal(nibabel.load(tmp_path / "hard.nii").get_fdata(), VOLUME * 1.75 // 1)
    assert np.array_equal(read(tmp_path / "hard.nii").labels, VOLUME * 1.75 // 1)
    assert "whole numbers" in refusal(tmp_path / "soft.nii")


def oversized(suffix):
    if suffix == ".png":
        return png_bytes(60_000, 60_000, 8, 0, [bytes(60_000)])
    stream = io.BytesIO()
    if suffix == ".nii.gz":
        header = nibabel.Nifti1Header()
        header.set_data_shape((3000, 3000, 3000))
        return gzip.compress(header.binaryblock + bytes(100))
    Image.fromarray(LABELS).save(stream, "BMP" if suffix == ".bmp" else "TIFF")
    data = bytearray(stream.getvalue())
    for start in (18, 22 if suffix == ".bmp" else 30):
        data[start : start + 4] = (60_000).to_bytes(4, "little")
    return data


@pytest.mark.parametrize("suffix", [".png", ".tif", ".bmp", ".nii.gz"])
def test_a_header_past_the_pixel_limit_is_refused(tmp_path, suffix):
    assert "limit is 1,000,000,000" in refusal(written(tmp_path / f"a{suffix}", oversized(suffix)))


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    tifffile.imwrite(folder / "stack.tif", VOLUME, imagej=True)
    pages = [Image.fromarray(page) for page in VOLUME[1:]]
    save(folder / "pages.tif", VOLUME[0], save_all=True, append_images=pages)
    for name in ("a.png", "a.tif", "a.bmp", "a.gif"):
        save(folder / name, LABELS, PALETTE)
    save(folder / "rgb.png", np.dstack([LABELS] * 3))
    for name in ("a.npy", "a.nii", "a.nii.gz"):
        save(folder / name, VOLUME)
    return {path: (path.read_bytes(), read(path).labels) for path in sorted(folder.iterdir())}


def outcome(path, data):
    try:
        return read(written(path, data)).labels
    except InputError as error:
        return error


def test_a_cut_off_file_is_refused_unless_all_its_labels_are_there(samples):
    for path, (data, labels) in samples.items():
        for length in range(0, len(data), max(len(data) // 60, 1)):
            found = outcome(path, data[:length])
            assert str(path) in str(found) or np.array_equal(found, labels), (path.name, length)


@settings(max_examples=300)
@given(st.data())
def test_any_damage_gives_a_label_map_or_an_input_error(samples, draws):
    path = draws.draw(st.sampled_from(list(samples)))
    data = bytearray(samples[path][0])
    places = st.integers(0, min(len(data), 360) - 1)
    for place, byte in draws.draw(st.lists(st.tuples(places, st.integers(0, 255)), min_size=1, max_size=4)):
        data[place] = byte
    found = outcome(path, data)
    if isinstance(found, InputError):
        assert str(path) in str(found)
    elif path.name.endswith((".png", ".gz")):
        assert np.array_equal(found, samples[path][1]), "these forms have checksums"
    else:
        assert found.dtype.kind in "iu"
        assert found.ndim in (2, 3)


def test_a_packed_volume_with_surplus_bytes_still_has_its_checksum_compared(tmp_path):
    save(tmp_path / "a.nii", VOLUME)
    packed = gzip.compress((tmp_path / "a.nii").read_bytes() + bytes(50))
    assert np.array_equal(outcome(tmp_path / "a.nii.gz", packed), VOLUME)
    assert "damaged" in str(outcome(tmp_path / "a.nii.gz", packed[:-8] + bytes(4) + packed[-4:]))


def test_a_tiff_whose_pages_form_a_circle_is_refused(tmp_path):
    save(tmp_path / "a.tif", LABELS)
    data = bytearray((tmp_path / "a.tif").read_bytes())
    first = int.from_bytes(data[4:8], "little")
    link = first + 2 + 12 * int.from_bytes(data[first : first + 2], "little")
    data[link : link + 4] = data[4:8]
    assert "damaged" in str(outcome(tmp_path / "a.tif", data))


def test_a_ragged_list_is_refused():
    with pytest.raises(InputError, match=r"truth\[0\] cannot be read"):
        read_label_map(Given("truth[0]", [[0, 1], [0]]))
