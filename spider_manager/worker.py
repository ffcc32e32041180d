"""A spider process: `python -m spider_manager.worker`, with an assignment on standard input."""

import asyncio
import gc
import logging
import os
import resource
import signal
import sys
import tempfile

import msgspec
import uvloop
from scrapy.crawler import Crawler
from scrapy.settings import Settings

from spider_manager import deadline
from spider_manager import settings as project
from spider_manager.assignment import MOST_LEASES, Assignment
from spider_manager.engine import run_spider
from spider_manager.spider import CollectorSpider

_SPARE_FILES = 128


def _room_for_leases() -> int:
    """A lease may need a socket and a spool file, and leaves a connection behind."""
    wanted = 3 * MOST_LEASES + _SPARE_FILES
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    files = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
    if soft != resource.RLIM_INFINITY and soft < files:
        resource.setrlimit(resource.RLIMIT_NOFILE, (files, hard))
    return max((files - _SPARE_FILES) // 3, 1)


async def _serve(assignment: Assignment) -> None:
    settings = Settings()
    settings.setmodule(project)
    room = min(assignment.concurrency, _room_for_leases())
    settings.setdict({"REDIS_URL": assignment.redis_url, "CONCURRENT_REQUESTS": room})
    loop, retire, hurry = asyncio.get_running_loop(), asyncio.Event(), asyncio.Event()

    def stop() -> None:
        loop.remove_reader(sys.stdin.fileno())
        retire.set()
        hurry.set()

    # Any more input asks it to finish what it has; the end of input, to stop.
    loop.add_reader(sys.stdin.fileno(), lambda: retire.set() if os.read(sys.stdin.fileno(), 100) else stop())
    loop.add_signal_handler(signal.SIGTERM, stop)
    await run_spider(Crawler(CollectorSpider, settings), assignment, retire, hurry)


def main() -> None:
    # Most objects live for one page, so looking among them for cycles every 700 allocations is wasted work.
    gc.freeze()
    gc.set_threshold(50_000, 10, 10)
    logging.basicConfig(level=logging.WARNING, format=f"%(levelname)s spider-{os.getpid()} %(message)s")
    if line := sys.stdin.buffer.readline():
        assignment = msgspec.json.decode(line, type=Assignment)
        deadline.install()
        tempfile.tempdir = assignment.spool
        uvloop.new_event_loop().run_until_complete(_serve(assignment))
    # All is settled or handed back. A name lookup that hangs in its thread must not hold the process.
    os._exit(0)


if __name__ == "__main__":
    main()
