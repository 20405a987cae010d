"""segcert explain"""


def explain() -> None:
    raise NotImplementedError
