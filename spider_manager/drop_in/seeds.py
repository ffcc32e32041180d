"""Lets a RedisSpider borrow its seeds instead of popping them."""

import secrets
from collections.abc import Callable, Iterator
from typing import Any

from scrapy import Spider
from scrapy_redis.spiders import RedisMixin

from longline_core.frontier.standing import SeedKind


class Batch(list[Any]):
    """Seeds that know how far the spider has read them."""

    def __init__(self) -> None:
        super().__init__()
        self.name = secrets.token_hex(8)
        self.reading = False
        self._read: int | None = None

    def __iter__(self) -> Iterator[Any]:
        self.reading = True
        try:
            for self._read, seed in enumerate(super().__iter__(), 1):
                yield seed
        finally:
            self.reading = False

    @property
    def used(self) -> int:
        """If a seed makes the spider raise, that one is used up and those after it are not."""
        return len(self) if self._read is None else self._read


def lend_seeds(spider: Spider, take: Callable[[str, SeedKind, int], Batch]) -> None:
    """A spider with its own way of fetching seeds is left to it."""
    if not isinstance(spider, RedisMixin) or not (kind := _kind(spider)):
        return
    encoder = spider.server.get_encoder()

    def fetch_data(key: str, count: int) -> Batch:
        batch = take(key, kind, count)
        batch[:] = [encoder.decode(seed) for seed in batch[:]]
        return batch

    spider.fetch_data = fetch_data


def _kind(spider: Any) -> SeedKind | None:
    fetch = getattr(spider, "fetch_data", None)
    if fetch and fetch == spider.server.spop:
        return "set"
    kinds: dict[Any, SeedKind] = {RedisMixin.pop_list_queue: "list", RedisMixin.pop_priority_queue: "zset"}
    return kinds.get(getattr(fetch, "__func__", None))
