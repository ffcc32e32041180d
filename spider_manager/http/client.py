"""libcurl on the event loop. It speaks HTTP/1.1 and HTTP/2, keeps connections, and asks before it opens a socket."""

import asyncio
import os
import socket
from functools import partial
from typing import Any

import certifi
import pycurl

from longline_core import urls
from longline_core.address_guard import AddressGuard
from longline_core.spec.fields import proxy_host
from spider_manager.http import cookies, faults, leniency
from spider_manager.http.answer import Answer, Ask, Fault, HandBack, Route
from spider_manager.http.transfer import TICK, Transfer

_SPARE_HANDLES = 256
_NO_SOCKET: int = pycurl.SOCKET_BAD
_OPTIONS: dict[int, Any] = {
    pycurl.PROTOCOLS: pycurl.PROTO_HTTP | pycurl.PROTO_HTTPS,
    pycurl.PATH_AS_IS: 1,
    pycurl.HTTP_CONTENT_DECODING: 0,
    pycurl.NOPROXY: "",
    pycurl.NOSIGNAL: 1,
    pycurl.COOKIEFILE: "",
    pycurl.BUFFERSIZE: 256 * 1024,
    pycurl.CONNECTTIMEOUT: 3700,  # beyond the longest `http.timeout`: `Transfer.tick` keeps the time
}


def _private(what: str) -> Fault:
    return Fault("refused", f"{what} is a private address; to allow it, list it in LONGLINE_ALLOW_NETWORKS")


class _Handle:
    """An easy handle, and what it was last set up for."""

    def __init__(self, guard: AddressGuard) -> None:
        self.curl = curl = pycurl.Curl()
        for option, value in _OPTIONS.items():
            curl.setopt(option, value)
        curl.setopt(pycurl.CAINFO, os.environ.get("SSL_CERT_FILE") or certifi.where())
        curl.unsetopt(pycurl.CAPATH)  # with a folder of certificates too, libcurl reads the file for each connection
        curl.setopt(pycurl.OPENSOCKETFUNCTION, self._open_socket)
        self._guard = guard
        self._route: Route | None = None
        self._headers: list[bytes] = []
        self._url = ""
        self.has_cookies = self.has_opened = False
        self.refused = ""

    def prepare(self, ask: Ask, transfer: Transfer) -> None:
        set_option = self.curl.setopt
        self._url, self.refused, self.has_opened = ask.url, "", False
        set_option(pycurl.URL, ask.url)
        set_option(pycurl.HEADERFUNCTION, transfer.on_header)
        set_option(pycurl.WRITEFUNCTION, transfer.on_body)
        if ask.route.proxy or (self._route and self._route.proxy):
            set_option(pycurl.PREREQFUNCTION, transfer.on_connected if ask.route.proxy else None)
        if ask.headers != self._headers:
            self._headers = ask.headers
            set_option(pycurl.HTTPHEADER, [*ask.headers, b"Expect:"])
        if ask.route is not self._route:
            self._route = ask.route
            set_option(pycurl.PROXY, ask.route.proxy)  # empty means none, whatever the environment says
            set_option(pycurl.SSL_VERIFYPEER, int(ask.route.verify_tls))
            set_option(pycurl.SSL_VERIFYHOST, 2 * ask.route.verify_tls)
        if self.has_cookies:
            set_option(pycurl.COOKIELIST, "ALL")
            self.curl.unsetopt(pycurl.COOKIE)
        self.has_cookies = bool(ask.cookies or ask.own_cookies)
        for line in ask.cookies:
            set_option(pycurl.COOKIELIST, line.encode("latin-1"))
        if ask.own_cookies:
            set_option(pycurl.COOKIE, ask.own_cookies.encode())
        if ask.body or ask.method != "GET":
            set_option(pycurl.POSTFIELDS, ask.body)
            set_option(pycurl.CUSTOMREQUEST, ask.method)
            if not any(line.lower().startswith(b"content-type:") for line in ask.headers):
                set_option(pycurl.HTTPHEADER, [*ask.headers, b"Expect:", b"Content-Type:"])  # or it says "form"

    def _open_socket(self, _purpose: int, address: Any) -> socket.socket | int:
        """The address guard. `address` is the one about to be connected to, whatever DNS said before."""
        assert self._route
        host = proxy_host(self._route.proxy) if self._route.proxy else urls.host(self._url)
        if not self._guard.permits(host, address.addr[0]):
            self.refused = address.addr[0]
            return _NO_SOCKET
        try:
            opened = socket.socket(address.family, address.socktype, address.protocol)
        except OSError:
            return _NO_SOCKET
        self.has_opened = True
        return opened

    def failure(self, error: pycurl.error, answered: bool) -> Fault:
        assert self._route
        if self.refused and not self.has_opened:
            return _private(f"the proxy's {self.refused}" if self._route.proxy else self.refused)
        code, message = error.args
        return faults.from_curl(code, message, self.curl.getinfo(pycurl.OS_ERRNO), bool(self._route.proxy), answered)

    def cookies(self) -> list[str]:
        return [line.decode("latin-1") for line in self.curl.getinfo_raw(pycurl.INFO_COOKIELIST)]


