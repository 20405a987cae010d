import json
import math

import pytest

from segcert.conformance.model.documents import to_json


@pytest.mark.parametrize(
    ("value", "stored"),
    [(math.inf, "inf"), (math.nan, None), (10**40, 10**40), ("é😀", "é😀"), ("a\udc80.png", "a\udc80.png")],
    ids=["infinity", "nan", "huge id", "accents", "undecodable file name"],
)
def test_any_value_is_written_as_strict_indented_json(value, stored):
    assert to_json({"rows": [value, []]}) == json.dumps({"rows": [stored, []]}, indent=2) + "\n"
