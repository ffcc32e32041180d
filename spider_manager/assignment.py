"""What a spider manager tells a spider process. It goes by standard input: the Redis URL may hold a password."""

from msgspec import Struct


class Assignment(Struct):
    redis_url: str
    pool: str
    store: str
    spool: str
    """A folder for bodies too large for memory."""
    allow_networks: list[str]
