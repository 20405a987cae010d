import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from segcert import InputError
from segcert.optimized.readers.class_tables import read_class_names, read_colours
from segcert.optimized.readers.renumbering import read_renumbering

NAMES = {0: "sky", 1: "traffic light", 2: "car"}
COLOURS = {0x000000: 0, 0x804080: 1, 0x0000FF: 2}
RECORDS = [
    {"id": 2, "name": "car", "color": [0, 0, 255]},
    {"id": 0, "name": "sky", "color": [0, 0, 0]},
    {"id": 1, "name": "traffic light", "color": "#804080"},
]
WITH_BOTH = {
    "header": "id,name,r,g,b\n2,car,0,0,255\n0,sky,0,0,0\n1,traffic light,128,64,128\n",
    "spreadsheet": "\ufeffsep=;\r\nClasses 2024;;\r\n;;\r\nName;Hex;ID\r\n"
    'sky;#000000;0\r\n"traffic light";804080;1.0\r\ncar;#0000FF;2\r\n',
    "by position": "name, r, g, b\nsky, 0, 0, 0\ntraffic light, 128, 64, 128\ncar, 0, 0, 255",
    "tuples": "class\tlabel\tcolor\n0\tsky\t(0, 0, 0)\n1\ttraffic light\t(128, 64, 128)\n2\tcar\t(0, 0, 255)",
    "CamVid": "0 0 0\t\tsky\n128 64 128\ttraffic light\n0 0 255\tcar\n",
    "CVAT": "# label:color_rgb:parts:actions\nsky:0,0,0::\ntraffic light:128,64,128::\ncar:0,0,255::\n",
    "ITK-SNAP": '####\n    0   0   0   0  0 0 0  "sky"\n    1 128  64 128  1 1 1  "traffic light"\n'
    '    2 0 0 255 1 1 1 "car"',
    "Slicer": "0 sky 0 0 0 0\n1 traffic light 128 64 128 255\n2 car 0 0 255 255\n",
    "COCO": json.dumps({"images": [], "categories": RECORDS}),
    "mmsegmentation": {"classes": list(NAMES.values()), "palette": [[0, 0, 0], [128, 64, 128], [0, 0, 255]]},
    "by name": json.dumps({"sky": [0, 0, 0], "traffic light": [128, 64, 128], "car": "#0000ff"}),
}


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    """Text goes into a file, and other data is passed as it is."""
    path = tmp_path_factory.mktemp("tables") / "table.txt"

    def write(content):
        if not isinstance(content, str | bytes):
            return content
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.mark.parametrize("form", WITH_BOTH)
def test_the_tables_of_labelling_tools_give_colours_and_names(table, form):
    assert read_colours(table(WITH_BOTH[form])) == COLOURS
    assert read_class_names(table(WITH_BOTH[form]), 3, 255) == NAMES


@pytest.mark.parametrize(
    "content",
    [
        "0,0,0\n128,64,128\n0,0,255",
        "My colours\n2 0 0 255\n1 128 64 128\n0 0 0 0",
        "0: #000000\n1: #804080\n2: #0000ff",
        "#000000\n#804080\n#0000ff",
        "r,g,b,class\n0,0,255,2\n128,64,128,1\n0,0,0,0",
        "[[0, 0, 0], [128, 64, 128], [0, 0, 255]]",
        '{"0,0,0": 0, "128,64,128": 1, "0,0,255": 2}',
        {1: (128, 64, 128), 2: (0, 0, 255), 0: (0, 0, 0)},
        {(128, 64, 128): 1, (0, 0, 255): 2, (0, 0, 0): 0},
        np.array([[0, 0, 0], [128, 64, 128], [0, 0, 255]], np.uint8),
    ],
)
def test_colours_without_names(table, content):
    assert read_colours(table(content)) == COLOURS


@pytest.mark.parametrize(
    "content",
    [
        "sky\ntraffic light\n\ncar\n",
        "name\nsky\ntraffic light\ncar",
        "sky, traffic light, car",
        "2: car\n0: sky\n1: traffic light\n255: void",
        "Nr,Klasse\n0,sky\n1,traffic light\n2,car",
        "sky 0\ntraffic light 1\ncar 2",
        '["sky", "traffic light", "car"]',
        '{"id2label": {"0": "sky", "1": "traffic light", "2": "car"}}',
        '{"labels": {"sky": 0, "traffic light": 1, "car": 2}, "name": "nnU-Net"}',
        ("sky", "traffic light", "car"),
    ],
)
def test_names_without_colours(table, content):
    assert read_class_names(table(content), None, 255) == NAMES


