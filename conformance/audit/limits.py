"""What one document may hold. Each limit is far above what a paper or a log needs."""

from segcert.reference.errors import InputError

FILE_BYTES = 200 * 2**20
TEXT_BYTES = 32 * 2**20
UNPACKED_BYTES = 500 * 2**20
FILES = 10_000
PAGES = 2_000
PAGE_CHARACTERS = 50_000
CELLS = 500_000
COLUMNS = 5_000
NESTING = 40
MACRO_GROWTH = 200_000
LINE_CHARACTERS = 100_000


class Unreadable(InputError):
    """Why a file cannot be audited, in words that follow its name."""


def hold(amount: int, limit: int, what: str) -> None:
    if amount > limit:
        raise Unreadable(f"is over the limit of {limit:,} {what}. Give only the part that holds the results.")
