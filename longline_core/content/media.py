"""What kind of thing a response is, and what it is called."""

import mimetypes
import re
from collections.abc import Sequence
from urllib.parse import unquote

from longline_core import urls
from longline_core.content.disposition import declared_name

SNIFF_SIZE = 512
_HTML_TYPES = ("text/html", "application/xhtml+xml")
_NO_TYPES = ("", "unknown/unknown", "application/unknown", "*/*")
# The patterns of the WHATWG MIME Sniffing standard, after a byte order mark or an XML declaration.
_HTML_START = re.compile(
    rb"(\xef\xbb\xbf)?\s*(<\?xml[^>]*>\s*)?<(!--|(!doctype html|html|head|script|iframe|h1|div|font|table|a|style"
    rb"|title|b|body|br|p|meta|frameset)[\s>])",
    re.IGNORECASE,
)
_BINARY = re.compile(rb"^%PDF-|[\x00-\x08\x0b\x0e-\x1a\x1c-\x1f]")
# Python's own table, never the machine's, so that all workers agree.
_TYPES = {ending[1:]: name for ending, name in mimetypes._types_map_default.items()} | {  # type: ignore[attr-defined]
    "docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "pptx": "application/vnd.openxmlformats-officedocument.presentationml.presentation",
    "odt": "application/vnd.oasis.opendocument.text",
    "ods": "application/vnd.oasis.opendocument.spreadsheet",
    "epub": "application/epub+zip",
    "gz": "application/gzip",
    "rar": "application/vnd.rar",
    "7z": "application/x-7z-compressed",
    "webp": "image/webp",
    "rtf": "application/rtf",
    "xml": "application/xml",
    "js": "text/javascript",
}
_SYNONYMS = {
    "text/xml": "application/xml",
    "text/rtf": "application/rtf",
    "application/csv": "text/csv",
    "application/x-pdf": "application/pdf",
    "application/x-gzip": "application/gzip",
    "application/x-zip-compressed": "application/zip",
    "application/javascript": "text/javascript",
}
_UNSPECIFIC = "application/octet-stream"
_SUFFIXES = {name: ending for ending, name in reversed(_TYPES.items())} | {"application/xml": "xml", _UNSPECIFIC: ""}
FILE_SUFFIXES = frozenset(
    {"pdf", "doc", "docx", "odt", "rtf", "xls", "xlsx", "ods", "csv", "tsv", "ppt", "pptx", "odp", "epub"}
    | {"zip", "gz", "tgz", "bz2", "xz", "rar", "7z", "tar", "iso"}
    | {"jpg", "jpeg", "png", "gif", "webp", "svg", "tif", "tiff", "bmp", "ico"}
    | {"mp3", "wav", "ogg", "mp4", "avi", "mov", "mkv", "webm"}
)
"""Endings that say, before it is fetched, that a link is not a page."""


def media_type(content_type: str) -> str:
    return content_type.partition(";")[0].partition(",")[0].strip().lower()


def is_html(content_type: str, beginning: bytes) -> bool:
    media = media_type(content_type)
    if media in _NO_TYPES:
        return _HTML_START.match(beginning, 0, SNIFF_SIZE) is not None
    return media in _HTML_TYPES and not beginning.startswith((b"%PDF-", b"PK\x03\x04"))


def is_text(content_type: str) -> bool:
    media = media_type(content_type)
    return media.startswith("text/") or media.endswith(("json", "/xml", "+xml", "javascript"))


def begins_like_text(body: bytes) -> bool:
    """For a body that came with no content type."""
    return bool(body) and _BINARY.search(body, 0, SNIFF_SIZE) is None


def name_matches(types: Sequence[str], name: str) -> bool:
    """Whether a file name ends as one of `types` does."""
    name = name.lower()
    by_suffix = _TYPES.get(urls.suffix(name), "")
    return any(_covers(kind, by_suffix) if "/" in kind else name.endswith(f".{kind}") for kind in types)


def type_matches(types: Sequence[str], content_type: str) -> bool:
    """Whether a content type is one of `types`, or the usual one for a suffix among them."""
    media = media_type(content_type)
    media = _SYNONYMS.get(media, media)
    return any(
        _covers(kind, media) if "/" in kind else media != _UNSPECIFIC and _TYPES.get(kind) == media for kind in types
    )


def _covers(kind: str, media: str) -> bool:
    return media.startswith(kind[:-1]) if kind.endswith("/*") else media == _SYNONYMS.get(kind, kind)


def usual_suffix(content_type: str) -> str:
    media = media_type(content_type)
    return _SUFFIXES.get(_SYNONYMS.get(media, media), "")


def filename(url: str, disposition: str) -> str | None:
    declared = declared_name(disposition) if disposition else None
    return (unquote(declared) if declared else urls.last_segment(url)) or None
