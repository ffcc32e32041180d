"""The bus on Redis Streams: for each run, one stream of parcels and one of log lines.

A stream of parcels holds just what is not yet in the store, so committing is trimming. One writer at a time reads
it. If two ever overlap, both store the same rows and the seal keeps one of each.
"""

import time
from collections.abc import Collection, Sequence

from longline_core.bus.wire import encode, lines_in, parcel_in
from longline_core.connection import ANYWAY, Argument, Link, Script, Server
from longline_core.records import LogLine, Parcel

MAX_LOG_ENTRIES = 100_000
_TURN = 4000
_TAKE_TURN = Script(
    """#!lua flags=allow-oom
    local holder = redis.call('GET', ARGV[1])
    return (not holder or holder == ARGV[2]) and redis.call('SET', ARGV[1], ARGV[2], 'PX', ARGV[3])"""
)
_OPEN = Script(
    """#!lua
    for _, key in ipairs(ARGV) do
      if redis.call('EXISTS', key) == 0 then redis.call('XADD', key, 'MAXLEN', 0, '*', 'm', '') end
    end"""
)


def _key(run: str, name: str) -> str:
    return f"ll:bus:{run}:{name}"


def _add_lines(run: str, lines: Sequence[LogLine]) -> tuple[Argument, ...]:
    return "XADD", _key(run, "log"), "NOMKSTREAM", "MAXLEN", "~", MAX_LOG_ENTRIES, "*", "m", encode(lines)


class StreamPublisher:
    def __init__(self, link: Link) -> None:
        self._link = link

    async def publish(self, parcels: Sequence[Parcel]) -> None:
        for parcel in parcels:
            await self._link.run(ANYWAY, "XADD", _key(parcel.run, "parcels"), "NOMKSTREAM", "*", "m", encode(parcel))

    async def log(self, run: str, lines: Sequence[LogLine]) -> None:
        await self._link.run(ANYWAY, *_add_lines(run, lines))

    async def close(self) -> None:
        """The link is the spider's."""


class StreamReader:
    def __init__(self, server: Server, worker: str) -> None:
        self._server, self._worker = server, worker
        self._positions: dict[str, str] = {}
        self._turn_renewed: dict[str, float] = {}
        self._commit_is_owed = False
        self._committed_at = time.monotonic()

    def poll(self, runs: Collection[str]) -> list[Parcel]:
        for run in self._turn_renewed.keys() - set(runs):
            del self._turn_renewed[run]
            self._positions.pop(run, None)
        mine = {_key(run, "parcels"): run for run in runs if self._has_turn(run)}
        if not mine:
            return []
        positions = [self._positions.get(run, "0") for run in mine.values()]
        parcels = []
        found = self._server.call("XREAD", "COUNT", 16, "STREAMS", *mine, *positions) or ()
        for key, entries in found:
            self._positions[mine[key.decode()]] = entries[-1][0].decode()
            parcels += [parcel for _, fields in entries if (parcel := parcel_in(fields[1]))]
        self._commit_is_owed = self._commit_is_owed or bool(parcels)
        # Nobody else would commit past a message that was dropped, or repeat a commit that a restart of Redis lost.
        if not self._commit_is_owed and (found or time.monotonic() - self._committed_at >= 1):
            self.commit()
        return parcels

    def commit(self) -> None:
        for run, position in self._positions.items():
            milliseconds, sequence = position.split("-")
            self._server.call("XTRIM", _key(run, "parcels"), "MINID", f"{milliseconds}-{int(sequence) + 1}")
        self._commit_is_owed, self._committed_at = False, time.monotonic()

    def close(self) -> None:
        for run in self._turn_renewed:
            self._server.run(_TAKE_TURN, _key(run, "writer"), self._worker, 1)

    def _has_turn(self, run: str) -> bool:
        if time.monotonic() - self._turn_renewed.get(run, float("-inf")) < 1:
            return True
        if not self._server.run(_TAKE_TURN, _key(run, "writer"), self._worker, _TURN):
            return False
        self._turn_renewed[run] = time.monotonic()
        return True


class StreamBus:
    def __init__(self, server: Server) -> None:
        self._server = server

    def open(self, run: str) -> str:
        self._server.run(_OPEN, _key(run, "parcels"), _key(run, "log"))
        return "0-0"

    def reader(self, worker: str) -> StreamReader:
        return StreamReader(self._server, worker)

    def end(self, run: str) -> str:
        last = self._server.call("XREVRANGE", _key(run, "parcels"), "+", "-", "COUNT", 1)
        return str(last[0][0].decode()) if last else "0-0"

    def passed(self, run: str, end: str) -> bool:
        return not self._server.call("XRANGE", _key(run, "parcels"), "-", end, "COUNT", 1)

    def log(self, run: str, lines: Sequence[LogLine]) -> None:
        self._server.run(ANYWAY, *_add_lines(run, lines))

    def read_log(self, run: str, after: str) -> tuple[list[LogLine], str]:
        entries = self._server.call("XRANGE", _key(run, "log"), f"({after}", "+", "COUNT", 1000)
        lines = [line for _, fields in entries for line in lines_in(fields[1])]
        return lines, entries[-1][0].decode() if entries else after

    def forget(self, run: str) -> None:
        self._server.call("UNLINK", _key(run, "parcels"), _key(run, "log"), _key(run, "writer"))

    def close(self) -> None:
        """The server is the caller's."""
