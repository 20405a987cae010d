"""segcert score"""


def score() -> None:
    raise NotImplementedError
