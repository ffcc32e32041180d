"""Scrapy's downloader without its slots and delays: a lease already holds its host's slot and turn."""

from functools import cached_property
from typing import cast

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.utils.defer import deferred_from_coro
from twisted.internet.defer import Deferred

from longline_core.address_guard import AddressGuard
from longline_core.errors import RedisUnavailable
from longline_core.records import Purpose
from spider_manager.http.answer import Answer, Fault, HandBack
from spider_manager.http.client import Client
from spider_manager.robots_gate import RobotsGate
from spider_manager.spider import CollectorSpider
from spider_manager.visit import Visit, VisitRequest, VisitResponse

MOST_EXPIRIES = 3


class LeaseDownloader:
    def __init__(self, crawler: Crawler) -> None:
        self._spider = cast(CollectorSpider, crawler.spider)
        guard = AddressGuard(self._spider.assignment.allow_networks)
        self._client = Client(guard, crawler.settings.getint("CONCURRENT_REQUESTS"))
        self.active: set[Request] = set()

    @cached_property
    def _robots(self) -> RobotsGate:
        return RobotsGate(self._client, self._spider.exchange.leases)

    def needs_backout(self) -> bool:
        """Never: only what can start now is claimed."""
        return False

    def fetch(self, request: Request) -> Deferred[Response]:
        return deferred_from_coro(self.download(request))

    async def download(self, request: Request) -> Response:
        assert isinstance(request, VisitRequest)
        self.active.add(request)
        try:
            answer = await self._answer(request.visit)
        except RedisUnavailable:
            answer = Answer(HandBack(wait=1))
        finally:
            self.active.remove(request)
        return VisitResponse(request, answer)

    async def _answer(self, visit: Visit) -> Answer:
        if visit.request.refusal:
            made_no_url = visit.request.purpose is Purpose.START and not visit.request.chain
            return Answer(Fault("failed" if made_no_url else "refused", visit.request.refusal))
        if visit.lease.expiries >= MOST_EXPIRIES:
            reason = f"spiders died or hung on it {MOST_EXPIRIES} times; the page may be built to exhaust a parser"
            return Answer(Fault("failed", reason))
        if visit.lease.excuse:
            return Answer(Fault("failed", visit.lease.excuse))
        return await self._robots.obstacle(visit) or await self._client.fetch(visit.run.ask(visit))

    def close(self) -> None:
        self._client.close()
