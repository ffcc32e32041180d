"""Checks the site's own log: the load on it, and how soon a dead spider's requests came again."""

import bisect
import math
from collections import defaultdict
from collections.abc import Sequence
from urllib.parse import urlsplit

from tests.chaos.faults import Strike
from tests.chaos.findings import Finding
from tests.chaos.site import Hit

CONCURRENCY = 64
WINDOWS = 1, 10
REFETCH = "slowest refetch"
REFETCH_WITHIN = 20


def busiest(times: Sequence[float], window: float) -> int:
    return max((bisect.bisect_left(times, at + window) - first for first, at in enumerate(times)), default=0)


def rate_findings(hits: Sequence[Hit], rate: float) -> list[Finding]:
    """A turn is taken at the claim, and the site sees the request later: much later, if its spider is frozen.

    So a window may also hold requests whose turns came before it. Each has one of the host's slots, which makes the
    concurrency the tolerance, whatever the window's length. The short window finds bursts, and the long one drift.
    """
    times, findings = [hit.at for hit in hits], []
    for window in WINDOWS:
        most, turns = busiest(times, window), math.ceil(rate * window)
        value = f"{most:,} requests (the rate gives {turns:,}, and {CONCURRENCY} may be under way)"
        findings.append(Finding(f"busiest {window} s", value, most <= turns + CONCURRENCY))
    return findings


def covered(spans: Sequence[tuple[float, float]], start: float, end: float) -> float:
    """How much of the time from `start` to `end` lies in any of the spans."""
    total = 0.0
    for first, last in sorted(spans):
        if (length := min(last, end) - max(first, start)) > 0:
            total, start = total + length, min(last, end)
    return total


def refetch_finding(hits: Sequence[Hit], strikes: Sequence[Strike]) -> Finding:
    """Nobody can fetch while Redis or the bus is out, so that time does not count against the limit."""
    outages = [(one.began, one.ended) for one in strikes if one.fault.target in ("redis", "kafka")]
    times = defaultdict(list)
    for hit in hits:
        times[hit.path].append(hit.at)
    waits, held = [], [(strike.began, urlsplit(url).path) for strike in strikes for url in strike.held]
    for died, path in held:
        # One that never came again was settled as its spider died, or else it is among the pages lost.
        if again := next((at for at in times[path] if at > died), None):
            waits.append((again - died, again - died - covered(outages, died, again)))
    if not waits:
        return Finding(REFETCH, "no spider died with a request")
    whole, net = map(max, zip(*waits, strict=True))
    value = f"{whole:.1f} s after a death, {net:.1f} s without outages ({len(waits)} of {len(held)} held came again)"
    return Finding(REFETCH, value, net <= REFETCH_WITHIN)
