"""A spider's side of the frontier: claim, renew, settle."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal

import msgspec
from msgspec import Struct

from longline_core.connection import Link
from longline_core.frontier.scripts import Offer, from_entry, pack, run_key, script
from longline_core.records import Outcome, Request

Signal = Literal["fine", "erred", "throttled", "down"]
"""What a try says of its host. `erred` is the fault of one page; `down` may be the whole host's."""
MOST_UNWRITTEN = 256 * 1024**2
"""Bytes that a run may have on the bus before its claims wait for the writers."""
LONGEST_WAIT = 3600
"""Seconds. A host that asks for more is given up."""


class Lease(Struct, array_like=True):
    token: str
    run: str
    entry: str
    excuse: str
    """Why the request is to fail without being tried."""
    first: bool
    """The host's other requests wait until this one has shared its robots.txt."""

    @property
    def expiries(self) -> int:
        return int(self.entry[0])

    def request(self) -> Request:
        return from_entry(self.entry)


class Fact(Struct, array_like=True):
    run: str
    revision: int
    key: str
    value: str


class Claim(Struct, array_like=True):
    leases: list[Lease]
    wait: float
    """Milliseconds until it is worth asking again."""
    runs: list[str]
    """All the pool's runs, whether or not they were asked for."""
    facts: list[Fact]
    """What changed since the revisions that the claim gave. Learn it before starting the leases."""


class Report(Struct, omit_defaults=True):
    """How a lease ended: with an `outcome`, or to be tried `again`. Times are milliseconds."""

    token: str
    outcome: Outcome | None = None
    again: str | None = None
    """The request as JSON."""
    wait: float = 0
    signal: Signal | None = None
    """None if the host was not asked."""
    cause: str | None = None
    latency: float | None = None
    retry_after: float | None = None
    retried: bool = False
    size: int = 0
    published: int = 0
    links: list[Offer] | None = None
    redirect: tuple[str, Offer] | None = None
    """The request's own id as an offer spells it, and its target."""
    facts: dict[str, str] | None = None
    other_hosts: dict[str, int] | None = None
    alert: str | None = None


class Settled(Struct, array_like=True):
    accepted: list[int]
    """The positions of the reports whose leases still stood."""
    events: list[tuple[str, str]]
    """A run, and a sentence about one of its hosts."""


_claim = msgspec.msgpack.Decoder(Claim).decode
_settled = msgspec.msgpack.Decoder(Settled).decode


class Leases:
    def __init__(self, link: Link, pool: str, worker: str) -> None:
        self._link, self._pool, self._worker = link, pool, worker

    async def _run(self, name: str, unbroken_since: int | None = None, /, **arguments: Any) -> bytes:
        reply: bytes = await self._link.run(script(name), pack(arguments), unbroken_since=unbroken_since)
        return reply

    async def claim(self, room: int, runs: Iterable[tuple[str, int]], most_unwritten: int = MOST_UNWRITTEN) -> Claim:
        """Up to `room` leases, shared between these runs, each given with the revision of its facts."""
        asked = {"room": room, "runs": list(runs), "most_unwritten": most_unwritten}
        return _claim(await self._run("claim", pool=self._pool, worker=self._worker, claiming=True, **asked))

    async def renew(self, tokens: Sequence[str]) -> list[str]:
        """Returns the tokens of the leases that are lost."""
        return msgspec.msgpack.decode(await self._run("renew", tokens=tokens), type=list[str])

    async def settle(self, reports: Sequence[Report], unbroken_since: int | None = None) -> Settled:
        """Call once the bus has the reports' outcomes, giving the link's `breaks` from before they were published."""
        return _settled(await self._run("settle", unbroken_since, reports=reports))

    async def robots(self, run: str, origin: str) -> bytes | None:
        shared: bytes | None = await self._link.call("HGET", run_key(run, "robots"), origin)
        return shared

    async def share_robots(self, run: str, origin: str, host: str, robots: str, delay: float) -> None:
        await self._run("robots", run=run, origin=origin, host=host, robots=robots, delay=delay * 1000)

    async def woken(self, listener: Link) -> bool:
        """Waits up to a second for word of new work, on a link that nothing else uses."""
        return await listener.call("BLPOP", f"ll:wake:{self._pool}", 1) is not None
