"""The crawl job in stock Scrapy; with --valkey, on scrapy-redis and a server of its own."""

import argparse
import subprocess
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO
from urllib.parse import urlsplit

from isal import igzip
from scrapy import Request, Spider
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.http import HtmlResponse, Response
from scrapy.linkextractors import LinkExtractor

# What the "Optimization" page of Scrapy's docs advises, beside the concurrency that main() sets.
SETTINGS = {
    "LOG_LEVEL": "INFO",
    "ASYNCIO_EVENT_LOOP": "uvloop.Loop",
    "SCHEDULER_PRIORITY_QUEUE": "scrapy.pqueues.DownloaderAwarePriorityQueue",
    "COOKIES_ENABLED": False,
    "RETRY_ENABLED": False,
    "REDIRECT_ENABLED": False,
    "METAREFRESH_ENABLED": False,
    "REFERER_ENABLED": False,
    "HTTPPROXY_ENABLED": False,
    "TELNETCONSOLE_ENABLED": False,
    "REMOTE_CONTROL_ENABLED": False,
}
REDIS_SETTINGS = {
    "SCHEDULER": "scrapy_redis.scheduler.Scheduler",
    "DUPEFILTER_CLASS": "scrapy_redis.dupefilter.RFPDupeFilter",
}


class SiteSpider(Spider):
    name = "site"

    def __init__(self, urls: list[str], archive: BinaryIO) -> None:
        super().__init__()
        self.urls = urls
        self.archive = archive
        self.allowed_domains = [host for url in urls if (host := urlsplit(url).hostname)]
        self.origins = tuple(f"http://{urlsplit(url).netloc}/" for url in urls)
        self.links = LinkExtractor(
            tags=["a", "area", "frame", "iframe", "embed", "object"],
            attrs=["href", "src", "data"],
            deny_extensions=[],
            process_value=self.in_scope,
        )

    def in_scope(self, url: str) -> str | None:
        # Without their fragments, a page's links to one target become one request, and one trip to Redis.
        return url.partition("#")[0] if url.startswith(self.origins) else None

    async def start(self) -> AsyncIterator[Request]:
        # `start_urls` bypass the duplicate filter, so each would be fetched again when a page links to it.
        for url in self.urls:
            yield Request(url)

    def parse(self, response: Response) -> Iterator[Request]:
        heading = f"{response.url} {len(response.body)}\n".encode()
        self.archive.write(igzip.compress(heading + response.body, compresslevel=1))
        if isinstance(response, HtmlResponse):
            for link in self.links.extract_links(response):
                yield Request(link.url)


@contextmanager
def valkey(program: str, socket: Path) -> Iterator[str]:
    """Yield the URL of a server at its cheapest: on a Unix socket, and writing nothing to disk."""
    server = subprocess.Popen([program, "--port", "0", "--unixsocket", socket, "--save", ""])
    try:
        while not socket.exists():
            if server.poll() is not None:
                raise SystemExit(f"{program} did not start")
            time.sleep(0.005)
        yield f"unix://{socket}"
    finally:
        server.terminate()
        server.wait()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--archive", type=Path, required=True)
    parser.add_argument("--per-host", type=int, required=True)
    parser.add_argument("--valkey", metavar="PROGRAM")
    parser.add_argument("urls", nargs="+")
    options = parser.parse_args()

    settings = SETTINGS | {
        "CONCURRENT_REQUESTS_PER_DOMAIN": options.per_host,
        "CONCURRENT_REQUESTS": options.per_host * len(options.urls),
    }
    with ExitStack() as stack:
        if options.valkey:
            url = stack.enter_context(valkey(options.valkey, options.archive.with_name("valkey.sock")))
            settings |= REDIS_SETTINGS | {"REDIS_URL": url}
        process = AsyncCrawlerProcess(settings)
        process.crawl(SiteSpider, options.urls, stack.enter_context(options.archive.open("wb")))
        process.start()


if __name__ == "__main__":
    main()
