import json

import pytest

from segcert import protocols
from segcert.conformance.families import FAMILIES


@pytest.mark.parametrize("family", FAMILIES)
def test_every_listed_preset_and_value_can_be_set(family):
    listed, described = protocols(family).families[family], FAMILIES[family]
    for preset, values in listed.presets.items():
        assert described.protocol(None, values) == described.protocol(preset)
    for name, convention in listed.conventions.items():
        for value in convention.meanings.keys() - {"N"}:
            assert value in str(described.protocol(None, {name: value}).as_dict()[name])


def test_json_lists_all_families_and_the_numbering_of_data_sets(cli):
    document = json.loads(cli("protocols", "--json")[1])
    assert (document["format"], list(document["families"])) == ("segcert.protocols/1", list(FAMILIES))
    assert document["datasets"]["cityscapes"]["label_map"]["26"] == 13


def test_the_table_shows_how_a_preset_differs_and_marks_the_default(cli):
    code, printed, _ = cli("protocols", "contour")
    assert code == 0
    assert "percentile=pooled, one_empty=raise, both_empty=raise" in printed
    assert "face-rim *" in printed


def test_an_unknown_family_exits_2(cli):
    assert cli("protocols", "boxes")[:2] == (2, "")