class Client:
    def __init__(self, guard: AddressGuard, connections: int) -> None:
        self._guard = guard
        self._multi = pycurl.AsyncCurlMulti()
        self._multi.setopt(pycurl.M_MAXCONNECTS, connections)
        self._spare: list[_Handle] = []
        self._leniency = leniency.Leniency()
        self._under_way: dict[Transfer, asyncio.Future[pycurl.Curl]] = {}
        self._ticker: asyncio.TimerHandle | None = None

    async def fetch(self, ask: Ask) -> Answer:
        """Follows no redirect. The caller closes the answer's body."""
        if ask.route.proxy and (refused := await self._refusal_behind_proxy(ask.url)):
            return Answer(refused)
        handle, transfer = self._spare.pop() if self._spare else _Handle(self._guard), Transfer(ask)
        failure: Fault | HandBack | None = None
        handle.prepare(ask, transfer)
        lenient = self._leniency.grant(ask, handle.curl) if self._leniency.urls else None
        self._under_way[transfer] = done = self._multi.add_handle(handle.curl)
        self._ticker = self._ticker or asyncio.get_running_loop().call_later(TICK, self._tick)
        try:
            await done
        except pycurl.error as error:
            again = not lenient and self._leniency.would_help(ask, error.args[1])
            failure = HandBack() if again else handle.failure(error, bool(transfer.answer.head))
        except asyncio.CancelledError:
            if transfer.answer.fault is None:
                raise
        finally:
            del self._under_way[transfer]
        answer = transfer.end(failure)
        if lenient:
            answer.fault = answer.fault or leniency.doubt(lenient, answer, handle.curl)
        if not (isinstance(failure, Fault) and failure.outcome == "refused"):
            answer.sent = _as_sent(ask)
        if b"set-cookie" in answer.headers:
            answer.cookies = cookies.changes(ask.cookies, handle.cookies())
        handle.has_cookies = handle.has_cookies or answer.cookies is not None
        if not (answer.fault or lenient or ask.body) and ask.method == "GET" and len(self._spare) < _SPARE_HANDLES:
            self._spare.append(handle)
        else:
            asyncio.get_running_loop().call_soon(handle.curl.close)
        return answer

    def _tick(self) -> None:
        for transfer, done in self._under_way.items():
            if not done.done() and transfer.tick():
                done.cancel()
        self._ticker = asyncio.get_running_loop().call_later(TICK, self._tick) if self._under_way else None

    async def _refusal_behind_proxy(self, url: str) -> Fault | None:
        """The proxy opens this socket, so the best that can be done is to look the name up here too."""
        lookup = partial(socket.getaddrinfo, urls.hostname(url), None, type=socket.SOCK_STREAM)
        try:
            found = await asyncio.wait_for(asyncio.get_running_loop().run_in_executor(None, lookup), 10)
        except (OSError, UnicodeError):
            return None
        addresses = (str(entry[4][0]) for entry in found)
        return next((_private(one) for one in addresses if not self._guard.permits(urls.host(url), one)), None)

    def close(self) -> None:
        for handle in self._spare:
            handle.curl.close()


def _as_sent(ask: Ask) -> bytes:
    _, _, host, path = ask.url.split("/", 3)
    cookie = b"Cookie: ***\r\n" if ask.cookies or ask.own_cookies else b""
    length = b"Content-Length: %d\r\n" % len(ask.body) if ask.body or ask.method != "GET" else b""
    line = f"{ask.method} /{path} HTTP/1.1\r\nHost: {host}\r\n".encode()
    return b"".join((line, ask.shown_headers, cookie, length, b"\r\n", ask.body))
