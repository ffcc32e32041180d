"""Every role for one run, inside the command: the manager, generator and writer as threads, and spider processes."""

import os
import signal
import time
from contextlib import suppress

from crawler_manager.manager import CrawlerManager
from crawler_manager.opening import open_run
from link_generator.generator import LinkGenerator
from longline.crew import Heart, RoleThread, interrupts
from longline.progress import Progress
from longline.services import Services
from longline.watcher import LOOK_EVERY, Watcher
from longline_core.address_guard import as_hosts
from longline_core.errors import LonglineError, Unavailable
from longline_core.frontier.runs import OWNED_FOR, Placement, RunState
from longline_core.results.folder import unique_name
from longline_core.spec.model import Collector
from spider_manager.assignment import Assignment
from spider_manager.manager import SpiderManager
from spider_manager.process import SpiderProcess
from writer.writer import Writer

PATIENCE = 60
"""Seconds that the store, the bus or Redis may be out of order before the run is paused."""
_HOLD_EVERY = 0.5


class Embedded:
    """The run belongs to a pool of this command's own, so no other command's spiders fetch it."""

    def __init__(self, services: Services, state: RunState, pool: str) -> None:
        self._services, self._runs, self._pool = services, services.runs, pool
        self._address, self._bus = state.bus, services.bus(state.bus)
        self._threads: list[RoleThread] = []
        self.run, self.folder, self.watcher = state.id, services.folder(state), Watcher(services, state)

    @classmethod
    def open(cls, services: Services, collector: Collector) -> "Embedded":
        run = unique_name()
        elsewhere = services.store_location != services.settings.default_store
        placement = Placement(os.urandom(8).hex(), services.own_bus(run), services.store_location * elsewhere)
        return cls(
            services, open_run(run, collector, placement, services.runs, services.bus(placement.bus)), placement.pool
        )

    @classmethod
    def adopt(cls, services: Services, first: RunState) -> "Embedded | None":
        """Takes over a run. None if a living command has it, which shows in its hold being renewed."""
        pool = os.urandom(8).hex()
        while not services.runs.adopt(first.id, pool):
            state = services.runs.state(first.id)
            if not state or state.owned_until > first.owned_until:
                return None
            time.sleep(0.1)
        adopted = cls(services, first, pool)
        adopted.watcher.skip_log()
        return adopted

    @classmethod
    def clear_up(cls, services: Services, run: str) -> None:
        """Frees the keys, topics and work files of a sealed run whose command died before it could."""
        with suppress(Unavailable):
            state = services.runs.state(run) if services.has_redis else None
            if state and state.pool and (adopted := cls.adopt(services, state)):
                adopted.drive(Progress(), spiders=None)

    def spiders(self, collector: Collector, count: int | None, started: list[SpiderProcess]) -> SpiderManager:
        """The machine's own user named the collector's hosts, so those may be private."""
        services = self._services
        assignment = Assignment(
            redis_url=services.redis_url,
            pool=self._pool,
            bus=services.reach(self._address),
            store=self.folder.store.locate(),
            spool=str(services.settings.home / "spool"),
            allow_networks=[*services.settings.allow_networks, *as_hosts(collector.named_hosts())],
        )
        return SpiderManager(assignment, self._runs, self._bus, services.registry, count, started)

    def drive(self, progress: Progress, spiders: SpiderManager | None) -> str | None:
        """Until the run is sealed, when it returns None, or has to pause, when it returns the cause."""
        store, heart = self.folder.store, Heart(self._services.registry)
        cause: str | None = "the command failed"
        with interrupts(signal.SIGINT, signal.SIGTERM, signal.SIGHUP) as caught:
            try:
                store.check()
                manager, writer = (role(self._runs, self._bus, store, self._pool) for role in (CrawlerManager, Writer))
                roles = [role for role in (spiders, LinkGenerator(self._runs, self._pool), manager, writer) if role]
                self._threads = [RoleThread(role) for role in roles]
                heart.vitals = {role.name: role.vitals for role in roles}
                heart.start()
                cause = self._watch(progress, caught)
            except LonglineError as error:
                cause = str(error)
            finally:
                self._leave(cause)
                heart.stop()
        return cause

    def _watch(self, progress: Progress, caught: list[int]) -> str | None:
        held_at = well_at = time.monotonic()
        while not caught:
            for thread in self._threads:
                thread.check()
            try:
                state = self._runs.state(self.run)
                if state is None:
                    return None
                if state.paused:
                    return state.paused
                if time.monotonic() - held_at >= _HOLD_EVERY:
                    if not self._runs.hold(self.run, self._pool) and self._runs.state(self.run):
                        return "another command has taken it over"
                    held_at = time.monotonic()
                    self.watcher.show(state, progress)
                    well_at = time.monotonic()
                    if cause := self._lasting_trouble(state):
                        return cause
            except Unavailable as error:
                progress.warn(str(error))
                if time.monotonic() - well_at > PATIENCE:
                    return str(error)
                self._services.revive()
            time.sleep(LOOK_EVERY)
        return "interrupted"

    def _lasting_trouble(self, state: RunState) -> str | None:
        lasting = (trouble for trouble in state.troubles if self._runs.now() - trouble.since > PATIENCE * 1000)
        return next((trouble.cause for trouble in lasting), None)

    def _leave(self, cause: str | None) -> None:
        """Spiders first, while the writer still takes what they hand in."""
        with suppress(Unavailable):
            if cause and self._runs.hold(self.run, self._pool, 4 * OWNED_FOR):
                self._runs.pause(self.run, cause)
                self.watcher.log(f"paused: {cause}")
        for thread in self._threads:
            thread.stop()
        with suppress(Unavailable):
            self._runs.hold(self.run, self._pool, 0)
