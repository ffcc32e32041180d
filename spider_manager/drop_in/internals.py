"""The only code here that leans on Scrapy's private parts. `tests/spider_manager/drop_in/test_internals.py` guards it.

The engine tells a scheduler nothing of what becomes of a request, and SCHEDULER is the one setting that changes.
"""

import asyncio
import time
from collections.abc import Callable
from typing import Any

from scrapy import Request
from scrapy.core.downloader import _DELAY_DEADLINE_META_KEY
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider
from scrapy.utils.asyncio import is_asyncio_available
from twisted.internet import defer
from twisted.python.failure import Failure

MOST_ROOM = 256
_EASED = 0.8


class Engine:
    """The project's own engine, with the hooks that leases need."""

    def __init__(self, crawler: Crawler) -> None:
        self._engine: Any = crawler.engine
        self.from_thread: Callable[[Callable[[], None]], object]
        if is_asyncio_available():
            self.from_thread = asyncio.get_event_loop().call_soon_threadsafe
        else:
            from twisted.internet import reactor

            self.from_thread = reactor.callFromThread

    def follow(
        self,
        refusal: Callable[[Request], Exception | None],
        dropped: Callable[[Request], None],
        ended: Callable[[Request], None],
    ) -> None:
        """A request with a `refusal` goes to its errback unsent. `dropped` is told of one that a shutdown keeps from
        its callback. `ended` is told of each, once its requests are scheduled and its items have left the pipelines.
        """
        engine = self._engine
        download, handle, remove = engine._download, engine._handle_downloader_output, engine._remove_request

        def _download(request: Request, **options: Any) -> Any:
            error = refusal(request)
            return defer.fail(error) if error else download(request, **options)

        def _handle_downloader_output(result: Any, request: Request) -> Any:
            if isinstance(result, Failure) and (engine._stop_mode == "fast" or isinstance(result.value, CloseSpider)):
                dropped(request)
            return handle(result, request)

        def _remove_request(result: Any, request: Request) -> None:
            ended(request)
            remove(result, request)

        engine._download, engine._remove_request = _download, _remove_request
        engine._handle_downloader_output = _handle_downloader_output

    def wake(self) -> None:
        """An idle engine would look again only after five seconds."""
        if self._engine.running:
            self._engine._slot.nextcall.schedule()

    def room(self) -> int:
        """How many more requests the downloader would take now."""
        downloader = self._engine.downloader
        most = downloader.total_concurrency
        return max(min(most - len(downloader.active), MOST_ROOM), 1) if most else MOST_ROOM

    def pace(self, request: Request, gap: float, had_turn: Callable[[Request], object]) -> None:
        """Spares a request that has waited for its host's turn from waiting in the downloader too.

        While only such requests wait there, its delay is just short of the gap: enough to space out leases that a
        middleware held up and lets go together. It keeps its whole delay for what has had no turn (media, awaited
        requests), and any other delay that it was given (AutoThrottle, DOWNLOAD_SLOTS).
        """
        slot = self._slot(request)
        if slot and slot.delay in (gap, gap * _EASED):
            eased = had_turn(request) and all(had_turn(waiting) for waiting, _ in slot.queue)
            slot.delay, slot.jitter = gap * _EASED if eased else gap, 0

    def share_turn(self, request: Request) -> None:
        """Lets the next request go without a delay after this one."""
        if slot := self._slot(request):
            slot.lastseen = 0

    def _slot(self, request: Request) -> Any:
        return self._engine.downloader.slots.get(request.meta.get("download_slot"))


def delay_left(request: Request) -> float:
    """Seconds that the request's own `delay` has still to run."""
    delay, deadline = request.meta.get(_DELAY_DEADLINE_META_KEY, (0, 0))
    return float(min(deadline - time.time(), delay))
