"""What is asked of the client, and what it gives back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from longline_core.frontier.leases import Signal
from longline_core.records import Outcome
from spider_manager.http.body import Body


@dataclass
class Fault(Exception):
    """Why there is no whole response."""

    outcome: Outcome
    reason: str
    retry: bool = False
    signal: Signal | None = None
    """None if the host was not asked."""


@dataclass
class HandBack(Exception):
    """The request goes back to the frontier, and uses no retry."""

    wait: float = 0
    trouble: str = ""
    """What is wrong with this machine's disk or the store, if that is why."""


class TooLarge(Fault):
    pass


class Answer:
    __slots__ = (
        "began",
        "body",
        "cookies",
        "fault",
        "head",
        "headers",
        "is_html",
        "latency",
        "seconds",
        "sent",
        "status",
    )

    def __init__(self, fault: Fault | HandBack | None = None) -> None:
        self.fault = fault
        self.status = 0
        self.head: list[bytes] = []
        """The status line and the header lines, as they came."""
        self.headers: dict[bytes, bytes] = {}
        """By lower-case name."""
        self.body = Body()
        self.is_html = False
        self.sent = b""
        """The request, with its secrets masked. Empty if the URL was not asked for."""
        self.cookies: dict[str, str] | None = None
        """The cookies that it set or, with '', removed."""
        self.began = self.latency = self.seconds = 0.0

    def header(self, name: bytes) -> str:
        value = self.headers.get(name, b"")[:2000]
        try:
            return value.decode()
        except UnicodeDecodeError:
            return value.decode("latin-1")


@dataclass(slots=True)
class Route:
    timeout: float
    verify_tls: bool
    proxy: str


@dataclass(slots=True)
class Ask:
    url: str
    method: str
    body: bytes
    headers: list[bytes]
    """Whole lines, with no ending."""
    shown_headers: bytes
    """The same as the archive may show them."""
    cookies: Sequence[str]
    """Lines of a Netscape cookie file, of which libcurl sends those that apply."""
    own_cookies: str
    route: Route
    admit: Callable[[Answer], tuple[int, str]]
    """Sees the head and the first bytes. Returns the most that the body may have and what to call that limit, or
    raises Fault. A limit with no name is read up to, whatever length is declared."""
    is_abandoned: Callable[[], bool]
