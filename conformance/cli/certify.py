"""segcert certify"""


def certify() -> None:
    raise NotImplementedError
