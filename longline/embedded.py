"""Every role for one run, inside the command: the manager, generator and writer as threads, and spider processes."""

import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from crawler_manager.manager import CrawlerManager
from link_generator.generator import LinkGenerator
from longline.progress import Progress
from longline.services import Services
from longline_core.address_guard import as_hosts
from longline_core.errors import LonglineError, RedisUnavailable
from longline_core.frontier.runs import OWNED_FOR, RunState
from longline_core.records import LogLine
from longline_core.roles import Role, worker_name
from longline_core.spec.model import Collector
from spider_manager.assignment import Assignment
from spider_manager.manager import SpiderManager, SpiderProcess
from spider_manager.sizing import spiders_for
from writer.writer import Writer

PATIENCE = 60
"""Seconds that the store or Redis may be out of order before the run is paused."""
_LOOK_EVERY = 0.05
_HOLD_EVERY = 0.5


class _RoleThread(threading.Thread):
    def __init__(self, role: Role) -> None:
        super().__init__(name=type(role).__name__, daemon=True)
        self._role, self.stop = role, threading.Event()
        self.error: BaseException | None = None
        self.start()

    def run(self) -> None:
        try:
            self._role.serve(self.stop)
        except BaseException as error:
            self.error = error


class Embedded:
    """The run belongs to a pool of this command's own, so no other command's spiders fetch it."""

    def __init__(self, services: Services) -> None:
        self._services, self._runs, self._bus = services, services.runs, services.bus
        self._pool = os.urandom(8).hex()
        self._name = worker_name("command")
        self._manager = CrawlerManager(self._runs, self._bus, services.store, self._pool)
        self._threads: list[_RoleThread] = []
        self._interrupted = False
        self._log_mark = ""
        self.run = ""

    def open(self, collector: Collector) -> None:
        self.run = self._manager.open(collector)

    def adopt(self, run: str) -> bool:
        """Takes over a run. False if a living command has it, which shows in its hold being renewed."""
        first = self._runs.state(run)
        while not self._runs.adopt(run, self._pool):
            state = self._runs.state(run)
            if not first or not state or state.owned_until > first.owned_until:
                return False
            time.sleep(0.1)
        self.run = run
        while (more := self._bus.read_log(run, self._log_mark))[0]:
            self._log_mark = more[1]
        return True

    def log(self, text: str) -> None:
        self._bus.log(self.run, [LogLine.now("info", self._name, text)])

    def spiders(self, collector: Collector, count: int | None, started: list[SpiderProcess]) -> SpiderManager:
        """The machine's own user named the collector's hosts, so those may be private."""
        settings = self._services.settings
        spool = settings.home / "spool"
        with suppress(OSError):  # a spider that needs it says so
            spool.mkdir(parents=True, exist_ok=True)
        allowed = [*settings.allow_networks, *as_hosts(collector.named_hosts())]
        assignment = Assignment(self._services.redis_url, self._pool, str(settings.store), str(spool), allowed)
        return SpiderManager(assignment, count or spiders_for(collector, _cores()), self._on_death, started)

    def _on_death(self, spider: str, how: str) -> None:
        text = f"{spider} died ({how}); its {self._runs.expire(spider)} requests go back to the queue"
        self._bus.log(self.run, [LogLine.now("warning", self._name, text)])

    def drive(self, progress: Progress, spiders: SpiderManager | None) -> str | None:
        """Until the run is sealed, when it returns None, or has to pause, when it returns the cause."""
        store = self._services.store
        with self._catching_interrupts():
            try:
                store.check()
                writer = Writer(self._runs, self._bus, store, self._pool)
                roles = [spiders, LinkGenerator(self._runs, self._pool), self._manager, writer]
                self._threads = [_RoleThread(role) for role in roles if role]
                cause = self._watch(progress)
            except LonglineError as error:
                cause = str(error)
            except BaseException:
                self._leave("the command failed")
                raise
            self._leave(cause)
        return cause

    def _watch(self, progress: Progress) -> str | None:
        held_at = well_at = time.monotonic()
        while not self._interrupted:
            for thread in self._threads:
                if thread.error:
                    raise thread.error
            try:
                state = self._runs.state(self.run)
                if state is None:
                    return None
                if state.paused:
                    return state.paused
                if time.monotonic() - held_at >= _HOLD_EVERY or state.phase != "open":
                    if not self._runs.hold(self.run, self._pool) and self._runs.state(self.run):
                        return "another command has taken it over"
                    held_at = well_at = time.monotonic()
                    lines, self._log_mark = self._bus.read_log(self.run, self._log_mark)
                    progress.update(state, lines)
                    if cause := self._lasting_trouble(state):
                        return cause
            except RedisUnavailable as error:
                progress.warn(str(error))
                if time.monotonic() - well_at > PATIENCE:
                    return str(error)
                self._services.revive()
            time.sleep(_LOOK_EVERY)
        return "interrupted"

    def _lasting_trouble(self, state: RunState) -> str | None:
        lasting = (trouble for trouble in state.troubles if self._runs.now() - trouble.since > PATIENCE * 1000)
        return next((trouble.cause for trouble in lasting), None)

    def _leave(self, cause: str | None) -> None:
        """Spiders first, while the writer still takes what they hand in."""
        with suppress(RedisUnavailable):
            if cause and self._runs.hold(self.run, self._pool, 4 * OWNED_FOR):
                self._runs.pause(self.run, cause)
                self.log(f"paused: {cause}")
        for thread in self._threads:
            thread.stop.set()
            thread.join()
        with suppress(RedisUnavailable):
            self._runs.hold(self.run, self._pool, 0)

    @contextmanager
    def _catching_interrupts(self) -> Iterator[None]:
        """The first Ctrl-C pauses the run. A second ends the command at once, which loses nothing either."""

        def interrupt(_number: int, _frame: object) -> None:
            if self._interrupted and _number == signal.SIGINT:
                raise KeyboardInterrupt
            self._interrupted = True

        numbers = [n for n in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP) if signal.getsignal(n) != signal.SIG_IGN]
        before = {number: signal.signal(number, interrupt) for number in numbers}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
