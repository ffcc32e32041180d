"""Appends the records on the bus to WARC parts, and leaves their rows for the seal."""

import time
from contextlib import suppress

from longline_core.bus import Bus
from longline_core.errors import RedisUnavailable, StoreError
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

    def add(self, parcel: Parcel) -> None:
        for row in parcel.rows:
            if row.offset is not None and row.warc is None:
                row.offset += self.size
                self._pointing.append(row)
        self.rows += parcel.rows
        self.records.append(parcel.records)
        self.size += len(parcel.records)

    @property
    def is_full(self) -> bool:
        return self.size >= FLUSH_SIZE or len(self.rows) >= FLUSH_ROWS

    def store(self) -> None:
        """The part first: a row is never stored before the record that it points to."""
        if self._pointing:
            part = self.folder.add_warc(self.records)
            for row in self._pointing:
                row.warc, row.part_size, row.part_sha256 = part.path, part.size, part.sha256
        self.folder.add_work(index.work_file(self.rows))
        self.folder.sweep()


class Writer(Role):
    def __init__(self, runs: Runs, bus: Bus, store: Store, pool: str) -> None:
        self._runs, self._store, self._pool = runs, store, pool
        self._name = worker_name("writer")
        self._reader = bus.reader(self._name)
        self._unwritten: dict[str, _Unwritten] = {}
        self._stored: tuple[str, int] | None = None
        self._retry_at = 0.0

    def step(self) -> bool:
        self._commit()
        runs = {run.id: run for run in self._runs.states(self._pool)}
        self._unwritten = {run: held for run, held in self._unwritten.items() if run in runs}
        parcels = [] if any(held.is_full for held in self._unwritten.values()) else self._reader.poll(runs)
        for parcel in parcels:
            if parcel.run not in self._unwritten:
                folder = RunFolder(self._store, runs[parcel.run].collector, parcel.run)
                self._unwritten[parcel.run] = _Unwritten(folder)
            self._unwritten[parcel.run].add(parcel)
        now, arriving = time.monotonic(), {parcel.run for parcel in parcels}
        for run, held in list(self._unwritten.items()):
            ending = (runs[run].phase == "closed" or runs[run].paused) and run not in arriving
            if now >= self._retry_at and (ending or held.is_full or now - held.since >= FLUSH_SECONDS):
                self._flush(runs[run], held)
        return len(parcels) >= 8

    def finish(self) -> None:
        with suppress(RedisUnavailable):
            self._reader.close()

    def _flush(self, run: RunState, held: _Unwritten) -> None:
        try:
            held.store()
        except StoreError as error:
            self._retry_at = time.monotonic() + 1
            self._runs.trouble(run.id, "writer", str(error))
            return
        self._stored = run.id, self._unwritten.pop(run.id).size
        self._commit()

    def _commit(self) -> None:
        """If Redis fails here, nothing more is read until it has gone through."""
        if self._stored:
            run, size = self._stored
            self._runs.written(run, size)
            self._runs.trouble(run, "writer", "")
            self._reader.commit(run)
            self._stored = None
