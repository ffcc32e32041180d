"""Keeps a process's leases from a thread, since a callback may block the reactor for longer than a lease lasts."""

import threading
import time
from collections.abc import Callable

from longline_core.errors import RedisUnavailable
from longline_core.frontier.line import Line
from longline_core.frontier.standing import StandingRun, Terms

RENEW_EVERY = 2
Holdings = Callable[[], tuple[list[str], list[str]]]
"""Gives the tokens of the leases and the names of the batches of seeds."""


class Keeper(threading.Thread):
    """Also calls `woken` when there is word of new work. Both callbacks are called in this thread."""

    def __init__(self, line: Line, terms: Terms, worker: str, holdings: Holdings, woken: Callable[[], None]) -> None:
        super().__init__(name="longline-keeper", daemon=True)
        self._line, self._run = line, StandingRun(line, terms, worker)
        self._holdings, self._woken = holdings, woken
        self._stopping, self._speaking = threading.Event(), threading.Lock()

    def stop(self) -> None:
        """After this nothing more is renewed, which would open a deleted run again."""
        with self._speaking:
            self._stopping.set()

    def run(self) -> None:
        renewed_at = 0.0
        while not self._stopping.is_set():
            try:
                with self._speaking:
                    if time.monotonic() - renewed_at >= RENEW_EVERY and not self._stopping.is_set():
                        self._run.keep(*self._holdings())
                        renewed_at = time.monotonic()
                if self._run.woken():
                    with self._speaking:
                        if not self._stopping.is_set():
                            self._woken()
                    # A busy process claims after each settle anyway, and leaves the word to an idle one.
                    self._stopping.wait(0.05)
            except RedisUnavailable:
                self._stopping.wait(0.25)
        self._line.close()
