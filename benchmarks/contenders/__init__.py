"""The crawlers that are compared, by the name that `--contenders` takes."""

from benchmarks.contenders.base import Contender
from benchmarks.contenders.colly import Colly
from benchmarks.contenders.longline import Longline
from benchmarks.contenders.scrapy import Scrapy, ScrapyRedis

CONTENDERS: dict[str, type[Contender]] = {kind.name: kind for kind in (Longline, ScrapyRedis, Scrapy, Colly)}
