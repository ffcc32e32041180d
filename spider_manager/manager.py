"""Keeps spider processes alive, and as many of them as the work and the cores allow."""

import signal
import time
from contextlib import suppress
from pathlib import Path

import msgspec
import psutil

from longline_core.bus import Bus
from longline_core.cluster import Registry
from longline_core.errors import LonglineError, Unavailable
from longline_core.frontier.runs import Runs
from longline_core.health import BEAT_EVERY, Heartbeat
from longline_core.records import LogLine
from longline_core.roles import Role, worker_name
from spider_manager import sizing
from spider_manager.assignment import Assignment
from spider_manager.process import SpiderProcess

EXIT_WAIT = 8
_ERRORS_A_MINUTE = 5


class SpiderManager(Role):
    """Starts at most one process in a step, so that their imports do not all compete for the cores at once."""

    name = "spiders"
    interval = 0.2

    def __init__(
        self,
        assignment: Assignment,
        runs: Runs,
        bus: Bus,
        registry: Registry,
        fixed: int | None,
        started: list[SpiderProcess],
    ) -> None:
        """`fixed` is a number of spiders to keep to. `started` are processes to use before new ones."""
        super().__init__()
        self._assignment, self._runs, self._bus, self._registry = assignment, runs, bus, registry
        self._fixed, self._count, self._cores = fixed, fixed or 1, sizing.cores()
        self._spiders = started
        self._retiring: list[SpiderProcess] = []
        self._gone: list[tuple[str, int]] = []
        self._errors_at: list[float] = []
        self._looked_at = self._needed_at = time.monotonic()
        self.heartbeats: list[Heartbeat] = []
        """The last of each living spider."""
        with suppress(OSError):  # a spider that needs it says so
            Path(assignment.spool).mkdir(parents=True, exist_ok=True)

    def step(self) -> bool:
        self._notice_exits()
        if len(self._spiders) < self._count:
            self._spiders.append(SpiderProcess())
        for spider in self._spiders:
            if not spider.assigned:
                spider.assign(msgspec.json.encode(self._assignment))
        while self._gone:
            self._clear_up_after(*self._gone[0])
            del self._gone[0]
        if time.monotonic() - self._looked_at >= BEAT_EVERY:
            self._take_stock()
            self._looked_at = time.monotonic()
        return False

    def status(self, step_took: float) -> tuple[str, float]:
        return next((beat.problem for beat in self.heartbeats if beat.problem), ""), step_took

    def finish(self) -> None:
        everyone = self._spiders + self._retiring
        for spider in everyone:
            spider.ask_to_stop()
        deadline = time.monotonic() + EXIT_WAIT
        for spider in everyone:
            spider.wait(deadline)
        with suppress(Unavailable):
            for spider in everyone:
                self._registry.leave(spider.name)

    def _notice_exits(self) -> None:
        for group in (self._spiders, self._retiring):
            for spider in list(group):
                if (status := spider.status()) is not None:
                    spider.ask_to_stop()
                    group.remove(spider)
                    self._gone.append((spider.name, status))
                    self._errors_at += [time.monotonic()] * (status > 0)
        self._errors_at = [at for at in self._errors_at if time.monotonic() - at < 60]
        if len(self._errors_at) >= _ERRORS_A_MINUTE * self._count:
            raise LonglineError("spider processes keep failing; their errors are above")

    def _clear_up_after(self, spider: str, status: int) -> None:
        self._runs.expire(spider)
        self._registry.leave(spider)
        if status:
            how = f"signal {-status}" if status < 0 else f"exit status {status}"
            how = "reading a page took too long" if -status == signal.SIGPROF else how
            line = LogLine.now("warning", worker_name(self.name), f"{spider} died ({how}); others take its requests")
            for run in self._runs.ids(self._assignment.pool):
                self._bus.log(run, [line])

    def _take_stock(self) -> None:
        beats = {beat.name: beat for beat in self._registry.workers([spider.name for spider in self._spiders])}
        vitals, before = self.vitals, {beat.name: beat.pages for beat in self.heartbeats}
        vitals.pages += sum(beat.pages - before.get(name, 0) for name, beat in beats.items())
        vitals.runs = list({run for beat in beats.values() for run in beat.runs})
        vitals.leases, self.heartbeats = sum(beat.leases for beat in beats.values()), list(beats.values())
        idle_cores = (1 - psutil.cpu_percent() / 100) * (psutil.cpu_count() or 1)
        if self._fixed or len(beats) < self._count:
            return
        # A spider that waits for the bus has its slots full too, and another would not help.
        loads = [
            0 if beat.problem else max(beat.cpu, beat.leases / self._assignment.concurrency) for beat in beats.values()
        ]
        change = sizing.change(loads, self._cores, idle_cores)
        if change >= 0:
            self._count, self._needed_at = self._count + change, time.monotonic()
        elif time.monotonic() - self._needed_at >= sizing.SHRINK_AFTER:
            spider = min(self._spiders, key=lambda spider: beats[spider.name].leases)
            spider.retire()
            self._spiders.remove(spider)
            self._retiring.append(spider)
            self._count, self._needed_at = self._count - 1, time.monotonic()
