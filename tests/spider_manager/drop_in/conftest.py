import json
import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


class Site(ThreadingHTTPServer):
    """`/` links to `/0`, `/1` and so on, and each of those to a leaf of its own and back."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Page)
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}"
        self.branches = 6
        self.asked, self.times = [], []
        self.held, self.release = set(), threading.Event()
        self.replies = {}
        """By path: the statuses and headers to answer with, before the page itself."""

    @property
    def paths(self):
        return sorted(["/", *(f"/{n}{leaf}" for n in range(self.branches) for leaf in ("", "/leaf"))])

    def hold(self, *paths):
        self.held = set(paths)

    def wait_until_holding(self):
        wait_for(lambda: self.held <= set(self.asked))


class Page(BaseHTTPRequestHandler):
    def do_GET(self):
        site = self.server
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        site.times.append(time.monotonic())
        site.asked.append(self.path)
        if self.path in site.held:
            site.release.wait()
        status, headers = (site.replies.get(self.path) or [(200, {})]).pop(0)
        links = [f"/{n}" for n in range(site.branches)] if self.path == "/" else ["/"]
        links += [f"{self.path}/leaf"] if self.path[1:].isdigit() else []
        body = sent or "".join(f'<a href="{link}">link</a>' for link in links).encode()
        with suppress(OSError):
            self.send_response(status)
            for name, value in {"Content-Type": "text/html", "Content-Length": len(body), **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *_):
        pass


class Project:
    """Runs `scrapy crawl` in the example project, with the spiders of `spiders.py` beside its own."""

    wait_for = staticmethod(wait_for)

    def __init__(self, valkey, site, folder):
        self.url, self.call, self.site, self.folder = valkey.url, valkey.server.call, site, folder
        self.processes = []

    def start(self, spider="pages", **settings):
        settings = {
            "SCHEDULER": "spider_manager.drop_in.Scheduler",
            "SPIDER_MODULES": "catalogue.spiders,spiders",
            "REDIS_URL": self.url,
            "MAX_IDLE_TIME_BEFORE_CLOSE": -1,
            "LOG_LEVEL": "INFO",
            "SITE": self.site.url,
            **settings,
        }
        options = [f"--set={name}={value}" for name, value in settings.items()]
        log = self.folder / f"{len(self.processes)}.log"
        with log.open("w") as output:
            process = subprocess.Popen(
                [sys.executable, "-m", "scrapy", "crawl", spider, *options],
                cwd=ROOT / "examples/scrapy_project",
                env={"PYTHONPATH": os.pathsep.join([str(ROOT), str(Path(__file__).parent)])},
                stdout=output,
                stderr=output,
            )
        process.log = log.read_text
        self.processes.append(process)
        return process

    def finish(self, process):
        assert process.wait(60) == 0, process.log()
        return process.log()

    def crawl(self, spider="pages", **settings):
        return self.finish(self.start(spider, **settings))

    def kill(self, process):
        process.kill()
        process.wait()
        self.expire()

    def expire(self):
        """As if a quarter of a minute had passed."""
        for key in [b"ll:deadlines", *self.call("KEYS", "*:seed_deadlines"), *self.call("KEYS", "*:members")]:
            for member in self.call("ZRANGE", key, 0, -1):
                self.call("ZADD", key, "XX", 0, member)

    def seed(self, *paths, spider="pages"):
        self.call("LPUSH", f"{spider}:start_urls", *(json.dumps({"url": self.site.url + path}) for path in paths))

    def items(self, spider="pages"):
        return [json.loads(item) for item in self.call("LRANGE", f"{spider}:items", 0, -1)]

    def collected(self, spider="pages"):
        return sorted(item["url"].removeprefix(self.site.url) for item in self.items(spider))


@pytest.fixture
def site():
    with Site() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.release.set()
        server.shutdown()


@pytest.fixture
def project(valkey, site, tmp_path):
    made = Project(valkey, site, tmp_path)
    yield made
    for process in made.processes:
        process.kill()
        process.wait()
        print(process.log())
