"""A run of ten million URLs: what Redis holds for it, what a claim costs, and what sealing it takes.

The frontier's own calls are driven directly, and nothing is fetched.
"""

import asyncio
import hashlib
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.errors import BenchmarkError
from benchmarks.options import Options
from benchmarks.report import Target, print_table
from benchmarks.usage import measure
from crawler_manager.manager import CrawlerManager
from crawler_manager.opening import open_run
from longline.valkey import PrivateValkey
from longline_core import VERSION
from longline_core.bus.streams import StreamBus
from longline_core.connection import Link, Server
from longline_core.frontier.leases import Leases, Report
from longline_core.frontier.runs import Placement, Runs
from longline_core.frontier.scripts import run_key
from longline_core.records import Request, Row
from longline_core.results import index
from longline_core.results.folder import RunFolder, unique_name
from longline_core.spec.model import Collector
from longline_core.store import Store
from writer.writer import FLUSH_ROWS

URLS = 10_000_000
HOSTS = 1000
BATCH = 40
"""Requests in each timed claim: four from each of ten hosts, however many hosts there are."""
_FEED = 2000


def _request(number: int, hosts: int) -> Request:
    site = f"https://www.town-{number % hosts:06}.example.org"
    return Request(
        f"{site}/council/minutes/2024/meeting-{number:08}.html", f"{site}/council/minutes?page={number // 20}", 3
    )


def _fed(server: Server, count: int, hosts: int) -> str:
    polite = {"rate": 0, "robots": False}
    collector = Collector.model_validate({"start": "https://example.org/", "polite": polite})
    runs = Runs(server)
    run = open_run(unique_name(), collector, Placement(""), runs, StreamBus(server)).id
    for first in range(0, count, _FEED):
        runs.feed(run, first, [_request(number, hosts) for number in range(first, first + _FEED)])
    return run


async def _claim_microseconds(frontiers: dict[int, tuple[str, str]]) -> dict[int, float]:
    """They take turns, so that a machine whose speed drifts treats them alike."""
    links = {hosts: Link(url) for hosts, (url, _) in frontiers.items()}
    times: dict[int, list[float]] = {hosts: [] for hosts in frontiers}
    for _ in range(50):
        for hosts, (_, run) in frontiers.items():
            leases = Leases(links[hosts], "", "bench")
            for _ in range(100):
                began = time.perf_counter()
                claimed = (await leases.claim(BATCH, [(run, 0)])).leases
                times[hosts].append((time.perf_counter() - began) / len(claimed))
                await leases.settle([Report(lease.token, "saved", signal="fine") for lease in claimed])
    for link in links.values():
        await link.close()
    return {hosts: median(some) * 1e6 for hosts, some in times.items()}


@contextmanager
def _valkey() -> Iterator[tuple[Path, str, Server]]:
    with TemporaryDirectory(prefix="bench-") as name, PrivateValkey(Path(name)) as valkey:
        server = Server.at(valkey.url)
        server.call("CONFIG", "SET", "appendonly", "no")
        yield Path(name), valkey.url, server
        server.call("FLUSHALL")


def claim_costs() -> dict[int, float]:
    with _valkey() as few, _valkey() as many:
        sized = ((10, few), (100_000, many))
        frontiers = {hosts: (url, _fed(server, 1_000_000, hosts)) for hosts, (_, url, server) in sized}
        return asyncio.run(_claim_microseconds(frontiers))


def _work_files(run: str) -> Iterator[bytes]:
    for first in range(0, URLS, FLUSH_ROWS):
        rows = []
        for number in range(first, first + FLUSH_ROWS):
            request, digest = _request(number, HOSTS), hashlib.sha256(b"%d" % number).hexdigest()
            row = Row(
                request.url, "GET", "{}", request.parent, 3, "saved", None, 200, 1, number, "bench", request.id, number
            )
            row.kind, row.content_type, row.size, row.sha256, row.warc_run = "page", "text/html", 14_000, digest, run
            row.warc, row.offset, row.length = f"warc/{first}.warc.gz", number * 4000, 4000
            row.part_size, row.part_sha256 = 0, ""
            rows.append(row)
        yield index.work_file(rows)


def run(_options: Options) -> list[Target]:
    costs = claim_costs()
    with _valkey() as (home, url, server):
        empty = server.info()["used_memory"]
        big = _fed(server, URLS, HOSTS)
        full = server.info()["used_memory"]
        for host in server.call("ZRANGE", run_key(big, "due"), 0, -1):
            server.call("DEL", run_key(big, f"queue:{host.decode()}"))
        while server.info()["lazyfree_pending_objects"]:
            time.sleep(0.1)
        drained = server.info()["used_memory"]
        queued, seen = (full - drained) / URLS, (drained - empty) / URLS

        if seen < 8:
            raise BenchmarkError("Redis's memory was misread: a seen id cannot take under 8 bytes")

        folder = RunFolder(Store(home / "store"), "collector", big)
        for rows in _work_files(big):
            folder.add_work(rows)
        Runs(server).stop(big)
        root = str(Path(__file__).parents[2])
        program = f"import sys; sys.path.append({root!r}); from {__name__} import seal; seal(*sys.argv[1:])"
        usage = measure([sys.executable, "-c", program, url, folder.store.locate(), big], home)
        manifest = folder.manifest()
        if manifest is None or manifest.counts["saved"] != URLS:
            raise BenchmarkError("the seal did not keep every row")
    example = _request(0, HOSTS)
    print_table(
        f"frontier, {URLS:,} URLs of {len(example.url)} characters on {HOSTS:,} hosts",
        ["measured"],
        [
            ["Redis, bytes for each queued URL", f"{queued:.0f}"],
            ["Redis, bytes for each seen URL", f"{seen:.1f}"],
            *([f"claim among {hosts:,} hosts, µs a request", f"{cost:.1f}"] for hosts, cost in costs.items()),
            ["seal, peak MB", f"{usage.peak_megabytes:.0f}"],
            ["seal, seconds", f"{usage.wall_seconds:.0f}"],
        ],
        [f"longline {VERSION}"],
        first="figure",
    )
    slower = costs[100_000] / costs[10]
    return [
        Target("at most 150 B for a queued URL", f"{queued:.0f} B", queued <= 150),
        Target("at most 25 B for a seen URL", f"{seen:.1f} B", seen <= 25),
        Target(
            "a claim no slower with 100,000 hosts than with 10, give or take a tenth", f"{slower:.2f}x", slower <= 1.1
        ),
        Target("the seal under 1 GB", f"{usage.peak_megabytes:.0f} MB", usage.peak_megabytes < 1000),
    ]


def seal(url: str, store: str, run: str) -> None:
    server = Server.at(url)
    runs = Runs(server)
    manager = CrawlerManager(runs, StreamBus(server), Store(store), "")
    while runs.state(run):
        manager.step()
        time.sleep(manager.interval)
