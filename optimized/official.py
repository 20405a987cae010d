"""Tell the user when `standard` and the preset of an official tool give different figures, and why."""

from collections.abc import Mapping

from segcert.reference.results import Value

# Two orders of adding the same terms agree far better than this.
_SAME = 1e-12


def first_change(ours: Mapping[str, Value], theirs: Mapping[str, Value]) -> str:
    """The first metric that differs, as words; "" if none does.

    >>> first_change({"ap": 0.5, "ar1": 1.0}, {"ap": 0.5, "ar1": None})
    'ar1 undefined instead of 1.000000'
    """
    for key, our in ours.items():
        their = theirs[key]
        if our != their and (our is None or their is None or abs(our - their) > _SAME):
            digits = next(n for n in (6, 9, 13) if _shown(our, n) != _shown(their, n))
            return f"{key} {_shown(their, digits)} instead of {_shown(our, digits)}"
    return ""


def _shown(value: Value, digits: int) -> str:
    return "undefined" if value is None else f"{float(value):.{digits}f}"
