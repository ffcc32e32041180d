"""Whether a response bears one of a collector's markers."""

import html
import json
import re
from collections.abc import Sequence

from longline_core.content import media
from longline_core.content.document import Document
from longline_core.spec.model import Marker


def first_match(markers: Sequence[Marker], status: int, content_type: str, document: Document | None) -> str | None:
    """The first marker that fits, as the user wrote it. `document` is None for a body that is not text."""
    for marker in markers:
        if _bears(marker, status, document) or (not 300 <= status < 400 and _lacks(marker, content_type, document)):
            return json.dumps(marker.model_dump(exclude_none=True), ensure_ascii=False)
    return None


def _bears(marker: Marker, status: int, document: Document | None) -> bool:
    if marker.status or document is None:
        return status in (marker.status or ())
    if marker.text:
        return _has_text(document, marker.text)
    if marker.css:
        return document.tree.css_first(marker.css) is not None
    return bool(marker.json_ and document.json_matches(marker.json_))


def _lacks(marker: Marker, content_type: str, document: Document | None) -> bool:
    """A redirect lacks everything, so the caller does not ask about one."""
    if marker.not_type:
        return not media.type_matches(marker.not_type, content_type)
    if document is None:
        return False
    if marker.no_text:
        return not _has_text(document, marker.no_text)
    if marker.no_css:
        return document.is_html and document.tree.css_first(marker.no_css) is None
    return bool(marker.no_json) and not document.json_matches(marker.no_json or "")


def _has_text(document: Document, text: str) -> bool:
    """In the source, or in what is left of it without its tags."""
    wanted = _plain(text)
    if wanted in _plain(document.source):
        return True
    return document.is_html and wanted in _plain(re.sub(r"<[^<>]*>", "", document.source))


def _plain(text: str) -> str:
    return "".join(html.unescape(text).casefold().split())
