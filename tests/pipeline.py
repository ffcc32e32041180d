"""The roles' real code, stepped by hand against a real Valkey and store, with a spider that fetches nothing."""

import asyncio
import hashlib
import itertools
import time

from crawler_manager.manager import CrawlerManager
from crawler_manager.opening import open_run
from link_generator.generator import LinkGenerator
from longline_core.bus.streams import StreamBus, StreamPublisher
from longline_core.connection import Link
from longline_core.frontier.leases import Leases, Report
from longline_core.frontier.runs import Placement, Runs
from longline_core.frontier.scripts import offer, to_json
from longline_core.records import Parcel, Request, Row
from longline_core.results import warc
from longline_core.results.folder import RunFolder, unique_name
from longline_core.results.sealed import SealedRun
from longline_core.spec.model import Collector
from longline_core.store import Store
from writer.writer import Writer

_numbers = itertools.count()


class Spider:
    def __init__(self, pipeline, pool=""):
        self._pipeline, self.wait = pipeline, pipeline.loop.run_until_complete
        self.name = f"spider-{next(_numbers)}"
        self.link = Link(pipeline.valkey.url)
        self.leases = Leases(self.link, pool, self.name)
        self.publisher = StreamPublisher(self.link)
        self.last = None

    def claim(self, room=100, revision=0):
        self.last = self.wait(self.leases.claim(room, [(run, revision) for run in self._pipeline.runs.ids()]))
        return self.last.leases

    def claim_soon(self, room=100):
        """Waits as the frontier says to, until something is claimed."""
        while not (leases := self.claim(room)):
            time.sleep(self.last.wait / 1000)
        return leases

    def settle(self, lease, links=(), depth=1, **report):
        report = {"outcome": "saved", "signal": "fine", "latency": 1, **report}
        offers = [offer(Request(url, lease.request().url, depth)) for url in links]
        return self.wait(self.leases.settle([Report(lease.token, links=offers or None, **report)]))

    def retry(self, lease, **report):
        return self.settle(lease, outcome=None, again=to_json(lease.request()), **report)

    def publish(self, lease, body=b"a page"):
        request, digest = lease.request(), hashlib.sha256(body).hexdigest()
        head = b"HTTP/1.1 200 OK\r\n\r\n"
        record = b"".join(warc.Exchange(request.url, 0).response(head, [body], len(body), digest))
        row = Row(request.url, "GET", "{}", None, 0, "saved", None, 200, 1, 0, self.name, request.id, int(lease.token))
        row.size, row.sha256, row.offset, row.length = len(body), digest, 0, len(record)
        self.wait(self.publisher.publish([Parcel(lease.run, [row], record)]))


class Pipeline:
    def __init__(self, valkey, folder):
        self.valkey, self.loop = valkey, asyncio.new_event_loop()
        self.runs, self.bus, self.store = Runs(valkey.server), StreamBus(valkey.server), Store(folder)
        self._spiders = []
        self.spider, self.manager, self.writer = self.new_spider(), self.new_manager(), self.new_writer()

    def new_spider(self, pool=""):
        self._spiders.append(Spider(self, pool))
        return self._spiders[-1]

    def new_manager(self, pool=""):
        return CrawlerManager(self.runs, self.bus, self.store, pool)

    def new_writer(self):
        return Writer(self.runs, self.bus, self.store, "")

    def open(self, start, pool="", polite=(), **keys):
        polite = {"rate": 0, "robots": False, "adaptive": False, **dict(polite)}
        collector = Collector.model_validate({"start": start, "polite": polite, **keys})
        run = open_run(unique_name(), collector, Placement(pool), self.runs, self.bus).id
        while LinkGenerator(self.runs, pool).step():
            pass
        return run

    def expire_leases(self):
        for token in self.valkey.server.call("ZRANGE", "ll:deadlines", 0, -1):
            self.valkey.server.call("ZADD", "ll:deadlines", 0, token)

    def folder(self, run):
        return RunFolder(self.store, "collector", run)

    def sealed(self, run):
        """Steps the writer and the manager until the run is sealed and forgotten."""
        while self.runs.state(run):
            self.writer.step()
            self.manager.step()
        return SealedRun(self.folder(run), self.folder(run).manifest())

    def close(self):
        for spider in self._spiders:
            spider.wait(spider.link.close())
        self.loop.close()


def pages(count, host="site.test"):
    return [f"http://{host}/{number}" for number in range(count)]


def urls_of(leases):
    return [lease.request().url for lease in leases]


def rows_of(sealed, table="index"):
    return [row for batch in sealed.batches(table) for row in batch.to_pylist()]
