"""The site, in a process of its own, so that the times in its log owe nothing to the rest of the trial."""

import asyncio
import socket
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import uvloop

from tests.chaos.pages import Pages
from tests.services.service import HOST

_LATENCY = 0.02
"""Seconds, so that spiders have requests under way when a fault strikes."""


class Hit(NamedTuple):
    at: float
    """By `time.monotonic`, which all processes share."""
    path: str


class Site:
    def __init__(self, pages: Pages, folder: Path) -> None:
        self._log = folder / "site.log"
        with socket.create_server((HOST, 0), backlog=1024) as listener:
            self.url = f"http://{HOST}:{listener.getsockname()[1]}"
            arguments = map(str, (pages.seed, pages.count, listener.fileno(), self._log))
            self._process = subprocess.Popen(
                [sys.executable, "-m", __name__, *arguments],
                cwd=Path(__file__).parents[2],
                stdin=subprocess.PIPE,
                pass_fds=[listener.fileno()],
                process_group=0,
            )

    def close(self) -> None:
        self._process.stdin.close()
        self._process.wait()

    def hits(self) -> list[Hit]:
        """In order. Call once it is closed."""
        return [Hit(float(at), path) for at, path in map(str.split, self._log.read_text().splitlines())]


class _Visitor(asyncio.Protocol):
    def __init__(self, pages: Pages, log) -> None:
        self._pages, self._log, self._unread = pages, log, b""

    def connection_made(self, transport) -> None:
        self._transport = transport

    def data_received(self, data: bytes) -> None:
        *heads, self._unread = (self._unread + data).split(b"\r\n\r\n")
        for head in heads:
            path = head.split()[1].decode()
            self._log.write(f"{time.monotonic():.6f} {path}\n")
            asyncio.get_running_loop().call_later(_LATENCY, self._answer, path[1:])

    def _answer(self, name: str) -> None:
        status, kind, body = "404 Not Found", "text/plain", b""
        if name.isdecimal() and (number := int(name)) < self._pages.count:
            status, body = "200 OK", self._pages.body(number)
            kind = "application/octet-stream" if self._pages.file_size(number) else "text/html"
        if not self._transport.is_closing():
            head = f"HTTP/1.1 {status}\r\nContent-Type: {kind}\r\nContent-Length: {len(body)}\r\n\r\n"
            self._transport.write(head.encode() + body)


async def _serve(pages: Pages, listener: socket.socket, log) -> None:
    """Until standard input closes."""
    await asyncio.get_running_loop().create_server(lambda: _Visitor(pages, log), sock=listener, backlog=1024)
    await asyncio.to_thread(sys.stdin.read)


if __name__ == "__main__":
    seed, count, descriptor = map(int, sys.argv[1:4])
    with Path(sys.argv[4]).open("w") as file:
        uvloop.run(_serve(Pages(seed, count), socket.socket(fileno=descriptor), file))
