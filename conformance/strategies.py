"""Hypothesis strategies for testing metric code: small valid cases that favour edges, and protocols."""

from random import Random

from hypothesis import strategies as st

from segcert.conformance.families import family_named
from segcert.conformance.model.calls import Limits
from segcert.conformance.model.conventions import draw_protocol
from segcert.fixtures.cases import Case
from segcert.reference.conventions import Protocol

__all__ = ["cases", "protocols"]


def _draws() -> st.SearchStrategy[Random]:
    """Hypothesis makes every draw, so it shrinks the very generators that `certify` runs from a seed."""
    return st.randoms(use_true_random=False)


def cases(family: str, *, num_classes: int | None = None) -> st.SearchStrategy[Case]:
    """Inputs of a family, as keywords for its reference: `evaluate(**case)`."""
    described = family_named(family)
    suite, conventions = described.suite, described.protocol().conventions()
    limits = Limits(fixed={} if num_classes is None else {"num_classes": num_classes})

    def draw(rng: Random) -> Case:
        return {name: value for name, value in suite.generate(rng, limits).items() if name not in conventions}

    return _draws().map(draw)


def protocols(family: str) -> st.SearchStrategy[Protocol]:
    """Protocols from all over a family's space of conventions."""
    described = family_named(family)
    return _draws().map(lambda rng: draw_protocol(rng, described.protocol()))
