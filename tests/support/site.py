"""A loopback web site that sends exactly what a test scripts, and remembers what it was asked."""

import socket
import socketserver
import threading
import time
from contextlib import suppress
from dataclasses import dataclass


@dataclass
class Heard:
    method: str
    target: str
    headers: dict[str, str]
    """By lower-case name."""
    body: bytes
    at: float


def head(status=200, *lines, kind="text/html"):
    fields = [f"HTTP/1.1 {status} Scripted", *([f"Content-Type: {kind}"] if kind else []), *lines]
    return "".join(f"{field}\r\n" for field in [*fields, ""]).encode()


def reply(body=b"", status=200, *lines, kind="text/html"):
    body = body.encode() if isinstance(body, str) else body
    return head(status, *lines, f"Content-Length: {len(body)}", kind=kind) + body


def links(*targets):
    return "<!doctype html>" + "".join(f'<a href="{target}">link</a>' for target in targets)


def page(*targets):
    return reply(links(*targets))


def redirect(target, status=302, *lines):
    return reply(b"", status, f"Location: {target}", *lines)


def in_turn(*replies):
    """A route that gives each reply once, and the last from then on."""
    waiting = list(replies)
    return lambda _heard: waiting.pop(0) if len(waiting) > 1 else waiting[0]


class Gate:
    """A route that holds its reply back until it is opened, so that a test can act in the middle of a run."""

    def __init__(self, answer):
        self._answer = answer
        self._reached, self._opened = threading.Event(), threading.Event()

    def __call__(self, _heard):
        self._reached.set()
        self._opened.wait(150)
        return self._answer

    def wait(self):
        assert self._reached.wait(60), "the crawl never reached the gate"

    def open(self):
        self._opened.set()


class Site(socketserver.ThreadingTCPServer):
    """A route is a whole reply, a list or iterator of pieces to send before hanging up, or a function from what was
    heard to one of those. The route "*" stands for all others; without it they are 404."""

    daemon_threads = True
    request_queue_size = 128

    def __init__(self, routes=None, tls=None):
        super().__init__(("127.0.0.1", 0), None)
        self.routes, self.heard, self._tls = dict(routes or {}), [], tls
        self.connections = 0
        self.port = self.server_address[1]
        self.host = f"127.0.0.1:{self.port}"
        self.url = f"{'https' if tls else 'http'}://{self.host}"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def asked(self, target):
        return [heard for heard in self.heard if heard.target == target]

    def close(self):
        self.shutdown()
        self.server_close()

    def finish_request(self, connection, _address):
        self.connections += 1
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with suppress(OSError):
            connection = self._tls.wrap_socket(connection, server_side=True) if self._tls else connection
            with connection, connection.makefile("rb") as stream:
                while heard := _read(stream):
                    self.heard.append(heard)
                    if not self.answer(heard, connection):
                        return

    def answer(self, heard, connection):
        """Says whether the connection stays open."""
        route = self.routes.get(heard.target) or self.routes.get("*") or reply("not here", 404)
        answer = route(heard) if callable(route) else route
        for piece in [answer] if isinstance(answer, bytes) else answer:
            connection.sendall(piece)
        return isinstance(answer, bytes) and heard.headers.get("connection") != "close"


def _read(stream):
    words = stream.readline().decode("latin-1").split()
    if len(words) != 3:
        return None
    headers = {}
    while line := stream.readline().rstrip(b"\r\n"):
        name, _, value = line.decode(errors="replace").partition(":")
        headers[name.lower()] = value.strip()
    return Heard(words[0], words[1], headers, stream.read(int(headers.get("content-length", 0))), time.monotonic())
