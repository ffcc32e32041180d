"""The one long-lived spider that serves every run of its pool."""

from typing import TYPE_CHECKING, Any, cast

import scrapy
from scrapy.http import Response

from spider_manager.assignment import Assignment
from spider_manager.conclude import conclude
from spider_manager.visit import VisitResponse

if TYPE_CHECKING:
    from spider_manager.exchange import Exchange


class CollectorSpider(scrapy.Spider):
    """It has no start URLs: those come from the link generator, through the frontier."""

    name = "collector"
    assignment: Assignment
    exchange: "Exchange"

    async def parse(self, response: Response, **_kwargs: Any) -> None:
        visit, answer = cast(VisitResponse, response).visit, cast(VisitResponse, response).answer
        try:
            self.exchange.deliver(await conclude(visit, answer))
        finally:
            answer.body.close()
