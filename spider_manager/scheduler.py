"""scrapy-redis's scheduler, with a queue of leases in place of its queue of pickles."""

import asyncio
from collections import deque
from typing import Any, cast

from scrapy import Request
from scrapy.settings import Settings
from scrapy_redis import connection
from scrapy_redis.scheduler import Scheduler

from longline_core.connection import Server
from longline_core.frontier.runs import Runs
from spider_manager.engine import LeanEngine
from spider_manager.exchange import Exchange
from spider_manager.spider import CollectorSpider
from spider_manager.visit import Visit, VisitRequest


class ClaimedQueue:
    """The leases that are claimed and not yet started. `pop` never waits: claiming goes on in the background."""

    def __init__(self, spider: CollectorSpider, **_redis_queue_arguments: Any) -> None:
        self.visits: deque[Visit] = deque()
        self._callback = spider.parse

    def __len__(self) -> int:
        return len(self.visits)

    def pop(self, _timeout: float = 0) -> Request | None:
        return VisitRequest(self.visits.popleft(), self._callback) if self.visits else None


class FrontierScheduler(Scheduler):  # type: ignore[misc]
    @classmethod
    def from_settings(cls, settings: Settings) -> "FrontierScheduler":
        """Unlike its base it does not ping: a spider that starts while Redis is down waits for it."""
        server = connection.get_redis(url=settings["REDIS_URL"], **Server.options())
        return cls(server, persist=True, queue_cls=ClaimedQueue)

    def open(self, spider: CollectorSpider) -> None:
        super().open(spider)
        self.stats = None  # the frontier keeps the counts, for all workers
        self._engine = cast(LeanEngine, spider.crawler.engine)
        room = spider.settings.getint("CONCURRENT_REQUESTS")
        spider.exchange = self._exchange = Exchange(spider.assignment, Runs(Server(self.server)), room, self._start)
        for job in self._exchange.jobs():
            self._engine.watch(asyncio.create_task(job))

    def _start(self, visits: list[Visit]) -> None:
        self.queue.visits.extend(visits)
        self._engine.wake()

    def enqueue_request(self, request: Request) -> bool:
        raise TypeError("a page's links are queued by the step that settles it, not yielded")

    async def drain(self, retire: asyncio.Event, hurry: asyncio.Event) -> None:
        await retire.wait()
        await self._exchange.drain(hurry)
