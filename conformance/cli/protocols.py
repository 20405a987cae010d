"""segcert protocols"""


def protocols() -> None:
    raise NotImplementedError
