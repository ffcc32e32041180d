"""A run's cookies, as lines of a Netscape cookie file. libcurl decides which to accept and which to send."""

from collections.abc import Iterable

MOST_FOR_A_DOMAIN = 180


def key_of(line: str) -> str:
    """Domain, path and name."""
    domain, _, path, _, _, name = line.split("\t")[:6]
    return f"{domain.removeprefix('#HttpOnly_').removeprefix('.').lower()}\t{path}\t{name}"


def changes(before: Iterable[str], after: Iterable[str]) -> dict[str, str]:
    """By key: the new line, or '' for a cookie that is gone."""
    old, new = ({key_of(line): line for line in lines} for lines in (before, after))
    return {key: new.get(key, "") for key in old.keys() | new.keys() if old.get(key) != new.get(key)}


class Jar:
    def __init__(self) -> None:
        self._domains: dict[str, dict[str, str]] = {}

    def __bool__(self) -> bool:
        return bool(self._domains)

    def set(self, key: str, line: str) -> None:
        cookies = self._domains.setdefault(key.partition("\t")[0], {})
        cookies.pop(key, None)
        if line:
            cookies[key] = line
        if len(cookies) > MOST_FOR_A_DOMAIN:
            del cookies[next(iter(cookies))]

    def around(self, hostname: str) -> list[str]:
        """The cookies of this name and of the domains above it."""
        labels = hostname.removesuffix(".").split(".")
        domains = (".".join(labels[first:]) for first in range(len(labels)))
        return [line for domain in domains for line in self._domains.get(domain, {}).values()]
