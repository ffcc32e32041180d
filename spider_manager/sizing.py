"""How many spider processes a run is worth."""

from longline_core.spec.model import Collector

_PAGES_A_SECOND = 1000
_SLOTS = 32
"""What one process is reckoned to keep up with, where a rate bounds the run and where only concurrency does."""


def spiders_for(collector: Collector, cores: int) -> int:
    hosts, polite = len(collector.named_hosts()), collector.polite
    loads = [hosts * polite.concurrency / _SLOTS, *([hosts * polite.rate / _PAGES_A_SECOND] if polite.rate else [])]
    return max(1, min(int(min(loads)), cores))
