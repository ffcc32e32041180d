"""Opens runs, closes them when their time has come, and seals them once the writers have caught up."""

import time

from crawler_manager.seal import seal
from longline_core.bus import Bus
from longline_core.errors import StoreError
from longline_core.frontier.runs import Runs, RunState
from longline_core.records import LogLine
from longline_core.results.folder import RunFolder, unique_name
from longline_core.roles import Role, worker_name
from longline_core.spec.model import Collector
from longline_core.store import Store


class CrawlerManager(Role):
    def __init__(self, runs: Runs, bus: Bus, store: Store, pool: str) -> None:
        self._runs, self._bus, self._store, self._pool = runs, bus, store, pool
        self._name = worker_name("manager")
        self._unsealed: set[str] = set()
        self._retry_at = 0.0

    def open(self, collector: Collector) -> str:
        """Returns the new run's id."""
        run = unique_name()
        self._bus.open(run)
        self._runs.open(run, collector, self._pool)
        self._bus.log(run, [LogLine.now("info", self._name, f"run {run} of {collector.name} started")])
        return run

    def step(self) -> bool:
        ids = self._runs.ids(self._pool)
        self._unsealed.intersection_update(ids)
        for run in ids:
            closed = self._runs.close(run) == "closed"
            if (closed or run not in self._unsealed) and time.monotonic() >= self._retry_at:
                try:
                    self._conclude(self._runs.state(run))
                except StoreError as error:
                    self._retry_at = time.monotonic() + 1
                    self._runs.trouble(run, "manager", str(error))
        return False

    def _conclude(self, state: RunState | None) -> None:
        if state is None:
            return
        folder = RunFolder(self._store, state.collector, state.id)
        # A manifest overrules Redis, which may have come back from before the seal.
        sealed = folder.sweep()
        self._unsealed.add(state.id)
        if any(trouble.role == "manager" for trouble in state.troubles) and state.phase != "closed":
            self._runs.trouble(state.id, "manager", "")
        if not sealed and state.phase == "closed":
            if not state.bus_end:
                self._runs.mark(state.id, self._bus.end(state.id))
            elif self._bus.passed(state.id, state.bus_end):
                seal(state, self._runs, self._bus, folder)
                sealed = folder.sweep()
        if sealed:
            self._bus.forget(state.id)
            self._runs.forget(state.id)
