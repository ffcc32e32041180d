"""The start requests of a collector, from any position, in memory that does not grow with their number."""

import bisect
import itertools
from collections.abc import Iterator

import msgspec

from longline_core import urls
from longline_core.records import Purpose, Request
from longline_core.spec.model import Collector
from longline_core.spec.params import UrlSpace


class Starts:
    def __init__(self, collector: Collector) -> None:
        self._entries = collector.start
        self._spaces = [entry.space(collector.params) for entry in collector.start]
        self._firsts = [0, *itertools.accumulate(space.count if space else 1 for space in self._spaces)]
        self.count = self._firsts[-1]
        self.is_plain_list = not any(self._spaces)

    def take(self, cursor: int, most: int) -> list[Request]:
        return list(itertools.islice(self._from(cursor), most))

    def _from(self, cursor: int) -> Iterator[Request]:
        for number in range(bisect.bisect_right(self._firsts, cursor) - 1, len(self._entries)):
            entry, space = self._entries[number], self._spaces[number]
            positions = range(max(cursor - self._firsts[number], 0), space.count if space else 1)
            for request in (_made(space, position) if space else Request(entry.url) for position in positions):
                request.purpose = Purpose.START
                request.method, request.url, request.body = entry.as_sent(request.url)
                request.start = number if entry.headers or request.body else -1
                yield request


def _made(space: UrlSpace, position: int) -> Request:
    """A combination that makes no URL still gets its row."""
    combination = space.combination(position)
    params = msgspec.json.encode(combination).decode() if combination else ""
    try:
        text = space.text(combination)
    except ValueError as error:
        return Request(params, params=params, refusal=f"its parameters make no URL: {error}")
    url = urls.fetchable(text)
    if url is None or len(url) >= urls.MAX_LENGTH:
        return Request(text[: urls.MAX_LENGTH], params=params, refusal="its parameters make no URL")
    return Request(url, params=params)
