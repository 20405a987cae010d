"""What the objects family leaves unjudged."""

import pytest

from segcert import InputError, certify
from tests.conformance.plain_objects import assigned, masks


def test_an_f1_by_another_rule_of_matching_is_not_accused():
    def f_score(y_true, y_pred):
        true, pred = masks(y_true), masks(y_pred)
        covers = 2 * true @ pred.T > true.sum(axis=1)[:, None]
        return 2 * len(assigned(covers * 1.0, covers)) / max(len(true) + len(pred), 1)

    with pytest.raises(InputError) as refusal:
        certify(f_score)
    assert "swapped" not in str(refusal.value)
