"""One try at one leased request, and what comes of it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import scrapy
from scrapy.http import Response

from longline_core.frontier.leases import Lease, Report
from longline_core.records import LogLine, Request, Row
from spider_manager.http.answer import Answer

if TYPE_CHECKING:
    from longline_core.content.robots import Robots
    from spider_manager.served_run import Memo, ServedRun


class Visit:
    __slots__ = ("abandoned", "lease", "request", "robots", "run", "turn")

    def __init__(self, lease: Lease, run: "ServedRun") -> None:
        self.lease, self.run = lease, run
        self.request: Request = lease.request()
        self.turn = self.request.turn or next(run.turns)
        self.robots: Robots | None = None
        self.abandoned = False
        """Set when the lease is lost or the spider is stopping: whatever is under way for it ends."""


@dataclass(slots=True)
class Conclusion:
    run: "ServedRun"
    report: Report
    row: Row | None = None
    records: bytes = b""
    """The row's `offset` counts from their start."""
    line: LogLine | None = None
    offered: list[tuple["Memo", list[str], int]] = field(default_factory=list)
    """The links to remember, with their depth, once the frontier has taken them."""


class VisitRequest(scrapy.Request):
    __slots__ = ("visit",)

    def __init__(self, visit: Visit, callback: Callable[..., Any]) -> None:
        request = visit.request
        super().__init__(request.url, callback, request.method, body=request.body, meta={"verbatim_url": True})
        self.visit = visit


class VisitResponse(Response):
    """Its body stays in `answer`, perhaps on disk. The status is 0 if no response came."""

    __slots__ = ("answer", "visit")

    def __init__(self, request: VisitRequest, answer: Answer) -> None:
        super().__init__(request.url, answer.status, request=request)
        self.visit, self.answer = request.visit, answer
