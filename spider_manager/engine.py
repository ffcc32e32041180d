"""The only code that leans on Scrapy's private parts. `tests/spider_manager/test_engine.py` guards it."""

import asyncio
from typing import TYPE_CHECKING, Any, cast

from scrapy import Request
from scrapy.core.engine import ExecutionEngine
from scrapy.crawler import Crawler

from spider_manager.assignment import Assignment

if TYPE_CHECKING:
    from spider_manager.downloader import LeaseDownloader
    from spider_manager.scheduler import FrontierScheduler


class LeanEngine(ExecutionEngine):
    """Takes a request from scheduler to downloader to callback in one task.

    The stock engine passes each request through a chain of Deferreds, signals and middleware managers, none of which
    this project uses, and that costs more than fetching a small page does.
    """

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._tasks: set[asyncio.Task[None]] = set()
        self.crashed: asyncio.Future[None] = asyncio.get_running_loop().create_future()

    def wake(self) -> None:
        """Starts what the scheduler has now. An idle engine would look again only after five seconds."""
        self._start_scheduled_requests()

    def _start_scheduled_request(self) -> bool:
        assert self._slot
        request = self._slot.scheduler.next_request()
        if request is None:
            return False
        self.watch(asyncio.create_task(self._handle(request)))
        return True

    async def _handle(self, request: Request) -> None:
        response = await cast("LeaseDownloader", self.downloader).download(request)
        assert request.callback
        await request.callback(response)

    def watch(self, task: asyncio.Task[None]) -> None:
        """If the task raises, the process ends: otherwise its lease would be renewed for ever."""
        self._tasks.add(task)
        task.add_done_callback(self._ended)

    def _ended(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()) and not self.crashed.done():
            self.crashed.set_exception(error)


async def run_spider(crawler: Crawler, assignment: Assignment, retire: asyncio.Event, hurry: asyncio.Event) -> None:
    """Claims until `retire` is set, and then finishes what it holds or, once `hurry` is set, hands it back."""
    crawler.spider = crawler._create_spider(assignment=assignment)
    crawler._apply_settings()
    crawler.engine = engine = LeanEngine(crawler)
    await engine.open_spider_async(close_if_idle=False)
    engine.watch(asyncio.create_task(engine.start_async()))
    stopped: asyncio.Future[Any] = asyncio.ensure_future(
        cast("FrontierScheduler", engine.scheduler).drain(retire, hurry)
    )
    for ended in (await asyncio.wait([stopped, engine.crashed], return_when=asyncio.FIRST_COMPLETED))[0]:
        ended.result()
    await engine.close_spider_async(reason="shutdown")
