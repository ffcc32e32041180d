"""Follows leased requests through Scrapy's downloader, and notes what each says of its host."""

import logging
from collections.abc import Callable

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import Response

from spider_manager.drop_in.errors import GivenUp
from spider_manager.drop_in.internals import Engine
from spider_manager.drop_in.ledger import Ledger

logger = logging.getLogger(__name__)
LINGER = 0.02
"""Seconds. Most leases end this soon after their response, and free their slots at no extra cost."""


class Watch:
    """`stir` asks for a flush within that many seconds. Signals hold their receivers weakly, so keep this object."""

    def __init__(
        self, crawler: Crawler, engine: Engine, ledger: Ledger, gap: float, stir: Callable[[float], None]
    ) -> None:
        self._crawler, self._engine, self._ledger, self._gap, self._stir = crawler, engine, ledger, gap, stir
        engine.follow(self._refusal, self._dropped, self._ended)
        if gap:
            crawler.signals.connect(self._reached, signals.request_reached_downloader)
        crawler.signals.connect(self._began, signals.headers_received)
        crawler.signals.connect(self._answered, signals.response_downloaded)
        crawler.signals.connect(self._left, signals.request_left_downloader)

    def _refusal(self, request: Request) -> GivenUp | None:
        loan = self._ledger.loan(request)
        if refusal := loan.refusal() if loan else None:
            logger.error("Gave up %s: %s", request, refusal, extra={"spider": self._crawler.spider})
            self._crawler.stats.inc_value("scheduler/given_up")
        return refusal

    def _reached(self, request: Request) -> None:
        self._engine.pace(request, self._gap, self._ledger.loan)

    def _began(self, request: Request) -> None:
        """A body that is cut short or too large is the fault of one page."""
        if loan := self._ledger.loan(request):
            loan.signal = "erred"

    def _answered(self, request: Request, response: Response) -> None:
        if loan := self._ledger.loan(request):
            loan.answered(response)

    def _left(self, request: Request) -> None:
        if loan := self._ledger.loan(request):
            loan.downloaded = True
            if loan.signal == "fine" and not loan.wait:
                self._ledger.free_slot(loan)
                self._stir(LINGER)
            elif not loan.signal and request.url.startswith(("http:", "https:")):
                loan.signal, loan.cause = "down", "no answer"
        elif request.meta.get("is_robotstxt_request"):
            self._engine.share_turn(request)

    def _dropped(self, request: Request) -> None:
        if loan := self._ledger.loan(request):
            loan.redo, loan.signal = True, None

    def _ended(self, request: Request) -> None:
        if loan := self._ledger.loan(request):
            self._ledger.end(loan)
            self._stir(0)
