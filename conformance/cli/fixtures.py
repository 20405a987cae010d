"""segcert fixtures"""


def fixtures() -> None:
    raise NotImplementedError
