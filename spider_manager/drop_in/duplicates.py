"""Decides, from the project's DUPEFILTER_CLASS, how a request is known to have been seen."""

from collections.abc import Callable
from typing import Any

from scrapy import Request, Spider, dupefilters
from scrapy.utils.misc import build_from_crawler, load_object
from scrapy.utils.request import RequestFingerprinter
from scrapy_redis.dupefilter import RFPDupeFilter

Fingerprint = Callable[[Request], str]


def build_filter(name: str | type, spider: Spider) -> Any:
    kind = load_object(name)
    return kind.from_spider(spider) if hasattr(kind, "from_spider") else build_from_crawler(kind, spider.crawler)


def shared_fingerprint(dupefilter: Any, spider: Spider) -> Fingerprint | None:
    """What the frontier is to look up in the step that queues a request. None if only the filter itself can tell."""
    kind, fingerprinter = type(dupefilter), spider.crawler.request_fingerprinter
    for stock in (RFPDupeFilter, dupefilters.RFPDupeFilter):
        if kind.request_seen is not stock.request_seen:
            continue
        if kind.request_fingerprint is stock.request_fingerprint and type(fingerprinter) is not RequestFingerprinter:
            return lambda request: fingerprinter.fingerprint(request).hex()
        return lambda request: _text(dupefilter.request_fingerprint(request))
    return None


def _text(fingerprint: object) -> str:
    return fingerprint.hex() if isinstance(fingerprint, bytes) else str(fingerprint)
