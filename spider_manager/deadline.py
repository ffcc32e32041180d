"""Bounds on the time and memory that reading one response may take. Processor time is counted, not the clock's."""

import resource
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

SECONDS = 10
"""After this, Python code and regular expressions are interrupted."""
KILLED_AFTER = 12
"""A native parser cannot be, so the system ends the process, and the frontier finds out which request did it."""
TREE_MEMORY = 1024**3
_USAGE = Path("/proc/self/statm")


class TookTooLong(Exception):
    def __init__(self) -> None:
        super().__init__(f"reading it took more than {SECONDS} s")


def _interrupt(_number: int, _frame: object) -> None:
    raise TookTooLong


def install() -> None:
    signal.signal(signal.SIGVTALRM, _interrupt)


class Deadline:
    """Only for the main thread, and with no `await` inside."""

    def __enter__(self) -> None:
        signal.setitimer(signal.ITIMER_VIRTUAL, SECONDS)
        signal.setitimer(signal.ITIMER_PROF, KILLED_AFTER)

    def __exit__(self, *_error: object) -> None:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


@contextmanager
def bounded_memory() -> Iterator[None]:
    """For building a tree, which a few kilobytes of misnested tags can blow up to gigabytes. Linux only."""
    before = resource.getrlimit(resource.RLIMIT_DATA)
    if before[0] == resource.RLIM_INFINITY and _USAGE.exists():
        used = int(_USAGE.read_bytes().split()[5]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_DATA, (used + TREE_MEMORY, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, before)
