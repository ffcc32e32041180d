"""What a collector's `follow` and `files` let in: which links become requests, and which answers are kept."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from urllib.parse import unquote

from longline_core import urls
from longline_core.content import media
from longline_core.records import Purpose, Request
from longline_core.spec.model import Collector

MAX_HOPS = 20
MAX_SITEMAP_NESTING = 5
NOT_A_FILE = "it answered with an HTML page, not a file"


def _finder(pattern: str) -> Callable[[str], object]:
    """A URL holds no accent or space, so a pattern that has one also tries it as an address bar shows it."""
    search = re.compile(pattern).search
    return search if pattern.isascii() and " " not in pattern else lambda url: search(url) or search(unquote(url))


class _Filter:
    def __init__(self, allow: Sequence[str], deny: Sequence[str]) -> None:
        self._allow = [_finder(pattern) for pattern in allow]
        self._deny = [_finder(pattern) for pattern in deny]

    def passes(self, url: str) -> bool:
        if self._deny and any(finds(url) for finds in self._deny):
            return False
        return not self._allow or any(finds(url) for finds in self._allow)


class Scope:
    def __init__(self, collector: Collector) -> None:
        self._follow, self._files = follow, files = collector.follow, collector.files
        self._starts = collector.start
        self._start_hosts = collector.start_hosts()
        self.hosts = self._start_hosts | set(follow.hosts if follow else ())
        """The followed hosts. It grows when a start URL redirects to another."""
        self.has_depth_limit = bool(follow and follow.depth is not None)
        self._own_hosts = set(self._start_hosts)
        self._file_hosts = set(files.hosts if files else ())
        self._types = files.types if files else []
        self._links = _Filter(follow.allow, follow.deny) if follow else _Filter([], [])
        self._file_links = _Filter(files.allow, files.deny) if files else _Filter([], [])

    def adopt(self, host: str) -> None:
        """Takes in the host that a start URL redirected to."""
        self.hosts.add(host)
        self._own_hosts.add(host)

    @property
    def wants_links(self) -> bool:
        return bool(self._follow or self._types or self._file_hosts)

    def link(self, url: str, parent: str, depth: int, purpose: Purpose = Purpose.LINK) -> Request | None:
        """The request for a link, perhaps a refused one; None if it is out of scope.

        With the purpose FILE, the link stands outside `follow.within`, and only a file's claim counts.
        """
        followed = self._follow is not None and (self._follow.depth is None or depth <= self._follow.depth)
        admitted = self._admit(url, purpose, followed and purpose is not Purpose.FILE)
        if admitted is None:
            return None
        refusal = urls.trap(url) or (self._unwanted_suffix(url) if admitted is Purpose.LINK else "")
        return Request(url[: urls.MAX_LENGTH], parent, depth, admitted, refusal=refusal)

    def redirect(self, source: Request, url: str, status: int) -> Request:
        """The next hop, refused if it is out of scope."""
        keeps_body = status in (307, 308) or (status != 303 and source.method != "POST")
        same_origin = urls.origin(url) == urls.origin(source.url) or url.startswith(f"https://{urls.host(source.url)}/")
        purpose: Purpose | None = source.purpose
        if purpose is Purpose.FILE or purpose is Purpose.FILE_HOST:
            purpose = purpose if self._takes_files_from(urls.host(url)) else None
        elif purpose is Purpose.LINK or purpose is Purpose.ASSET:
            purpose = self._admit(url, purpose, followed=True)
        params = source.params
        if purpose is None and url in self._plain_starts and not (keeps_body and source.method != "GET"):
            purpose, params = Purpose.START, ""
        if purpose is None:
            known = urls.host(url) in self.hosts
            refusal = "redirected out of scope: " + ("allow or deny" if known else f"{urls.host(url)} is not in hosts")
        elif keeps_body and source.body and not same_origin and urls.host(url) not in self.hosts:
            refusal = f"redirected out of scope: the request's body would go to {urls.host(url)}, which is not in hosts"
        else:
            refusal = urls.trap(url) or ""
        return Request(
            url[: urls.MAX_LENGTH],
            source.url,
            source.depth,
            source.purpose if purpose is None else purpose,
            params,
            start=source.start if same_origin or (keeps_body and source.body) else -1,
            method=source.method if keeps_body else "GET",
            body=source.body if keeps_body else b"",
            chain=(*source.chain, source.id),
            refusal=refusal,
        )

    def unwanted(self, request: Request, is_html: bool, content_type: str, filename: str) -> str | None:
        """Why a successful answer is not to be kept, judged before its body is downloaded."""
        if request.purpose in (Purpose.START, Purpose.ASSET, Purpose.SITEMAP):
            return None
        if is_html:
            if request.purpose is Purpose.FILE_HOST:
                return "unwanted type: a page on a host that only files are taken from"
            return None
        if self._files is None:
            return "unwanted type: files is false"
        if request.purpose is Purpose.FILE:
            return None
        if not self._file_links.passes(request.url):
            return "unwanted file: files.allow or files.deny"
        if self._types and not (
            media.type_matches(self._types, content_type) or media.name_matches(self._types, filename)
        ):
            return f"unwanted type: {media.media_type(content_type)[:100] or 'none given'} is not in files.types"
        return None

    @cached_property
    def _plain_starts(self) -> set[str]:
        """Those that a bare GET asks for. They have their own row, which a redirect to one must not contradict."""
        sent = (entry.as_sent(entry.url) for entry in self._starts if not entry.headers)
        return {url for method, url, body in sent if method == "GET" and not body}

    def _admit(self, url: str, purpose: Purpose, followed: bool) -> Purpose | None:
        host = urls.host(url)
        if self._types and media.name_matches(self._types, urls.last_segment(url)):
            return Purpose.FILE if self._takes_files_from(host) and self._file_links.passes(url) else None
        if host not in self.hosts:
            if host not in self._file_hosts or not self._file_links.passes(url):
                return None
            return Purpose.ASSET if purpose is Purpose.ASSET else Purpose.FILE_HOST
        if not followed or not self._links.passes(url):
            return None
        if purpose is Purpose.LINK and not self._file_links.passes(url) and _names_a_file(url):
            return None
        return purpose

    def _takes_files_from(self, host: str) -> bool:
        return not self._file_hosts or host in self._file_hosts or host in self._own_hosts

    def _unwanted_suffix(self, url: str) -> str:
        if (self._files is None or self._types) and _names_a_file(url):
            why = f".{urls.suffix(urls.last_segment(url))} is not in files.types" if self._files else "files is false"
            return f"unwanted type: {why}"
        return ""


def _names_a_file(url: str) -> bool:
    return urls.suffix(urls.last_segment(url)) in media.FILE_SUFFIXES
