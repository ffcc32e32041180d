"""The links in a document, as URLs to ask for."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import frostwork

from longline_core import urls
from longline_core.content.document import Document
from longline_core.spec.model import Follow

MAX_LINKS = 250_000
_MEMO_LENGTH = 400
_SRCSET_URL = re.compile(r"[\s,]*(\S*[^\s,])(?:,+|\s[^,]*|$)")


def _scanner(**queries: str) -> frostwork.Page:
    page = frostwork.Page()
    for name, query in queries.items():
        page = page.field_all(name, query)
    return page


# A streaming scan: it takes half the time of building a tree, and no markup can make it swell.
_LINKS = {
    "href": ":is(a, area)::attr(href)",
    "src": ":is(frame, iframe, embed)::attr(src)",
    "data": "object::attr(data)",
}
_ASSETS = {
    "asset_src": ":is(img, script, source)::attr(src)",
    "asset_href": 'link[rel~="stylesheet"]::attr(href), link[rel~="icon"]::attr(href)',
    "srcset": ":is(img, source)::attr(srcset)",
}
_SCANNERS = {False: _scanner(**_LINKS), True: _scanner(**_LINKS, **_ASSETS)}


class TooManyLinks(Exception):
    def __init__(self) -> None:
        super().__init__(f"the page has more than {MAX_LINKS:,} different links")


class Links(NamedTuple):
    followed: list[str]
    """Those that `follow` is to judge."""
    assets: list[str]
    outside: list[str]
    """Those of the whole page, where `follow.within` narrows the others: they may still be wanted files."""


def find(document: Document, follow: Follow | None) -> Links:
    """Each list is in the order found, without repeats. Raises TooManyLinks."""
    base = document.url
    hrefs: list[str] = []
    assets: list[str] = []
    outside: list[str] = []
    if document.is_html:
        scanner = _SCANNERS[bool(follow and follow.assets)]
        found, navigation = scanner.extract_with_navigation(document.body, base, document.encoding, scripting=False)
        base = navigation.base_url or base
        hrefs, assets = _hrefs(found, follow)
        if follow and follow.within:
            part = "".join(node.html or "" for node in document.tree.css(follow.within))
            outside = hrefs
            hrefs, assets = _hrefs(scanner.extract(part), follow)
        if navigation.meta_refresh:
            hrefs.append(navigation.meta_refresh.url)
    for pattern in follow.patterns if follow else ():
        hrefs += filter(None, document.select(pattern))
    codec = document.codec
    return Links(*(_resolve_all(some, base, codec) if some else [] for some in (hrefs, assets, outside)))


def _hrefs(found: frostwork.Item, follow: Follow | None) -> tuple[list[str], list[str]]:
    hrefs = found.get_all("href") + found.get_all("src") + found.get_all("data")
    if not (follow and follow.assets):
        return hrefs, []
    candidates = [url for srcset in found.get_all("srcset") for url in _SRCSET_URL.findall(srcset)]
    return hrefs, found.get_all("asset_src") + found.get_all("asset_href") + candidates


def _resolve_all(hrefs: Iterable[str], base: str, codec: str) -> list[str]:
    # The "#" stays on, so that a space before it is not taken for padding.
    distinct = dict.fromkeys([href[: href.find("#") + 1 or None] for href in hrefs])
    if len(distinct) > MAX_LINKS:
        raise TooManyLinks
    path = base.partition("#")[0].partition("?")[0]
    folder = path[: path.rfind("/") + 1]
    found = [
        (len(href) + len(folder) < _MEMO_LENGTH and _from_folder(href, folder, codec))
        or urls.fetchable(href, base, codec)
        for href in distinct
    ]
    return list(dict.fromkeys(filter(None, found)))


@lru_cache(maxsize=50_000)
def _from_folder(href: str, folder: str, codec: str) -> str | None:
    """The URL, if it is the same from every page in the folder, as it is for all but `?query` and the like."""
    url = urls.fetchable(href, f"{folder}%00", codec)
    return None if url is None or "%00" in url or not folder else url
