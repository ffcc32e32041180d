"""The records that travel between roles. Those with `array_like` are stored by position: add fields at the end."""

import enum
import hashlib
import re
import time
from datetime import UTC, datetime
from typing import Literal, get_args

from msgspec import Struct

Outcome = Literal["saved", "unchanged", "redirected", "missing", "blocked", "refused", "failed"]
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)
ROBOTS_REASON = "robots.txt disallows it"
Level = Literal["info", "warning"]

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


class Purpose(enum.IntEnum):
    """Why a request is made, which decides what answers are kept. A redirect inherits it."""

    LINK = 0
    START = 1
    FILE = 2
    """Its suffix is one of `files.types`, so HTML is a failure."""
    FILE_HOST = 3
    """It is on one of `files.hosts`, whose pages are not wanted."""
    ASSET = 4
    SITEMAP = 5


class Request(
    Struct,
    rename={"url": "u", "parent": "p", "depth": "d", "purpose": "w", "params": "v"},
    omit_defaults=True,
    gc=False,
):
    """Its commonest fields have short names, since Redis holds millions."""

    url: str
    parent: str = ""
    depth: int = 0
    purpose: Purpose = Purpose.LINK
    params: str = ""
    """A JSON object, inherited from the start request."""
    attempts: int = 0
    turn: int = 0
    """Picks the proxy and user agent of a retry: the ones after those that failed."""
    start: int = -1
    """The position of the start entry whose headers it carries, or -1."""
    method: str = "GET"
    body: bytes = b""
    chain: tuple[str, ...] = ()
    """The ids of the requests that redirected to it."""
    refusal: str = ""
    """Why it is not to be fetched. It is queued all the same, to get its one row."""

    @property
    def id(self) -> str:
        """80 bits in hexadecimal. A sitemap or a refusal does not stand in the way of a wanted request for its URL."""
        space = "refused " if self.refusal else "sitemap " if self.purpose is Purpose.SITEMAP else ""
        return hashlib.blake2b(f"{space}{self.method} {self.url} ".encode() + self.body, digest_size=10).hexdigest()


class Row(Struct, array_like=True, gc=False):
    """One line of the index, and after `token` what the seal needs to choose and list it."""

    url: str
    method: str
    params: str
    parent: str | None
    depth: int
    outcome: Outcome
    reason: str | None
    status: int | None
    attempts: int
    fetched_at: int
    worker: str
    request: str
    token: int
    kind: str | None = None
    content_type: str | None = None
    filename: str | None = None
    size: int | None = None
    sha256: str | None = None
    change: str | None = None
    etag: str | None = None
    last_modified: str | None = None
    seconds: float | None = None
    warc_run: str | None = None
    warc: str | None = None
    offset: int | None = None
    length: int | None = None
    part_size: int | None = None
    part_sha256: str | None = None


class Parcel(Struct, array_like=True):
    """One message on the bus. A row that has an `offset` and no `warc` points into `records`."""

    run: str
    rows: list[Row]
    records: bytes


class Part(Struct, frozen=True):
    path: str
    size: int
    sha256: str


class LogLine(Struct):
    at: float
    level: Level
    worker: str
    text: str

    @classmethod
    def now(cls, level: Level, worker: str, text: str) -> "LogLine":
        return cls(time.time(), level, worker, printable(text))

    def __str__(self) -> str:
        return f"{timestamp(self.at)} {self.level:7} {self.worker} {self.text}"


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def printable(text: str) -> str:
    """Text from a site, as one line that cannot steer a terminal."""
    return _CONTROL.sub("\ufffd", text)
