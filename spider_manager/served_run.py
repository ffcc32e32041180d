"""What a spider holds for one run: its collector, made ready for use, and what all its spiders have learnt."""

import itertools
from collections.abc import Callable
from functools import partial

from longline_core import VERSION, urls
from longline_core.content import media
from longline_core.content.robots import Robots
from longline_core.frontier.runs import Runs
from longline_core.records import Purpose
from longline_core.results.folder import RunFolder
from longline_core.scope import Scope
from longline_core.spec.model import MASK, MAX_FILE_SIZE, Collector
from spider_manager.http import codings
from spider_manager.http.answer import Answer, Ask, Fault, Route
from spider_manager.http.cookies import Jar
from spider_manager.visit import Visit

MAX_PAGE_SIZE = 64 * 1024**2
USER_AGENT = f"longline/{VERSION}"
HOST_FACT, COOKIE_FACT = "host ", "cookie "
_SHOWN_HEADERS = ("user-agent", "accept", "accept-encoding", "accept-language", "content-type")
_MEMO_CHARACTERS = 16 * 1024**2


class Memo:
    """Links that need not go to the frontier again, each with the least depth that it was found at."""

    def __init__(self) -> None:
        self._depths: dict[str, int] = {}
        self._characters = 0

    def unknown(self, links: list[str], depth: int) -> list[str]:
        least, beyond = self._depths.get, depth + 1
        return [url for url in links if least(url, beyond) > depth]

    def add(self, links: list[str], depth: int) -> None:
        self._characters += sum(map(len, links)) + 30 * len(links)
        if self._characters > _MEMO_CHARACTERS:
            self._depths, self._characters = {}, 0
        else:
            self._depths.update(dict.fromkeys(links, depth))


class ServedRun:
    def __init__(self, collector: Collector, folder: RunFolder, runs: Runs, worker: str) -> None:
        self.id, self.collector, self.folder, self.worker = folder.run, collector, folder, worker
        self.trouble = partial(runs.trouble, self.id, "spider")
        self.scope = Scope(collector)
        follow = collector.follow
        selectors = [*collector.blocked, *(follow.patterns if follow else ())]
        self.builds_trees = bool(follow and follow.within) or any(
            key.endswith("css") for selector in selectors for key in selector.model_fields_set
        )
        self.revision = 0
        self.turns = itertools.count(1)
        self.robots: dict[str, tuple[float, Robots]] = {}
        """By origin, with the time that it was fetched."""
        self.memos: dict[Purpose, Memo] = {}
        self.forget_links()
        self._jar = Jar()
        http = collector.http
        self._routes = [Route(http.timeout, http.verify_tls, proxy) for proxy in http.proxies or [""]]
        named = [value for name, value in http.headers.items() if name.lower() == "user-agent"]
        self._agents = http.user_agents or named or [USER_AGENT]
        # What a start URL sends over TLS is not sent to the same host in the clear.
        origins = collector.start_origins()
        self._trusted = origins | {origin.replace("http://", "https://", 1) for origin in origins}
        self._header_lines: dict[tuple[str, bool], tuple[list[bytes], bytes]] = {}

    def forget_links(self) -> None:
        self.memos = {purpose: Memo() for purpose in Purpose}

    def learn(self, key: str, value: str) -> None:
        if key.startswith(COOKIE_FACT):
            self._jar.set(key.removeprefix(COOKIE_FACT), value)
        elif key.removeprefix(HOST_FACT) not in self.scope.hosts:
            self.scope.adopt(key.removeprefix(HOST_FACT))
            self.forget_links()

    def agent(self, visit: Visit) -> str:
        return self._agents[visit.turn % len(self._agents)]

    def ask(self, visit: Visit) -> Ask:
        request = visit.request
        ask = self.ask_for(request.url, visit, partial(self._admit, visit))
        ask.method, ask.body = request.method, request.body
        if request.start >= 0:
            entry = self.collector.start[request.start]
            own = {"Content-Type": entry.content_type} if request.body else {}
            at_home = urls.origin(request.url) in self._trusted and (
                not request.chain or urls.host(request.url) in map(urls.host, entry.origins(self.collector.params))
            )
            own |= {
                name: value
                for name, value in entry.headers.items()
                if (request.body if name.lower() == "content-type" else at_home)
            }
            ask.headers, ask.shown_headers = self._headers(self.agent(visit), at_home, own)
        return ask

    def ask_for(self, url: str, visit: Visit, admit: Callable[[Answer], tuple[int, str]]) -> Ask:
        """A GET on the visit's behalf."""
        http, agent, trusted = self.collector.http, self.agent(visit), urls.origin(url) in self._trusted
        if (agent, trusted) not in self._header_lines:
            self._header_lines[agent, trusted] = self._headers(agent, trusted, {})
        lines, shown = self._header_lines[agent, trusted]
        cookies, own = self._jar.around(urls.hostname(url)) if self._jar else [], ""
        if trusted and http.cookies:
            renewed = {line.split("\t")[5] for line in cookies}
            own = "; ".join(f"{name}={value}" for name, value in http.cookies.items() if name not in renewed)
        route = self._routes[visit.turn % len(self._routes)]
        return Ask(url, "GET", b"", lines, shown, cookies, own, route, admit, lambda: visit.abandoned)

    def _headers(self, agent: str, trusted: bool, own: dict[str, str]) -> tuple[list[bytes], bytes]:
        usual = {"Accept": "text/html,application/xhtml+xml,*/*;q=0.8", "Accept-Encoding": codings.ACCEPTED}
        layers = (usual, self.collector.http.headers if trusted else {}, {"User-Agent": agent}, own)
        headers = {name.lower(): (name, value) for layer in layers for name, value in layer.items()}
        lines = [(f"{name}: {value}" if value else f"{name};").encode() for name, value in headers.values()]
        shown = (f"{name}: {value if key in _SHOWN_HEADERS else MASK}\r\n" for key, (name, value) in headers.items())
        return lines, "".join(shown).encode()

    def _admit(self, visit: Visit, answer: Answer) -> tuple[int, str]:
        request, files = visit.request, self.collector.files
        if 200 <= answer.status < 300 and not answer.is_html and request.purpose is not Purpose.SITEMAP:
            content_type = answer.header(b"content-type")
            filename = media.filename(request.url, answer.header(b"content-disposition")) or ""
            # A marker may yet show that this is a ban, and not a file at all.
            may_be_a_ban = self.collector.blocked and media.is_text(content_type)
            if not may_be_a_ban and (unwanted := self.scope.unwanted(request, False, content_type, filename)):
                raise Fault("refused", unwanted, signal="fine")
            return int(files.max_size if files else MAX_FILE_SIZE), "files.max_size"
        return MAX_PAGE_SIZE, "the limit for a page"
