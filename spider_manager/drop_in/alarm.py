import time
from collections.abc import Callable

from scrapy.utils.asyncio import CallLaterResult, call_later


class Alarm:
    """Makes one call, at the earliest time asked for, under any reactor."""

    def __init__(self, ring: Callable[[], None]) -> None:
        self._ring = ring
        self._call: CallLaterResult | None = None
        self._due = 0.0
        self._stopped = False

    def set(self, seconds: float) -> None:
        due = time.monotonic() + seconds
        if self._stopped or (self._call and self._due <= due):
            return
        if self._call:
            self._call.cancel()
        self._call, self._due = call_later(seconds, self._fire), due

    def stop(self) -> None:
        self._stopped = True
        if self._call:
            self._call.cancel()
        self._call = None

    def _fire(self) -> None:
        self._call = None
        self._ring()
