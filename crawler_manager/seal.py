"""Turns the rows that writers left into a run's index, and stores its manifest.

Managers agree in Redis on what to seal from, so each would store the same bytes, and any may die at any point.
"""

import itertools
from collections.abc import Iterable, Iterator
from contextlib import suppress

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from crawler_manager.describe import describe
from crawler_manager.tally import Tally
from crawler_manager.thinning import without
from longline_core.bus import Bus
from longline_core.frontier.runs import Runs, RunState
from longline_core.records import LogLine, Part, timestamp
from longline_core.results import index
from longline_core.results.folder import LOG, RunFolder
from longline_core.results.manifest import Manifest
from longline_core.roles import worker_name

PART_ROWS = 250_000


class _Plan(msgspec.Struct):
    work_files: list[str]
    log_lines: int
    last_line: LogLine


class _SealedByAnother(Exception):
    pass


def seal(state: RunState, runs: Runs, bus: Bus, folder: RunFolder) -> None:
    """Call for a closed run, once the writers have passed its end."""
    ending = "was stopped" if state.stopped else f"reached its limit of {state.limit}" if state.limit else "finished"
    last_line = LogLine.now("info", worker_name("manager"), f"run {state.id} {ending}")
    offered = _Plan(folder.work_files(), sum(1 for _ in _log(bus, state)), last_line)
    agreed, manifest = runs.agree(state.id, msgspec.json.encode(offered).decode()), describe(state, runs)
    if agreed and manifest:
        with suppress(_SealedByAnother):
            _seal(msgspec.json.decode(agreed, type=_Plan), manifest, state, runs, bus, folder)


def _seal(plan: _Plan, manifest: Manifest, state: RunState, runs: Runs, bus: Bus, folder: RunFolder) -> None:
    requests, superseded = _requests(folder, plan.work_files)
    tally = Tally()
    rows = (tally.add(table).select(index.INDEX.names) for table in _kept(folder, plan.work_files, superseded))
    parts = _store_table(folder, "index", index.INDEX, rows)
    parts = parts or [_store_part(folder, "index", 0, index.INDEX.empty_table())]
    parts += _store_table(folder, "unfetched", index.UNFETCHED, _unfetched(state, runs, requests))
    lines = itertools.chain(itertools.islice(_log(bus, state), plan.log_lines), [plan.last_line])
    parts.append(_put(folder, LOG, msgspec.json.Encoder().encode_lines(lines)))

    manifest.state, manifest.cause = "stopped" if state.stopped else "finished", None
    if (lost := state.settled - tally.rows) > 0:
        manifest.state = "stopped"
        manifest.alerts.append(f"{lost:,} of the outcomes that spiders published never reached the store.")
    manifest.finished_at = timestamp(state.closed_at / 1000)
    manifest.counts = {**tally.counts, "unfetched": max(state.total - tally.rows, 0)}
    manifest.bytes, manifest.cost, manifest.causes = tally.bytes, tally.attempts, tally.causes()
    manifest.parts = sorted([*parts, *tally.warcs], key=lambda part: part.path)
    folder.seal(manifest)


def _work_rows(folder: RunFolder, name: str, columns: list[str]) -> pa.Table:
    """A power cut can leave a file unwritten. Its writer then never committed, and its rows were stored again."""
    content = folder.work(name)
    if not content.endswith(b"PAR1"):
        return index.WORK.empty_table().select(columns)
    return index.open_file(content).read(columns, use_threads=False)


def _requests(folder: RunFolder, files: list[str]) -> tuple[pa.ChunkedArray, set[int]]:
    """The request of every row in the files, and the positions of the rows that one with a higher token replaces."""
    names = ["request", "token"]
    tables = [_work_rows(folder, name, names) for name in files]
    keys, superseded = pa.concat_tables(tables or [index.WORK.empty_table().select(names)]), set()
    # Sorting takes three times the memory of what is sorted, so it is done a sixteenth at a time.
    for digit in "0123456789abcdef":
        chosen = pc.starts_with(keys["request"], digit)
        if len(some := keys.filter(chosen).combine_chunks()) > 1:
            order = pc.sort_indices(some, [("request", "ascending"), ("token", "descending")])
            ordered = some["request"].take(order).combine_chunks()
            repeats = order[1:].filter(pc.equal(ordered[1:], ordered[:-1]))
            superseded.update(pc.indices_nonzero(chosen).take(repeats).to_pylist())
    return keys["request"], superseded


def _kept(folder: RunFolder, files: list[str], superseded: set[int]) -> Iterator[pa.Table]:
    first = 0
    for name in files:
        table = _work_rows(folder, name, index.WORK.names)
        positions, first = range(first, first + len(table)), first + len(table)
        if positions:
            yield without(table, [at not in superseded for at in positions], folder) if superseded else table


def _unfetched(state: RunState, runs: Runs, fetched: pa.ChunkedArray) -> Iterator[pa.Table]:
    """What is still queued, but for requests that were published and then never settled."""
    queued = runs.queued(state.id)
    while requests := list(itertools.islice(queued, PART_ROWS)):
        table = index.unfetched_table(requests)
        have_rows = fetched.filter(pc.is_in(fetched, table["request"].combine_chunks()))
        yield table.filter(pc.invert(pc.is_in(table["request"], have_rows.combine_chunks())))


def _log(bus: Bus, state: RunState) -> Iterator[LogLine]:
    lines, mark = bus.read_log(state.id, state.log_start)
    while lines:
        yield from lines
        lines, mark = bus.read_log(state.id, mark)


def _store_table(folder: RunFolder, name: str, schema: pa.Schema, tables: Iterable[pa.Table]) -> list[Part]:
    parts: list[Part] = []
    waiting = schema.empty_table()
    for table in tables:
        waiting = pa.concat_tables([waiting, table])
        if len(waiting) >= PART_ROWS:
            parts.append(_store_part(folder, name, len(parts), waiting))
            waiting = schema.empty_table()
    return [*parts, _store_part(folder, name, len(parts), waiting)] if len(waiting) else parts


def _store_part(folder: RunFolder, name: str, number: int, table: pa.Table) -> Part:
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, compression=index.COMPRESSION, row_group_size=50_000)
    return _put(folder, f"{name}/{number:05}.parquet", bytes(sink.getvalue()))


def _put(folder: RunFolder, path: str, content: bytes) -> Part:
    """Once another manager has sealed the run it deletes what this content was made from, perhaps half-way through."""
    if folder.manifest():
        raise _SealedByAnother
    return folder.put(path, [content])
