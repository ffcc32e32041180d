"""Spiders and components as users write them. The tests run them inside the example project."""

import os
import signal
import time
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal

from catalogue.spiders import pages
from scrapy import Field, FormRequest, Item, Request, Spider
from scrapy.http import JsonRequest
from scrapy.utils.asyncio import sleep
from scrapy_redis.dupefilter import RFPDupeFilter


class Book(Item):
    title = Field()


@dataclass
class Shelf:
    books: list


CARGO = {
    "raw": b"\xff",
    7: (1, {2}),
    "at": datetime(2020, 1, 2, tzinfo=UTC),
    "shelf": Shelf([Book(title=Decimal("1.10"))]),
}


class Base(Spider):
    def at(self, path, kind=Request, **options):
        return kind(self.settings["SITE"] + path, errback=self.failed, **options)

    def parse(self, response):
        yield {"url": response.url}

    def failed(self, failure):
        yield {"url": failure.request.url, "error": f"{failure.type.__name__}: {failure.value}"}


class Features(Base):
    name = "features"

    async def start(self):
        yield self.at("/", callback=self.fan_out)

    def fan_out(self, response):
        yield self.at("/function", meta={"then": [len]})
        yield self.at("/lambda", callback=lambda response: None)
        yield self.at("/cargo", callback=self.unload, meta={"cargo": CARGO}, cb_kwargs={"cargo": CARGO})
        yield self.at("/form", FormRequest, formdata={"q": "é"}, callback=self.echo)
        yield self.at("/json", JsonRequest, data={"q": 1}, callback=self.echo)
        yield self.at("/later", meta={"delay": 0.2})
        for path in ("/flaky", "/moved", "/gone", "/once", "/once", "/twice"):
            yield self.at(path)
        yield self.at("/twice", dont_filter=True)

    def unload(self, response, cargo):
        yield {"url": response.url, "intact": repr(cargo) == repr(response.meta["cargo"]) == repr(CARGO)}

    def echo(self, response):
        yield {"url": response.url, "sent": [type(response.request).__name__, response.request.method, response.text]}


class Listed(Base):
    """Asks for PATHS. A number in a path is its priority."""

    name = "listed"

    async def start(self):
        yield self.at("/start", callback=self.fan_out)

    def fan_out(self, response):
        for path in self.settings.getlist("PATHS"):
            yield self.at(path, priority=int(path.strip("/abc") or 0) if path[-1] in "abc" else 0)

    def parse(self, response):
        if response.url.endswith("/poison"):
            os.kill(os.getpid(), signal.SIGKILL)
        yield {"url": response.url, "process": os.getpid()}


class Fussy(pages.PagesSpider):
    name = "fussy"

    def make_request_from_data(self, data):
        if self.settings.getbool("DIE"):
            os.kill(os.getpid(), signal.SIGKILL)
        return super().make_request_from_data(data)

    def parse(self, response):
        yield {"url": response.url}


class StuckPipeline:
    async def process_item(self, item):
        if not item["url"].endswith("/"):
            await sleep(600)
        return item


class BlockingPipeline:
    def process_item(self, item):
        print("blocking", flush=True)
        time.sleep(600)


class IgnoresQuery:
    def fingerprint(self, request):
        return request.url.partition("?")[0].encode()


class OwnFilter(RFPDupeFilter):
    def request_seen(self, request):
        return not self.server.hsetnx("own", request.url, 1)
