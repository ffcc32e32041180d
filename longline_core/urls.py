"""URLs as a browser reads them. From `host` on, each function takes a URL that `fetchable` made."""

import re
from collections import Counter
from urllib.parse import quote, unquote

from ada_url import URL, join_url

MAX_LENGTH = 8000
MAX_REPEATS = 3

_HOST = re.compile(r"(\[[0-9a-f:.]+\]|[a-z0-9_.-]+)(:\d+)?")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_QUERY = re.compile(r"([^?#]*\?)([^#]*)")


def resolve(href: str, base: str | None = None, encoding: str = "utf-8") -> str:
    """The WHATWG URL that `href` names on a page in that encoding. Raises ValueError if it names none."""
    if not href.isascii() and not encoding.startswith("utf") and (parts := _QUERY.match(href)):
        query = _NOT_ASCII.sub(lambda run: quote(run[0].encode(encoding, "xmlcharrefreplace"), safe=""), parts[2])
        href = parts[1] + query + href[parts.end() :]
    return join_url(base, href) if base else URL(href).href


def fetchable(href: str, base: str | None = None, encoding: str = "utf-8") -> str | None:
    """The http(s) URL to ask for, with no fragment and no credentials, or None if there is none."""
    try:
        url = resolve(href, base, encoding).partition("#")[0]
    except ValueError:
        return None
    if not url.startswith(("http://", "https://")):
        return None
    if "@" in url:
        scheme, _, authority, rest = url.split("/", 3)
        url = f"{scheme}//{authority.rpartition('@')[2]}/{rest}"
    return url


def typed_url(text: str) -> str:
    """A URL from a user. Raises ValueError with the fix."""
    text = text.strip()
    if "{{" in text or "{%" in text:
        raise ValueError("a template needs a collector file that defines its params")
    url = fetchable(text) if text.lower().startswith(("http://", "https://")) else None
    if url is None and "://" not in text and _HOST.fullmatch(text.partition("/")[0].lower()):
        raise ValueError(f'"{text}" is not a whole URL; did you mean "https://{text}"?')
    if url is None or not _HOST.fullmatch(host(url)) or re.search(r"\shttps?://", text):
        raise ValueError(f'"{text[:200]}" is not one http:// or https:// URL')
    if "@" in text and "@" in host(resolve(text)):
        raise ValueError("a password in a URL would be kept in the results; send it as http.headers.Authorization")
    if len(url) >= MAX_LENGTH:
        raise ValueError(f"a URL must be shorter than {MAX_LENGTH:,} characters")
    return url


def typed_host(text: str) -> str:
    """A `name[:port]` from a user, spelt as `host` spells it. Raises ValueError with the fix."""
    text = text.strip().removesuffix("/")
    url = None if re.search(r"[/\\@?#]", text) else fetchable(f"http://{text}")
    if url is None or not _HOST.fullmatch(host(url)):
        raise ValueError(f'"{text}" is not a host; write name or name:port, with no scheme, path or wildcard')
    return host(url).removesuffix(":443")


def host(url: str) -> str:
    """Name and port. A scheme's usual port is left out, so that a site is one host over http and https."""
    return url.split("/", 3)[2]


def hostname(url: str) -> str:
    name = host(url)
    return name[1 : name.index("]")] if name.startswith("[") else name.partition(":")[0]


def origin(url: str) -> str:
    return url[: url.index("/", 8)]


def last_segment(url: str) -> str:
    return unquote(url.partition("?")[0].rpartition("/")[2].partition(";")[0])


def suffix(name: str) -> str:
    _, dot, ending = name.rpartition(".")
    return ending.lower() if dot else ""


def trap(url: str) -> str | None:
    """Why this link is a trap, if it is one."""
    if len(url) >= MAX_LENGTH:
        return f"link trap: the URL has {MAX_LENGTH:,} characters or more"
    segments = url.partition("?")[0].split("/")[3:]
    if len(segments) - len(set(segments)) >= MAX_REPEATS and max(Counter(segments).values()) > MAX_REPEATS:
        return f"link trap: the path repeats a segment more than {MAX_REPEATS} times"
    return None
