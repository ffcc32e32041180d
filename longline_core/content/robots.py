"""The rules in a robots.txt (RFC 9309)."""

import math

from protego import Protego

MAX_SIZE = 512 * 1024
"""What follows is ignored, as the standard allows."""


def as_text(body: bytes) -> str:
    if len(body) >= MAX_SIZE:
        body = body[: max(body.rfind(ending, 0, MAX_SIZE) for ending in b"\r\n") + 1]
    return body.decode("utf-8-sig", "ignore")


class Robots:
    def __init__(self, text: str) -> None:
        self._rules = Protego.parse(text) if text else None

    @property
    def is_empty(self) -> bool:
        return self._rules is None

    def allows(self, url: str, agent: str) -> bool:
        return self._rules is None or self._rules.can_fetch(url, agent)

    def delay(self, agent: str) -> float:
        """Crawl-delay, in seconds."""
        seconds = self._rules.crawl_delay(agent) if self._rules else None
        return min(seconds, 1e6) if seconds and seconds > 0 and not math.isnan(seconds) else 0

    @property
    def sitemaps(self) -> list[str]:
        return list(self._rules.sitemaps) if self._rules else []
