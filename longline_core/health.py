"""What a worker says of itself, every second."""

import socket
import time
from typing import Literal

import psutil
from msgspec import Struct

from longline_core import VERSION
from longline_core.roles import Vitals, worker_name

BEAT_EVERY = 1


class Heartbeat(Struct, kw_only=True):
    name: str
    role: str
    machine: str
    version: str
    health: Literal["ok", "waiting", "dead"] = "ok"
    age: float = 0
    """Seconds since it was sent."""
    problem: str
    runs: list[str]
    pages: int
    rate: float
    cpu: float
    """Of its process, in cores."""
    memory: int
    lag: float
    leases: int
    metrics: str
    """Where it serves them."""


class Pulse:
    """Makes one worker's heartbeats, with rates since the one before."""

    def __init__(self, role: str, metrics: str = "") -> None:
        self.name, self._role, self._metrics = worker_name(role), role, metrics
        self._process = psutil.Process()
        self._before = time.monotonic(), time.process_time(), 0

    def take(self, vitals: Vitals) -> Heartbeat:
        (then, cpu, pages), self._before = self._before, (time.monotonic(), time.process_time(), vitals.pages)
        seconds = max(self._before[0] - then, BEAT_EVERY / 2)
        return Heartbeat(
            name=self.name,
            role=self._role,
            machine=socket.gethostname(),
            version=VERSION,
            problem=vitals.problem,
            runs=sorted(vitals.runs)[:20],
            pages=vitals.pages,
            rate=round(max(vitals.pages - pages, 0) / seconds, 1),
            cpu=round((self._before[1] - cpu) / seconds, 2),
            memory=self._process.memory_info().rss,
            lag=round(vitals.lag + max(time.monotonic() - vitals.stepped_at - BEAT_EVERY, 0), 3),
            leases=vitals.leases,
            metrics=self._metrics,
        )
