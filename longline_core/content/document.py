"""A response body, read in each of its forms at most once."""

import html
import json
import re
from functools import cached_property
from typing import Any

import frostwork.encoding
from selectolax.lexbor import LexborHTMLParser
from w3lib.encoding import http_content_type_encoding

from longline_core.spec.model import Selector

NOT_JSON = object()


class Document:
    def __init__(self, url: str, content_type: str, body: bytes, is_html: bool) -> None:
        self.url = url
        self.is_html = is_html
        # frostwork 0.2.2 panics on a document whose last bytes are "<meta".
        self.body = body + b" " if body[-5:].lower() == b"<meta" else body
        label = http_content_type_encoding(content_type) if "=" in content_type else None
        self.encoding = frostwork.encoding.detect_encoding(self.body, label, url=url)
        """The WHATWG name."""

    @property
    def codec(self) -> str:
        """The Python codec that links on this page encode their query in."""
        name = frostwork.encoding.codec_name(self.encoding)
        return name if name and name not in ("replacement", "x-user-defined") else "utf-8"

    @cached_property
    def source(self) -> str:
        return frostwork.encoding.decode(self.body, self.encoding).removeprefix("\ufeff")

    @cached_property
    def tree(self) -> LexborHTMLParser:
        return LexborHTMLParser(self.source)

    @cached_property
    def json(self) -> Any:
        """The value, or NOT_JSON."""
        try:
            return json.loads(self.source)
        except (ValueError, RecursionError):
            return NOT_JSON

    def json_matches(self, path: str) -> list[Any]:
        """What a JSONPath finds. Null and the empty list are no match."""
        import jsonpath_rfc9535

        found = [] if self.json is NOT_JSON else jsonpath_rfc9535.find(path, self.json).values()
        return [value for value in found if value is not None and value != []]

    def select(self, selector: Selector) -> list[str]:
        """The text that a selector finds. An element gives its href."""
        if selector.css:
            return [href for node in self.tree.css(selector.css) if (href := node.attrs.get("href"))]
        if selector.json_:
            found = (value if isinstance(value, list) else [value] for value in self.json_matches(selector.json_))
            return [value for values in found for value in values if isinstance(value, str)]
        pattern = re.compile(selector.regex or "")
        return [_undo_entities(match[min(pattern.groups, 1)] or "") for match in pattern.finditer(self.source)]


def _undo_entities(text: str) -> str:
    """Only entities that end in ";", so that `?a=1&copy=2` stays a query."""
    return re.sub(r"&#?\w{1,32};", lambda entity: html.unescape(entity[0]), text)
