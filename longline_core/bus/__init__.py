"""The bus carries outcomes from spiders to writers, and log lines to whoever watches. These are its contracts.

Every fault is an Unavailable, raised within about 30 s, and the same object works again once the service is back.
"""

from collections.abc import Collection, Sequence
from typing import Protocol

from longline_core.records import LogLine, Parcel

MAX_RECORDS = 960 * 1024
"""The most bytes of WARC records in one parcel. Its rows come on top."""


class Publisher(Protocol):
    """A spider's side. It never blocks the event loop."""

    async def publish(self, parcels: Sequence[Parcel]) -> None:
        """Returns once the bus has them all. After an error any of them may or may not be there."""

    async def log(self, run: str, lines: Sequence[LogLine]) -> None: ...

    async def close(self) -> None: ...


class Reader(Protocol):
    """One writer's share. What it has not committed is read again by the next writer."""

    def poll(self, runs: Collection[str]) -> list[Parcel]:
        """Some parcels that this reader has not yet returned, with hardly a wait.

        `runs` are those known to be unsealed. Parcels of others may come too.
        """

    def commit(self) -> None:
        """Every parcel that was returned is now in the store, or was not wanted."""

    def close(self) -> None: ...


class Bus(Protocol):
    """Safe to share between threads."""

    def open(self, run: str) -> str:
        """Makes ready for a run, and returns the mark that its log is read from."""

    def reader(self, worker: str) -> Reader: ...

    def end(self, run: str) -> str:
        """A mark, never empty, after every parcel published so far."""

    def passed(self, run: str, end: str) -> bool:
        """Whether writers have committed all the run's parcels before the mark."""

    def log(self, run: str, lines: Sequence[LogLine]) -> None: ...

    def read_log(self, run: str, after: str) -> tuple[list[LogLine], str]:
        """The run's next lines, and the mark to go on from. None means that there are no more just now."""

    def forget(self, run: str) -> None: ...

    def close(self) -> None: ...
