"""segcert verify"""


def verify() -> None:
    raise NotImplementedError
