"""Appends the records on the bus to WARC parts, and leaves their rows for the seal."""

import time
from collections.abc import Iterable
from contextlib import suppress

from longline_core.bus import Bus
from longline_core.errors import StoreError, Unavailable
from longline_core.frontier.runs import Runs, RunState
from longline_core.records import Parcel, Row
from longline_core.results import index, warc
from longline_core.results.folder import RunFolder
from longline_core.roles import Role, worker_name
from longline_core.store import Store

FLUSH_SIZE = 64 * 1024**2
FLUSH_ROWS = 50_000
FLUSH_SECONDS = 60


class _Unwritten:
    """What has been read of one run, and is not yet committed."""

    def __init__(self, folder: RunFolder) -> None:
        self.folder = folder
        self.since = time.monotonic()
        self.rows: list[Row] = []
        self.records = [warc.info(folder.run)]
        self.size = len(self.records[0])
        self._pointing: list[Row] = []
        self._tokens: set[int] = set()

    def add(self, parcel: Parcel) -> None:
        """After a fault the bus repeats what is not committed. The seal drops repeated rows, but not their records."""
        tokens = {row.token for row in parcel.rows}
        if tokens <= self._tokens:
            return
        self._tokens |= tokens
        for row in parcel.rows:
            if row.offset is not None and row.warc is None:
                row.offset += self.size
                self._pointing.append(row)
        self.rows += parcel.rows
        self.records.append(parcel.records)
        self.size += len(parcel.records)

    def store(self) -> None:
        """The part first: a row is never stored before the record that it points to."""
        if self._pointing:
            part = self.folder.add_warc(self.records)
            for row in self._pointing:
                row.warc, row.part_size, row.part_sha256 = part.path, part.size, part.sha256
        self.folder.add_work(index.work_file(self.rows))
        self.folder.sweep()


class Writer(Role):
    """Stores all that it holds at once, whatever the run: a commit covers everything that was read."""

    name = "writer"

    def __init__(self, runs: Runs, bus: Bus, store: Store, pool: str) -> None:
        super().__init__()
        self._runs, self._store, self._pool = runs, store, pool
        self._reader = bus.reader(worker_name(self.name))
        self._unwritten: dict[str, _Unwritten] = {}
        self._unsorted: list[Parcel] = []
        self._uncommitted = False
        self._flushed_at = float("-inf")
        self._store_fault = ""

    def step(self) -> bool:
        runs = {run.id: run for run in self._runs.states(self._pool)}
        if not self._unsorted and not self._is_full():
            self._unsorted = self._reader.poll(runs)
        arrived = len(self._unsorted)
        self._uncommitted = self._uncommitted or arrived > 0
        while self._unsorted:
            self._hold(self._unsorted[0], runs)
            del self._unsorted[0]
        self._unwritten = {run: held for run, held in self._unwritten.items() if run in runs}
        self.vitals.runs = list(self._unwritten)
        if self._unwritten and self._is_due(runs.values(), arrived > 0):
            self._flush()
        if self._uncommitted and not self._unwritten:
            self._reader.commit()
            self._uncommitted = False
        return arrived >= 8

    def status(self, step_took: float) -> tuple[str, float]:
        oldest = min((held.rows[0].fetched_at / 1e6 for held in self._unwritten.values() if held.rows), default=None)
        return self._store_fault, 0 if oldest is None else max(time.time() - oldest, 0)

    def finish(self) -> None:
        with suppress(Unavailable):
            self._reader.close()

    def _hold(self, parcel: Parcel, runs: dict[str, RunState]) -> None:
        """A run that the frontier no longer knows is sealed, and what comes for it is dropped."""
        if state := runs.get(parcel.run) or self._runs.state(parcel.run):
            runs[state.id] = state
            if state.id not in self._unwritten:
                self._unwritten[state.id] = _Unwritten(RunFolder(self._store, state.collector, state.id))
            self._unwritten[state.id].add(parcel)

    def _is_full(self) -> bool:
        held = self._unwritten.values()
        return sum(one.size for one in held) >= FLUSH_SIZE or sum(len(one.rows) for one in held) >= FLUSH_ROWS

    def _is_due(self, runs: Iterable[RunState], more_is_coming: bool) -> bool:
        now = time.monotonic()
        rested = now - self._flushed_at >= 1
        if self._store_fault:
            return rested
        if self._is_full() or any(now - held.since >= FLUSH_SECONDS for held in self._unwritten.values()):
            return True
        awaited = any(
            (run.phase == "closed" and not run.planned) or run.throttled or (run.paused and run.id in self._unwritten)
            for run in runs
        )
        return awaited and (rested or not more_is_coming)

    def _flush(self) -> None:
        self._flushed_at, self._store_fault = time.monotonic(), ""
        for run, held in list(self._unwritten.items()):
            try:
                held.store()
            except StoreError as error:
                self._flushed_at, self._store_fault = time.monotonic(), str(error)
                self._runs.trouble(run, self.name, str(error))
                continue
            del self._unwritten[run]
            self.vitals.pages += len(held.rows)
            self._runs.written(run, held.size)
            self._runs.trouble(run, self.name, "")
