"""A run's life in the frontier."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal

import msgspec
from msgspec import Struct

from longline_core.bus.address import BusAddress
from longline_core.connection import Server
from longline_core.frontier.scripts import COUNTED, from_entry, offer, pack, run_key, script
from longline_core.records import OUTCOMES, Request
from longline_core.spec.model import Collector

OWNED_FOR = 4.0
"""Seconds that a run stays with a command that has stopped saying that it lives."""
GRACE = 5.0
"""Seconds that leases get after `stop` or a limit."""
_PAGE = 5000


class Trouble(Struct):
    role: str
    cause: str
    since: float


class Placement(Struct):
    pool: str
    bus: BusAddress = BusAddress()
    store: str = ""
    """The store, where a command was given one: `resume` goes on in the same."""


class RunState(Struct, kw_only=True):
    """Times are milliseconds by Redis's clock. A limit of 0 is no limit."""

    id: str
    collector: str
    pool: str
    """Which spiders fetch it: one command's, or with '' any that belong to no command."""
    gap: float
    concurrency: int
    robots: bool
    adaptive: bool
    patience: float
    """The unit of the breaker's waits."""
    by_depth: bool
    max_pages: int
    max_bytes: int
    max_elapsed: float
    starts: int
    phase: Literal["open", "closing", "closed"] = "open"
    paused: str = ""
    """The cause, while it is paused."""
    stopped: bool = False
    limit: str = ""
    cursor: int = 0
    """How many start requests have been fed."""
    known: int = 0
    """Distinct requests that are owed a row."""
    settled: int = 0
    """Those of them that have had an outcome."""
    work: int = 0
    """Entries that are queued, leased or waiting out a backoff."""
    leased: int = 0
    bytes: int = 0
    unwritten: int = 0
    revision: int = 0
    counts: dict[str, int] = msgspec.field(default_factory=lambda: dict.fromkeys(OUTCOMES, 0))
    troubles: list[Trouble] = []
    throttled: bool = False
    """Claims are waiting for the writers."""
    bus: BusAddress = BusAddress()
    store: str = ""
    log_start: str = ""
    bus_end: str = ""
    planned: bool = False
    """The writers have passed `bus_end`, and the seal has begun."""
    started_at: float = 0
    owned_until: float = 0
    ticked_at: float = 0
    elapsed: float = 0
    closes_at: float = 0
    closed_at: float = 0

    @property
    def total(self) -> int:
        """The requests known of, with the start requests that are still to be fed."""
        return self.known + self.starts - self.cursor


