"""segcert compare"""


def compare() -> None:
    raise NotImplementedError
