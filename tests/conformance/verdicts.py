"""What the tests of every family's faulty and honest implementations share."""

from segcert import certify
from segcert.conformance.model.conventions import conventions_of


def caught_by(check, metric, kind="defect", **options):
    """Mark a faulty implementation with the one finding that it must get."""

    def mark(candidate):
        candidate.expected = (check, kind)
        candidate.options = {"metric": metric, **options}
        return candidate

    return mark


def follows(metric, options=None, **conventions):
    """Mark an honest implementation with conventions that must be identified."""

    def mark(candidate):
        candidate.conventions = conventions
        candidate.options = {"metric": metric, **(options or {})}
        return candidate

    return mark


def marked(module):
    return [each for name, each in vars(module).items() if "options" in getattr(each, "__dict__", ())]


def grave(report):
    """The findings that fail a verdict, as (id, kind)."""
    return [(each.id, each.kind) for each in report.findings if each.kind != "note"]


def misidentified(candidate, protocol, **options):
    """What is wrong with the report on a candidate that follows the protocol; nothing, if all is well."""
    report = certify(candidate, **options)
    problems = [(each.id, each.proof) for each in report.findings if each.kind != "note"]
    truth = protocol.as_dict()
    for each in report.identification:
        value = truth[each.convention]
        tiny = isinstance(value, float) and isinstance(each.value, float) and abs(value - each.value) < 3e-4
        wrong_value = each.status == "identified" and value not in [each.value, *each.fits] and not tiny
        if wrong_value or each.status == "unexplained":
            problems.append((each.convention, value, each))
    assert {each.convention for each in report.identification} == set(conventions_of(protocol))
    assert any(each.status == "identified" for each in report.identification)
    return problems