class Runs:
    def __init__(self, server: Server) -> None:
        self._server = server

    def _run(self, name: str, /, **arguments: Any) -> Any:
        return msgspec.msgpack.decode(self._server.run(script(name), pack(arguments)))

    def _steer(self, run: str, action: str, **arguments: Any) -> bool:
        return bool(self._run("steer", run=run, action=action, **arguments))

    def open(self, run: str, collector: Collector, placement: Placement, log_start: str) -> RunState:
        polite, limits = collector.polite, collector.limits
        state = RunState(
            id=run,
            collector=collector.name,
            pool=placement.pool,
            bus=placement.bus,
            store=placement.store,
            log_start=log_start,
            gap=1000 / polite.rate if polite.rate else 0,
            concurrency=polite.concurrency,
            robots=polite.robots,
            adaptive=polite.adaptive,
            patience=min(max(collector.retry.backoff, 0.05), 30) * 1000,
            by_depth=bool(collector.follow and collector.follow.depth is not None),
            max_pages=limits.pages or 0,
            max_bytes=int(limits.bytes or 0),
            max_elapsed=(limits.minutes or 0) * 60_000,
            starts=collector.start_count(),
        )
        spec = msgspec.json.encode(collector.as_data()).decode()
        self._run("open", state=state, spec=spec, owned_for=OWNED_FOR * 1000)
        return state

    def feed(self, run: str, cursor: int, requests: Sequence[Request]) -> bool:
        """False, with nothing queued, if another generator has moved the cursor or the run is over."""
        offers = [offer(request) for request in requests]
        return bool(self._run("feed", run=run, cursor=cursor, requests=offers))

    def pause(self, run: str, cause: str) -> bool:
        return self._steer(run, "pause", cause=cause)

    def resume(self, run: str) -> bool:
        """For a run of the cluster's. A command's run is adopted instead."""
        return self._steer(run, "resume")

    def stop(self, run: str) -> bool:
        return self._steer(run, "stop", grace=GRACE * 1000)

    def adopt(self, run: str, pool: str) -> bool:
        """Resumes the run in this pool. False while another command holds it."""
        return self._steer(run, "adopt", pool=pool, owned_for=OWNED_FOR * 1000)

    def hold(self, run: str, pool: str, seconds: float = OWNED_FOR) -> bool:
        """Says that the pool's command lives; 0 lets the run go. False if the run is no longer that pool's."""
        return self._steer(run, "hold", pool=pool, owned_for=seconds * 1000)

    def written(self, run: str, size: int) -> None:
        self._steer(run, "written", size=size)

    def trouble(self, run: str, role: str, cause: str) -> None:
        """Says why a role cannot store just now, or with '' that it can again."""
        self._steer(run, "trouble", role=role, cause=cause)

    def expire(self, worker: str) -> int:
        return int(self._run("expire", worker=worker))

    def close(self, run: str) -> str:
        """Closes the run if its time has come, and returns its phase."""
        return str(self._run("close", run=run, grace=GRACE * 1000))

    def mark(self, run: str, bus_end: str) -> None:
        """Records where the bus stood once the run was closed. The first mark stands."""
        self._steer(run, "mark", bus_end=bus_end)

    def agree(self, run: str, plan: str) -> bytes | None:
        """The first plan that any manager offered for the seal."""
        self._steer(run, "plan", plan=plan)
        agreed: bytes | None = self._server.call("GET", run_key(run, "plan"))
        return agreed

    def forget(self, run: str) -> None:
        """Frees the run's keys. It stays listed until they are all gone, so a crash leaves none behind."""
        while self._run("forget", run=run, last=False):
            pass
        state, cursor = run_key(run, "state").encode(), None
        while cursor != b"0":
            cursor, keys = self._server.call("SCAN", cursor or 0, "MATCH", run_key(run, "*"), "COUNT", _PAGE)
            if doomed := [key for key in keys if key != state]:
                self._server.call("UNLINK", *doomed)
        self._run("forget", run=run, last=True)

    def ids(self, pool: str | None = None) -> list[str]:
        """The unsealed runs, oldest first: a pool's, or all."""
        key = "ll:runs" if pool is None else f"ll:pool:{pool}"
        return sorted(run.decode() for run in self._server.call("SMEMBERS", key))

    def state(self, run: str) -> RunState | None:
        stored = self._server.call("GET", run_key(run, "state"))
        return msgspec.msgpack.decode(stored, type=RunState) if stored else None

    def states(self, pool: str | None = None) -> list[RunState]:
        return [state for run in self.ids(pool) if (state := self.state(run))]

    def collector(self, run: str) -> Collector | None:
        stored = self._server.call("GET", run_key(run, "spec"))
        return Collector.model_validate(msgspec.json.decode(stored)) if stored else None

    def now(self) -> float:
        seconds, microseconds = self._server.call("TIME")
        return int(seconds) * 1000 + int(microseconds) / 1000

    def alerts(self, run: str) -> list[str]:
        return sorted(alert.decode() for alert in self._server.call("SMEMBERS", run_key(run, "alerts")))

    def other_hosts(self, run: str, most: int = 10) -> dict[str, int]:
        """The hosts out of scope that were linked to most."""
        found = self._server.call("ZREVRANGE", run_key(run, "others"), 0, most - 1, "WITHSCORES")
        return {host.decode(): int(float(count)) for host, count in zip(found[::2], found[1::2], strict=True)}

    def queued(self, run: str) -> Iterator[Request]:
        """What a closed run still owes a row, in an order that does not change."""
        for host in sorted(self._server.call("ZRANGE", run_key(run, "due"), 0, -1)):
            key, first = run_key(run, f"queue:{host.decode()}"), 0
            while entries := self._server.call("LRANGE", key, first, first + _PAGE - 1):
                yield from (from_entry(entry) for entry in entries if entry[1:2] == COUNTED.encode())
                first += _PAGE