@pytest.mark.parametrize(
    "names",
    [
        ["class 1", "class 2"],
        ["background", "grade 1", "grade 2"],
        ["background", "4x4", "3d print"],
        ["building, edifice", "sky"],
        ["red", "green", "blue"],
        ["[red]", "<script>", "=1+1"],
        ["0", "1", "2"],
    ],
)
def test_a_name_a_line_is_taken_as_it_stands(table, names):
    assert read_class_names(table("\n".join(names)), len(names), 255) == dict(enumerate(names))


@pytest.mark.parametrize(
    "content",
    [
        "7,0\n8,1\n255,-1",
        "7.0e+00 0.0e+00\n8.0e+00 1.0e+00\n2.55e+02 -1.0e+00",
        "Label map\nfrom;to\n7;0\n8;1\n255;ignore",
        "name\ttrainId\tid\nroad\t0\t7\nwalk\t1\t8\nvoid\t-1\t255",
        "7 -> 0  # road\n8: 1\n255 = -1",
        "7 0 road\n8 1 walk\n255 -1 void",
        '{"7": 0, "8": 1.0, "255": -1}',
        "[[7, 0], [8, 1], [255, -1]]",
        {7: 0, np.uint8(8): np.int64(1), 255: -1},
    ],
)
def test_label_maps(table, content):
    assert read_renumbering("--label-map", table(content), -1) == {7: 0, 8: 1, 255: -1}


READERS = {
    "colours": read_colours,
    "names": lambda table: read_class_names(table, 3, 255),
    "map": lambda table: read_renumbering("--label-map", table, 255),
}


@pytest.mark.parametrize(
    ("reader", "content", "message"),
    [
        ("colours", "0,0,0,0\n1,0,0,0", r"line 2 gives the colour \(0, 0, 0\) to label 1"),
        ("colours", "0,0,0,0\n1,9,9,9\n2,0,0,256", "line 3"),
        ("colours", "black\n9,9,9\n1,2,3", "line 1"),
        ("colours", "0,0,0\n1,9,9,9", "differ in having an id"),
        ("colours", "id,r,g,b\n0,0.5,0.5,0.5", "line 2 gives no colour"),
        ("colours", "[[0, 0", "not JSON"),
        ("colours", "id,trainId,r,g,b\n7,0,1,2,3", "an id and a train id"),
        ("names", "road\ncar", "2 names for 3 classes"),
        ("names", "1,road\n2,car\n3,bus", "line 3 names class 3"),
        ("names", "0,road\n0,car", "already 'road'"),
        ("names", "Straße\nb\nc".encode("cp1252"), "not UTF-8"),
        ("names", " \n", "is empty"),
        ("map", "7,0\n7,1", "line 2 maps 7 to 1, but also to 0"),
        ("map", "from,to\n#REF!,0\n8,1", "line 2"),
        ("map", "7,0,3", "line 1"),
        ("map", "from,to\n7,road", "line 2"),
        ("map", "7,0.5", "not both labels"),
    ],
)
def test_a_doubtful_table_is_refused_with_its_line(table, reader, content, message):
    with pytest.raises(InputError, match=message) as error:
        READERS[reader](table(content))
    assert "table.txt" in str(error.value)


_WORDS = ["0", "1", "255", "-1", "1e400", "9" * 30, "id", "name", "r", "g", "b", "from", "to", "#00ff00", "x"]
_TEXT = st.lists(st.sampled_from([*_WORDS, *',;:= \t\n\r"()[]{}\0²'])).map("".join)
_DATA = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(_WORDS),
    lambda inner: (
        st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from([*_WORDS, "labels", "color"]), inner)
    ),
    max_leaves=8,
)


@settings(max_examples=150)
@given(_TEXT | _DATA.map(json.dumps) | st.binary())
def test_any_table_gives_labels_or_an_input_error(table, content):
    for reader in READERS.values():
        try:
            found = reader(table(content))
        except InputError:
            continue
        assert all(type(key) is int and type(value) in (int, str) for key, value in found.items())


@pytest.mark.parametrize(
    "content", ["names:\n  0: sky\n  1: traffic light\n  2: car", "__ignore__\nsky\ntraffic light\ncar"]
)
def test_a_first_line_that_is_no_class_shifts_and_changes_no_name(table, content):
    assert read_class_names(table(content), None, 255) == NAMES
