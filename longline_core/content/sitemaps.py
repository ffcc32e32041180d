"""The URLs in a sitemap: XML, a sitemap index or a plain list, gzipped or not."""

import gzip
import io
import re
import zlib
from typing import NamedTuple
from xml.parsers import expat

from longline_core.content.links import MAX_LINKS

MAX_SIZE = 64 * 1024**2
_BARE_AMPERSAND = re.compile(rb"(<!\[CDATA\[[^<]*)|&(?!#?\w+;)")


class NotASitemap(Exception):
    pass


class Sitemap(NamedTuple):
    is_index: bool
    locations: list[str]


def read(body: bytes) -> Sitemap:
    """Raises NotASitemap, whose text says why."""
    body = _unpacked(body).removeprefix(b"\xef\xbb\xbf").lstrip()
    if body[:4].lower() == b"http":
        sitemap = Sitemap(False, body.decode(errors="replace").split(maxsplit=MAX_LINKS))
    else:
        sitemap = _from_xml(body)
    if len(sitemap.locations) > MAX_LINKS:
        raise NotASitemap(f"it lists more than {MAX_LINKS:,} URLs")
    return sitemap


def _unpacked(body: bytes) -> bytes:
    if not body.startswith(b"\x1f\x8b"):
        return body
    try:
        body = gzip.GzipFile(fileobj=io.BytesIO(body)).read(MAX_SIZE + 1)
    except (OSError, EOFError, zlib.error):
        raise NotASitemap("its gzip data is damaged") from None
    if len(body) > MAX_SIZE:
        raise NotASitemap(f"it unpacks to more than {MAX_SIZE // 1024**2} MiB")
    return body


class _Locations:
    """Follows the parser, so that no tree is built. `<loc>` counts only as the root's grandchild, unlike an image's."""

    def __init__(self) -> None:
        self.root = ""
        self.found: list[str] = []
        self._depth = 0
        self._text: list[str] | None = None

    def start(self, tag: str, _attributes: object) -> None:
        self._depth += 1
        name = tag.rpartition(":")[2]
        self.root = self.root or name
        if self.root not in ("urlset", "sitemapindex") or self._depth > 100:
            raise NotASitemap("it is not a sitemap")
        self._text = [] if self._depth == 3 and name == "loc" and len(self.found) <= MAX_LINKS else None

    def data(self, text: str) -> None:
        if self._text is not None:
            self._text.append(text)

    def end(self, _tag: str) -> None:
        if self._text:
            self.found.append("".join(self._text).strip())
        self._depth -= 1
        self._text = None


def _from_xml(body: bytes) -> Sitemap:
    locations = _Locations()
    parser = expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = locations.start, locations.end
    parser.CharacterDataHandler, parser.StartDoctypeDeclHandler = locations.data, _refuse_doctype
    try:
        # Hand-made sitemaps often leave "&" bare.
        parser.Parse(_BARE_AMPERSAND.sub(lambda found: found[1] or b"&amp;", body), True)
    except (expat.ExpatError, ValueError, LookupError) as error:
        raise NotASitemap(f"it is not well-formed XML ({error})") from None
    return Sitemap(locations.root == "sitemapindex", locations.found)


def _refuse_doctype(_name: str, _system: str | None, _public: str | None, declares_entities: int) -> None:
    if declares_entities:
        raise NotASitemap("it declares entities of its own")
