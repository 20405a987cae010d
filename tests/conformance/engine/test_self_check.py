"""Self-certification passes, and would not if an implementation were wrong."""

import json
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from segcert import fixtures
from segcert.conformance import strategies
from segcert.conformance.engine.check_log import CheckLog
from segcert.conformance.engine.self_check import SelfCheck
from segcert.conformance.families import FAMILIES
from segcert.conformance.model.suite import Oracle
from segcert.reference.errors import InputError
from tests.fixtures.agreement import differences, entries

SEMANTIC = FAMILIES["semantic"]


@pytest.mark.slow
@pytest.mark.parametrize("family", FAMILIES.values(), ids=FAMILIES)
def test_segcert_certifies_itself(family, cli, tmp_path):
    code, printed, _ = cli("certify", "--metric", family.metrics[0], "--out", tmp_path, "--json")
    report = json.loads(printed)
    assert (code, report["findings"]) == (0, [])
    ran = {check["id"].partition(".")[2] for check in report["results"] if check["outcome"] == "passed"}
    assert ran >= {"optimized", "merging", "threads", "fresh_process", "image_order", "fixtures.reference"}
    assert ran >= {f"oracle.{each.name}" for each in family.suite.oracles}
    assert max(each["largest"] for each in report["deviations"]) <= 1e-12


@pytest.mark.parametrize("name", FAMILIES)
@settings(max_examples=40)
@given(data=st.data())
def test_the_implementations_agree_on_any_case_under_any_protocol(name, data):
    suite = FAMILIES[name].suite
    case, protocol = data.draw(strategies.cases(name)), data.draw(strategies.protocols(name))
    try:
        expected = suite.reference(case, protocol)
    except InputError:
        with pytest.raises(InputError):
            suite.accumulate(case, protocol).compute()
    else:
        assert not differences(entries(expected), entries(suite.accumulate(case, protocol).compute()))


def failed_checks(subject, spoil):
    check = SelfCheck(SEMANTIC, CheckLog("semantic"), seed=0, cases=16)
    model = check.models[subject]
    check.models[subject] = lambda case, protocol: spoil(model(case, protocol))
    check.run()
    return {each.id.partition(".")[2] for each in check.log.checks if each.outcome == "failed"}


def test_an_error_in_the_eleventh_decimal_is_caught_three_ways():
    def spoil(result):
        return replace(result, metrics=result.metrics | {"miou": (result.metrics["miou"] or 0) - 1e-11})

    assert failed_checks("optimized", spoil) >= {"optimized", "fixtures.optimized", "oracle.scikit-learn"}


def test_a_wrong_count_in_the_reference_is_caught():
    def spoil(result):
        return replace(result, counts=result.counts | {"fp": [each + 1 for each in result.counts["fp"]]})

    assert failed_checks("reference", spoil) >= {"optimized", "oracle.scikit-learn"}


def test_an_oracle_that_is_not_installed_is_named_and_never_passed(monkeypatch):
    monkeypatch.setitem(vars(SEMANTIC.suite), "oracles", [Oracle("no-such-oracle", None)])
    check = SelfCheck(SEMANTIC, CheckLog("semantic"), seed=0, cases=8)
    check.run()
    (missing,) = [each for each in check.log.checks if "oracle" in each.id]
    assert (missing.outcome, "no-such-oracle is not installed" in missing.detail) == ("not_run", True)


def test_a_sound_run_passes_and_says_how_many_cases_each_check_had():
    check = SelfCheck(SEMANTIC, CheckLog("semantic"), seed=0, cases=16)
    check.run()
    cases = {each.id.partition(".")[2]: each.cases for each in check.log.checks}
    assert {each.outcome for each in check.log.checks} == {"passed"}
    assert [cases[name] for name in ("optimized", "oracle.scikit-learn", "merging", "image_order")] == [
        16,
        16,
        2,
        2,
    ]
    assert cases["fixtures.optimized"] == sum(len(each.expected) for each in fixtures.load("semantic"))


def test_a_refusal_by_one_implementation_alone_is_caught():
    def refuse(result):
        raise InputError("no")

    assert failed_checks("optimized", refuse) >= {"optimized", "fixtures.optimized"}


def test_a_broken_law_and_a_merge_that_differs_are_caught():
    def spoil(result):
        return replace(result, metrics=result.metrics | {"miou": 0.5})

    assert failed_checks("optimized", spoil) >= {"perfect", "merging"}
    assert "merging" not in failed_checks("reference", spoil)
