"""scrapy-redis's scheduler, with its settings and its set of fingerprints, over the frontier."""

import logging
import secrets
import time
from typing import Any, Self

from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import DontCloseSpider
from scrapy.utils.asyncio import sleep
from scrapy.utils.defer import deferred_from_coro
from scrapy.utils.misc import load_object
from scrapy_redis import connection, defaults, queue, scheduler
from twisted.internet.defer import Deferred

from longline_core.connection import Server
from longline_core.errors import LonglineError, RedisUnavailable
from longline_core.frontier.line import Line
from longline_core.frontier.standing import Offer, StandingRun, Terms, Wipe, entry
from longline_core.roles import worker_name
from spider_manager.drop_in import wire
from spider_manager.drop_in.alarm import Alarm
from spider_manager.drop_in.duplicates import build_filter, shared_fingerprint
from spider_manager.drop_in.errors import CannotTravel
from spider_manager.drop_in.internals import Engine
from spider_manager.drop_in.keeper import Keeper
from spider_manager.drop_in.ledger import RETRY_AFTER, Ledger
from spider_manager.drop_in.seeds import Batch, lend_seeds
from spider_manager.drop_in.watch import Watch

logger = logging.getLogger(__name__)
CLOSE_GRACE = 5
"""Seconds that a closing process waits for Redis. After that its leases expire, as if it had been killed."""
_NO_LIMIT = 1_000_000


