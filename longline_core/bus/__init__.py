"""The bus carries outcomes from spiders to writers, and log lines to whoever watches. These are its contracts."""

from collections.abc import Collection, Sequence
from typing import Protocol

from longline_core.records import LogLine, Parcel

MAX_RECORDS = 960 * 1024
"""The most bytes of WARC records in one parcel."""


class Publisher(Protocol):
    async def publish(self, parcels: Sequence[Parcel]) -> None:
        """Returns once the bus has them all. After an error any of them may or may not be there."""

    async def log(self, run: str, lines: Sequence[LogLine]) -> None: ...


class Reader(Protocol):
    """One writer's view. What it has not committed is read again by the next writer."""

    def poll(self, runs: Collection[str]) -> list[Parcel]:
        """Some parcels of these runs that this reader has not yet returned, without waiting."""

    def commit(self, run: str) -> None:
        """Every parcel of the run that was returned is now in the store."""

    def close(self) -> None: ...


class Bus(Protocol):
    def open(self, run: str) -> None:
        """Parcels and lines of a run that is not open are dropped."""

    def reader(self, worker: str) -> Reader: ...

    def end(self, run: str) -> str:
        """A mark after every parcel published so far."""

    def passed(self, run: str, end: str) -> bool:
        """Whether writers have committed all the run's parcels before the mark."""

    def log(self, run: str, lines: Sequence[LogLine]) -> None: ...

    def read_log(self, run: str, after: str = "") -> tuple[list[LogLine], str]:
        """The next lines, and the mark to go on from."""

    def forget(self, run: str) -> None: ...
