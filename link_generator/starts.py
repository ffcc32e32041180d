"""The start requests of a collector, from any position."""

from collections.abc import Iterator

from longline_core.records import Purpose, Request
from longline_core.spec.model import Collector


def start_requests(collector: Collector, cursor: int, most: int) -> Iterator[Request]:
    for position, entry in enumerate(collector.start[cursor : cursor + most], cursor):
        method, url, body = entry.as_sent()
        start = position if entry.headers or body else -1
        yield Request(url, purpose=Purpose.START, start=start, method=method, body=body)
