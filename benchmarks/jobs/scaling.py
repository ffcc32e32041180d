"""More spider managers, each with the same number of requests at once, against sites that answer in 200 ms."""

import asyncio
import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.errors import BenchmarkError
from benchmarks.options import Options
from benchmarks.report import Target, print_table
from longline.valkey import PrivateValkey
from longline_core import VERSION

MANAGERS = (1, 2, 4, 8)
REQUESTS = 32
DELAY = 0.2
SECONDS = 15
_PAGE = b"<p>" + b"words of a page " * 800
_REPLY = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: %d\r\n\r\n%b" % (len(_PAGE), _PAGE)


class _SlowSites:
    def __init__(self, hosts: int) -> None:
        self.answered = 0
        self._loop = asyncio.new_event_loop()
        self.port, self._servers = 0, []
        for number in range(1, hosts + 1):
            opened = asyncio.start_server(self._serve, f"127.0.0.{number}", self.port, backlog=1024)
            self._servers.append(self._loop.run_until_complete(opened))
            self.port = self._servers[0].sockets[0].getsockname()[1]
        threading.Thread(target=self._loop.run_forever, daemon=True).start()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            while await reader.readuntil(b"\r\n\r\n"):
                await asyncio.sleep(DELAY)
                writer.write(_REPLY)
                self.answered += 1
        except (asyncio.IncompleteReadError, OSError):
            writer.close()


@contextmanager
def _role(folder: str, redis: str, *words: str) -> Iterator[None]:
    environment = {name: value for name, value in os.environ.items() if not name.startswith("LONGLINE_")}
    environment |= {"LONGLINE_HOME": folder, "LONGLINE_REDIS_URL": redis, "LONGLINE_ALLOW_NETWORKS": "127.0.0.0/8"}
    quiet = subprocess.DEVNULL
    with subprocess.Popen(
        [sys.executable, "-m", "longline", *words], env=environment, stdout=quiet, stderr=quiet
    ) as role:
        try:
            yield
        finally:
            role.terminate()


def run(options: Options) -> list[Target]:
    sites, rates = _SlowSites(options.hosts), {}
    with TemporaryDirectory(prefix="bench-") as folder, PrivateValkey(Path(folder)) as valkey, ExitStack() as roles:
        collector = Path(folder) / "slow.json"
        params = {"n": {"numbers": {"to": 10**7}}, "host": {"numbers": {"to": options.hosts}}}
        start = f"http://127.0.0.{{{{ host }}}}:{sites.port}/{{{{ n }}}}"
        polite = {"rate": 0, "concurrency": 1000, "robots": False}
        collector.write_text(json.dumps({"params": params, "start": start, "polite": polite}))
        for words in (["manager"], ["generator"], ["writer"], ["submit", str(collector)]):
            roles.enter_context(_role(folder, valkey.url, *words))
        for count in range(1, max(MANAGERS) + 1):
            roles.enter_context(_role(folder, valkey.url, "spiders", "--workers", "1", "--requests", str(REQUESTS)))
            if count in MANAGERS:
                time.sleep(3 + count)
                before, began = sites.answered, time.monotonic()
                time.sleep(SECONDS)
                rates[count] = (sites.answered - before) / (time.monotonic() - began)
    if not rates[1]:
        raise BenchmarkError("the cluster fetched nothing")
    shares = {count: rate / (count * rates[1]) for count, rate in rates.items()}
    print_table(
        f"scaling, {REQUESTS} requests at once in each spider manager, answers in {DELAY * 1000:.0f} ms",
        ["pages/s", "of linear"],
        ([str(count), f"{rate:,.0f}", f"{shares[count]:.1%}"] for count, rate in rates.items()),
        [f"longline {VERSION}"],
        first="spider managers",
    )
    worst = min(shares.values())
    return [Target("spider managers scale within 10% of linear", f"{worst:.1%} at worst", worst >= 0.9)]
