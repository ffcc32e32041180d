"""Looks into Redis, past the relay, to time the faults. It never waits long: Redis may be frozen."""

import time
from collections import deque
from contextlib import suppress
from pathlib import Path

import msgspec
import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from longline_core.frontier.runs import RunState
from longline_core.frontier.scripts import from_entry, run_key
from longline_core.roles import worker_name
from tests.chaos.plan import Moment
from tests.services.valkey import Valkey


class Watch:
    def __init__(self, valkey: Valkey) -> None:
        self._folder = valkey.folder
        self._client = redis.Redis.from_url(valkey.url, socket_timeout=0.5, protocol=2, retry=Retry(NoBackoff(), 0))
        self._sizes: deque[tuple[float, Path, int]] = deque(maxlen=2000)
        self.settled = 0
        self.moment: Moment = "fetching"
        self.forgotten = False

    def close(self) -> None:
        self._client.close()

    def look(self, run: str) -> None:
        self.forgotten = False
        with suppress(redis.RedisError, FileNotFoundError):
            if stored := self._client.get(run_key(run, "state")):
                state = msgspec.msgpack.decode(stored, type=RunState)
                self.settled = state.settled
                self.moment = "sealing" if state.planned else "fetching" if state.phase == "open" else "closing"
            self.forgotten = not stored
            journal = self._journal()
            self._sizes.append((time.monotonic(), journal, journal.stat().st_size))

    def working_spiders(self) -> int:
        return sum(name.startswith(b"spider-") for name in self._client.hkeys("ll:workers"))

    def keys_of(self, run: str) -> list[str]:
        return [key.decode() for key in self._client.scan_iter(f"*{run}*", 10_000)]

    def held_by(self, pids: list[int]) -> list[str]:
        """The URLs that these spiders have leases on."""
        names = {worker_name("spider", pid) for pid in pids}
        with suppress(redis.RedisError):
            leases = map(msgspec.msgpack.decode, self._client.hvals("ll:leases"))
            return [from_entry(entry).url for _, _, worker, entry, *_ in leases if worker in names]
        return []

    def _journal(self) -> Path:
        return max(self._folder.glob("*/*.incr.aof"), key=lambda path: int(path.name.split(".")[-3]))

    def rewind(self, to: float) -> int:
        """Cuts a dead Redis's append-only file back, as a power cut does. Returns the bytes lost."""
        journal, sizes = self._journal(), list(self._sizes)
        known = [(at, size) for at, path, size in sizes if path == journal]
        now = journal.stat().st_size
        then = next((size for at, size in reversed(known) if at <= to), known[0][1] if known else now)
        with journal.open("r+b") as file:
            file.truncate(min(then, now))
        self._sizes.clear()
        return max(now - then, 0)
