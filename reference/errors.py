"""The one error that segcert raises on purpose."""

__all__ = ["InputError"]


class InputError(ValueError):
    """The input cannot be used. The message gives the file, the cause and the way out."""
