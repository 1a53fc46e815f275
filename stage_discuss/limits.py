"""How large a discussion or a reply may be. Past a limit it is refused, never cut short."""

from stage_discuss.errors import DiscussError

BYTES = 8 * 1024 * 1024
ROUNDS = 2_000
POINTS = 20_000
NESTING = 50

# These bound the time and memory that a file within the limits above can take.
LINES = 400_000
BLOCKS = 250_000
STANCES = 250_000
ENTRIES = 2 * POINTS  # in one round
CITATIONS = POINTS  # in one round
PARTICIPANTS = 100


class TooLarge(DiscussError):
    """The input is past one of the limits."""

    def __init__(self, limit: str) -> None:
        super().__init__(f"over the limit of {limit}; shorten it, or start a new discussion")


def check(count: int, limit: int, unit: str) -> None:
    """Raise `TooLarge` when `count` is over `limit`. `unit` says what was counted."""
    if count > limit:
        raise TooLarge(f"{limit:,} {unit}")


def check_size(size: int) -> None:
    """Raise `TooLarge` when a size in bytes is over the limit."""
    if size > BYTES:
        raise TooLarge(f"{BYTES // 1024**2} MiB")
