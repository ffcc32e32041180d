"""A leased request while Scrapy works on it."""

from dataclasses import dataclass, field
from datetime import UTC, datetime

from scrapy import Request
from scrapy.http import Response

from longline_core.frontier.leases import Lease, Report, Signal
from longline_core.frontier.standing import Offer, hand_back
from spider_manager.drop_in.errors import GivenUp
from spider_manager.judge import retry_after, status_reason

RUNS_ALONE_AFTER = 2
"""Expired leases. Then, if the request kills its process, no other is blamed."""
_SIGNALS: dict[int, Signal] = {429: "throttled", 502: "down", 503: "down", 504: "down"}

Offered = tuple[Offer, Request]


@dataclass(slots=True, eq=False)
class Loan:
    lease: Lease
    request: Request
    children: list[Offered] = field(default_factory=list)
    """What it led to, kept back so that a page which is done twice seldom queues its `dont_filter` requests twice."""
    signal: Signal | None = None
    cause: str | None = None
    wait: float = 0
    """Seconds that the host asked for."""
    downloaded: bool = False
    redo: bool = False
    """Its work may not have been kept, so it is to be handed back however it ends."""

    @property
    def is_suspect(self) -> bool:
        return self.lease.expiries == RUNS_ALONE_AFTER

    def refusal(self) -> GivenUp | None:
        if self.lease.expiries > RUNS_ALONE_AFTER:
            return GivenUp(f"not tried again: {self.lease.expiries} processes died while they held it")
        return GivenUp(self.lease.excuse) if self.lease.excuse else None

    def answered(self, response: Response) -> None:
        status = response.status
        self.signal = _SIGNALS.get(status, "erred" if status >= 500 else "fine")
        if status >= 400:
            self.cause = status_reason(status)
            if asked := response.headers.get("Retry-After"):
                sent_at = response.headers.get("Date") or b""
                self.wait = retry_after(asked.decode("latin-1"), sent_at.decode("latin-1"), datetime.now(UTC))

    def report(self) -> Report:
        token = self.lease.token
        report = hand_back(token, self.lease.entry) if self.redo else Report(token, outcome="saved")
        report.signal, report.cause, report.retry_after = self.signal, self.cause, self.wait * 1000 or None
        report.retried = bool(self.request.meta.get("retry_times"))
        return report
