"""Stock Scrapy, alone and with scrapy-redis. The crawler itself is peers/scrapy_crawler.py."""

import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

from benchmarks.contenders.base import CONCURRENCY_PER_HOST, Peer
from benchmarks.programs import valkey_program

CRAWLER = Path(__file__).parents[1] / "peers" / "scrapy_crawler.py"


class Scrapy(Peer):
    name = "scrapy"

    def version(self) -> str:
        return f"Scrapy {version('scrapy')}"

    def command(self, start: list[str], folder: Path) -> list[str]:
        options = [f"--archive={folder / self.ARCHIVE}", f"--per-host={CONCURRENCY_PER_HOST}"]
        return [sys.executable, "-P", str(CRAWLER), *options, *start]


class ScrapyRedis(Scrapy):
    name = "scrapy-redis"

    def __init__(self) -> None:
        self.valkey = valkey_program()

    def version(self) -> str:
        banner = subprocess.check_output([self.valkey, "--version"], text=True)
        server = re.sub(r" server v=(\S+).*", r" \1", banner.strip())
        return f"scrapy-redis {version('scrapy-redis')} ({super().version()}, redis-py {version('redis')}, {server})"

    def command(self, start: list[str], folder: Path) -> list[str]:
        return [*super().command(start, folder), f"--valkey={self.valkey}"]
