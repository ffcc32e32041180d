"""How fast a spider may go for the memory that Redis has left."""

from typing import NamedTuple

from longline_core.frontier.leases import MOST_UNWRITTEN

NEARLY_FULL = 0.85


class Pace(NamedTuple):
    most_unwritten: int = MOST_UNWRITTEN
    batch: int | None = None
    rest: float = 0
    """Seconds between claims."""
    problem: str = ""


def pace_for(used: int, limit: int) -> Pace:
    """Near the limit it slows down but never stops: fetching is what empties the queues."""
    if not limit:
        return Pace()
    if used < NEARLY_FULL * limit:
        return Pace(min(MOST_UNWRITTEN, limit // 8))
    return Pace(min(MOST_UNWRITTEN, limit // 64), 16, 0.1, "Redis is near its maxmemory, so claims are slowed")
