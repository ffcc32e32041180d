"""Readable paths for stored bodies: valid on Windows too, and distinct whatever the letter case."""

import re
import unicodedata
from urllib.parse import unquote

from longline_core import urls
from longline_core.content import media

MAX_NAME = 100
"""Bytes, leaving room for the number that tells twins apart."""
MAX_FOLDERS = 110
"""Bytes for all the folders of a path, so that the whole stays within Windows's 260 characters."""
_UNSAFE = re.compile('[\x00-\x1f\x7f-\x9f\\\\/:*?"<>|\u200b-\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]')
_DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|com[\d¹²³]|lpt[\d¹²³]) *(\.|$)", re.IGNORECASE)
_SCRIPT_SUFFIXES = ("", "php", "asp", "aspx", "ashx", "jsp", "cgi", "cfm", "do", "action", "pl")


def _cut(text: str, size: int) -> str:
    return text.encode()[:size].decode(errors="ignore")


def _safe(text: str, size: int) -> str:
    text = _cut(_UNSAFE.sub("_", unicodedata.normalize("NFC", text)), size).strip(". ") or "_"
    return f"_{text}" if _DEVICE.match(text) else text


def _name(url: str, filename: str | None, kind: str, content_type: str) -> tuple[str, str]:
    """Stem, and suffix with its dot."""
    name = re.split(r"[/\\]", filename or urls.last_segment(url))[-1].strip(". ") or "index"
    suffix = re.search(r"(?<=.)(\.tar)?\.[A-Za-z0-9]{1,8}$", name)
    stem, ending = (name[: suffix.start()], suffix[0]) if suffix else (name, "")
    if kind == "page" and ending.lower() not in (".html", ".htm", ".xhtml"):
        stem, ending = name, ".html"
    elif ending[1:].lower() in _SCRIPT_SUFFIXES and (usual := media.usual_suffix(content_type)):
        stem, ending = name, f".{usual}"
    if (query := url.partition("?")[2]) and filename in (None, urls.last_segment(url)):
        stem = f"{stem}_{unquote(query)[:60]}"
    return _safe(stem, MAX_NAME - len(ending)), ending


class FileNames:
    def __init__(self) -> None:
        self._taken: dict[str, int] = {}
        """Each path in use, case-folded, and the last number given to a twin of it."""
        self._folders: dict[tuple[str, str], str] = {}

    def path(self, url: str, filename: str | None, kind: str, content_type: str) -> str:
        """Always inside a folder named for the host."""
        folder = self._folder("", urls.host(url))
        for segment in url.partition("?")[0].split("/")[3:-1]:
            if segment and len(folder.encode()) + len(unquote(segment)[:60].encode()) < MAX_FOLDERS:
                folder = self._folder(folder, segment)
        return self._take(folder, *_name(url, filename, kind, content_type))

    def reserve(self, name: str) -> None:
        self._take("", name, "")

    def _folder(self, parent: str, segment: str) -> str:
        if (parent, segment) not in self._folders:
            self._folders[parent, segment] = self._take(parent, _safe(unquote(segment), 60), "") + "/"
        return self._folders[parent, segment]

    def _take(self, folder: str, stem: str, suffix: str) -> str:
        path = f"{folder}{stem}{suffix}"
        first = key = path.upper().casefold()
        while key in self._taken:
            self._taken[first] += 1
            path = f"{folder}{stem} ({self._taken[first]}){suffix}"
            key = path.upper().casefold()
        self._taken[key] = 1
        return path
