"""What a spider manager tells a spider process. It goes by standard input: the Redis URL may hold a password."""

from msgspec import Struct

from longline_core.bus.address import BusAddress

MOST_LEASES = 2048


class Assignment(Struct):
    redis_url: str
    pool: str
    bus: BusAddress
    store: str
    spool: str
    """A folder for bodies too large for memory."""
    allow_networks: list[str]
    concurrency: int = MOST_LEASES
    """The most requests at once."""