class Scheduler(scheduler.Scheduler):  # type: ignore[misc]
    """Leases requests instead of popping them, and keeps to each host's turns together with all other processes."""

    supports_skip_dupefilter_once = True
    df: Any

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        settings = crawler.settings
        made = cls(
            connection.from_settings(settings),
            persist=settings.getbool("SCHEDULER_PERSIST"),
            flush_on_start=settings.getbool("SCHEDULER_FLUSH_ON_START"),
            queue_key=settings.get("SCHEDULER_QUEUE_KEY") or defaults.SCHEDULER_QUEUE_KEY,
            queue_cls=settings.get("SCHEDULER_QUEUE_CLASS") or defaults.SCHEDULER_QUEUE_CLASS,
            dupefilter_key=settings.get("SCHEDULER_DUPEFILTER_KEY") or defaults.SCHEDULER_DUPEFILTER_KEY,
            dupefilter_cls=settings["DUPEFILTER_CLASS"],
        )
        assert crawler.spider
        made._join(crawler.spider)
        return made

    def _join(self, spider: Spider) -> None:
        """Before the spider opens, so that a refusal ends the process with nothing begun."""
        self.spider, self.stats, settings = spider, spider.crawler.stats, spider.settings
        Server(self.server).check()
        self.df = build_filter(self.dupefilter_cls, spider)
        self._fingerprint = shared_fingerprint(self.df, spider)
        self._order = load_object(self.queue_cls)
        if self._order not in (queue.PriorityQueue, queue.FifoQueue, queue.LifoQueue):
            self._log(logging.WARNING, "SCHEDULER_QUEUE_CLASS is not used: the frontier holds the queue")
        self._old_queue = self.queue_key % {"spider": spider.name}
        self._terms = Terms(
            run=f"scrapy:{self._old_queue}",
            seen=getattr(self.df, "key", None) or self.dupefilter_key % {"spider": spider.name},
            gap=settings.getfloat("DOWNLOAD_DELAY"),
            concurrency=settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN") or _NO_LIMIT,
        )
        self._worker = worker_name(f"scrapy-{secrets.token_hex(4)}")
        self._line = Line(self.server)
        self._run = StandingRun(self._line, self._terms, self._worker)
        if self.flush_on_start:
            self.flush()
        if self.server.exists(self._old_queue):
            raise LonglineError(
                f"{self._old_queue} holds requests that scrapy-redis's scheduler queued, and pickles are not read here."
                " Let that scheduler finish them, or start afresh with -s SCHEDULER_FLUSH_ON_START=1"
            )
        found = self._run.join()
        if found.queued or found.out:
            self._log(logging.INFO, f"Resuming crawl ({found.queued} requests queued, {found.out} under way)")

    def open(self, spider: Spider) -> Deferred[None] | None:
        self._engine = Engine(spider.crawler)
        self._ledger = Ledger(self._run, spider, self._filtered_later)
        self._flusher, self._waker, self._ticker = Alarm(self._flush), Alarm(self._wake), Alarm(self._tick)
        self._worth_claiming, self._last_order = True, 0
        self._watch = Watch(spider.crawler, self._engine, self._ledger, self._terms.gap, self._flusher.set)
        lend_seeds(spider, self._take_seeds)
        spider.crawler.signals.connect(self._idle, signals.spider_idle)
        self._keeper = Keeper(Line(self.server), self._terms, self._worker, self._ledger.holdings, self._woken)
        self._keeper.start()
        self._ticker.set(1)
        opening: Deferred[None] | None = self.df.open() if hasattr(self.df, "open") else None
        return opening

    def close(self, reason: str) -> Deferred[None]:
        return deferred_from_coro(self._close(reason))

    async def _close(self, reason: str) -> None:
        for alarm in (self._flusher, self._waker, self._ticker):
            alarm.stop()
        deadline = time.monotonic() + CLOSE_GRACE
        while not (left := self._ledger.flush(ask=True)) and time.monotonic() < deadline:
            await sleep(RETRY_AFTER)
        self._keeper.stop()
        try:
            if not left:
                raise RedisUnavailable("Redis is away")
            # A signal asks for a pause, not for the end of the crawl.
            wiped = self._leave("never" if self.persist else "finished" if reason == "shutdown" else "always")
            if not wiped and (left.queued or left.out):
                self._log(logging.INFO, f"The frontier keeps {left.queued + left.out} unfinished requests")
        except RedisUnavailable as error:
            self._log(logging.WARNING, f"Closed without the frontier, so unsettled pages will be done again. {error}")
        finally:
            self._line.close()

    def flush(self) -> None:
        if not self._leave("always"):
            self._log(logging.WARNING, "The queue is not flushed: another process of this spider is using it")

    def _leave(self, wipe: Wipe) -> bool:
        keys = [self._terms.seen, self._old_queue] if self.flush_on_start else [self._terms.seen]
        wiped = self._run.leave(wipe, keys)
        if wiped and not self._fingerprint and hasattr(self.df, "clear"):
            self.df.clear()
        return wiped

    def enqueue_request(self, request: Request) -> bool:
        """True may yet prove a duplicate: the frontier decides for a batch, and `request_dropped` is sent then."""
        filtered = not request.meta.pop("skip_dupefilter_once", False) and not request.dont_filter
        fingerprint = self._fingerprint(request) if filtered and self._fingerprint else ""
        if fingerprint in self._ledger.seen:
            self.df.log(request, self.spider)
            return False
        try:
            payload = wire.encode(request, self.spider)
        except CannotTravel as error:
            self._log(logging.ERROR, f"Cannot queue {request}: {error}")
            self.stats.inc_value("scheduler/unserializable")
            return False
        if filtered and not self._fingerprint and self._seen_by_own_filter(request):
            self.df.log(request, self.spider)
            return False
        offer = Offer(fingerprint, wire.host_of(request), entry(*self._place(request), payload))
        if self._ledger.offer(offer, request):
            self._flusher.set(0)
        return True

    def _seen_by_own_filter(self, request: Request) -> bool:
        """A process that died on the parent may have told the filter of this request, and never queued it."""
        parent = self._ledger.parent(request)
        return bool(self.df.request_seen(request)) and not (parent and parent.lease.expiries)

    def _place(self, request: Request) -> tuple[int, int]:
        order = self._last_order = max(time.time_ns(), self._last_order + 1)
        if self._order is queue.LifoQueue:
            return 0, -order
        return 0 if self._order is queue.FifoQueue else request.priority, order

    def _filtered_later(self, request: Request) -> None:
        self.df.log(request, self.spider)
        self.spider.crawler.signals.send_catch_log(signals.request_dropped, request=request, spider=self.spider)

    def next_request(self) -> Request | None:
        request = self._ledger.next()
        if not request and self._worth_claiming:
            wait = self._ledger.claim(self._engine.room())
            self._worth_claiming = False
            # Timers count whole milliseconds, and one that fires early would claim in vain.
            self._waker.set(wait + 0.0005)
            request = self._ledger.next()
        if request:
            self.stats.inc_value("scheduler/dequeued/redis")
        return request

    def __len__(self) -> int:
        shared = self._ledger.flush(ask=True)
        return shared.queued if shared else 0

    def __bool__(self) -> bool:
        return True

    def has_pending_requests(self) -> bool:
        """What other processes hold does not count, so a RedisSpider reads its seeds when it always did."""
        return self._ledger.waiting or len(self) > 0 or self._ledger.broken

    def _idle(self) -> None:
        """Stays while anything is out: its holder may be dead, or may find more."""
        shared = self._ledger.flush(ask=True)
        if not shared or shared.queued or shared.out:
            raise DontCloseSpider

    def _take_seeds(self, *source: Any) -> Batch:
        batch = self._ledger.take_seeds(*source)
        if batch:
            self._flusher.set(0)
        return batch

    def _flush(self) -> None:
        self._ledger.flush()
        self._wake()

    def _tick(self) -> None:
        self._ticker.set(1)
        self._ledger.tick()
        self._flush()

    def _wake(self) -> None:
        self._worth_claiming = True
        self._engine.wake()

    def _woken(self) -> None:
        self._engine.from_thread(self._wake)

    def _log(self, level: int, text: str) -> None:
        logger.log(level, "%s", text, extra={"spider": self.spider})
