"""Closes runs when their time has come, and seals them once the writers have caught up."""

import threading
import time
from concurrent.futures import Future

from crawler_manager.seal import seal
from longline_core.bus import Bus
from longline_core.errors import StoreError
from longline_core.frontier.runs import Runs, RunState
from longline_core.results.folder import RunFolder
from longline_core.roles import Role
from longline_core.store import Store

_SEALS_AT_ONCE = 2
_LOOK_AGAIN = 1


class CrawlerManager(Role):
    name = "manager"

    def __init__(self, runs: Runs, bus: Bus, store: Store, pool: str) -> None:
        super().__init__()
        self._runs, self._bus, self._store, self._pool = runs, bus, store, pool
        self._checked: set[str] = set()
        self._sealing: dict[str, Future[None]] = {}
        self._not_before: dict[str, float] = {}
        self._store_faults: dict[str, str] = {}

    def step(self) -> bool:
        self.vitals.runs = ids = self._runs.ids(self._pool)
        self._checked.intersection_update(ids)
        self._sealing = {run: job for run, job in self._sealing.items() if run in ids or not job.done()}
        self._not_before = {run: at for run, at in self._not_before.items() if at > time.monotonic()}
        self._store_faults = {run: fault for run, fault in self._store_faults.items() if run in ids}
        for run in ids:
            self._runs.close(run)
            if run not in self._not_before and (state := self._runs.state(run)):
                try:
                    self._tend(state)
                except StoreError as error:
                    self._not_before[run], self._store_faults[run] = time.monotonic() + _LOOK_AGAIN, str(error)
                    self._runs.trouble(run, self.name, str(error))
        return False

    def status(self, step_took: float) -> tuple[str, float]:
        return next(iter(self._store_faults.values()), ""), step_took

    def _tend(self, state: RunState) -> None:
        run, folder = state.id, RunFolder(self._store, state.collector, state.id)
        if run in self._sealing:
            if self._sealing[run].done():
                self._sealing.pop(run).result()
        elif run not in self._checked:
            # A manifest overrules Redis, which may have come back from before the seal.
            self._forget_if_sealed(folder)
            self._checked.add(run)
            if self._store_faults.pop(run, ""):
                self._runs.trouble(run, self.name, "")
        elif state.phase != "closed":
            if state.throttled:
                self._mend_backlog(state)
        elif not state.bus_end:
            self._runs.mark(run, self._bus.end(run))
        elif len(self._sealing) < _SEALS_AT_ONCE and (state.planned or self._bus.passed(run, state.bus_end)):
            self._sealing[run] = Future()
            threading.Thread(target=self._seal, args=(state, folder, self._sealing[run]), daemon=True).start()

    def _mend_backlog(self, state: RunState) -> None:
        """A writer that dies as it reports leaves the backlog overstated, and claims would wait for ever."""
        self._not_before[state.id] = time.monotonic() + _LOOK_AGAIN
        if self._bus.passed(state.id, self._bus.end(state.id)):
            self._runs.written(state.id, state.unwritten)

    def _seal(self, state: RunState, folder: RunFolder, job: Future[None]) -> None:
        """In a thread, so that a large run's seal holds up no other run's end."""
        try:
            if folder.manifest() is None:
                seal(state, self._runs, self._bus, folder)
                self.vitals.pages += state.settled
            self._forget_if_sealed(folder)
        except BaseException as error:
            job.set_exception(error)
        else:
            job.set_result(None)

    def _forget_if_sealed(self, folder: RunFolder) -> None:
        if folder.sweep():
            self._bus.forget(folder.run)
            self._runs.forget(folder.run)
