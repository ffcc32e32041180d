"""What a run says of itself. A sealed run's is stored; that of a run under way is made from the frontier."""

from typing import Any, Literal

import msgspec
from msgspec import Struct

from longline_core.records import ROBOTS_REASON, Outcome, Part

FORMAT = 1


class Cause(Struct):
    outcome: Outcome
    reason: str
    count: int
    example: str


class Manifest(Struct, kw_only=True):
    format: int = FORMAT
    run: str
    collector: str
    state: Literal["running", "paused", "finished", "stopped"]
    cause: str | None = None
    """Why it is paused."""
    spec: dict[str, Any]
    started_at: str
    finished_at: str | None = None
    counts: dict[str, int]
    items: int = 0
    bytes: int
    cost: int = 0
    limit: str | None = None
    alerts: list[str]
    causes: list[Cause] = []
    """The commonest reasons for each outcome that has one."""
    other_hosts: dict[str, int]
    parts: list[Part] = []

    def as_json(self) -> str:
        return msgspec.json.format(msgspec.json.encode(self).decode())

    @property
    def went_well(self) -> bool:
        by_robots = sum(cause.count for cause in self.causes if cause.reason == ROBOTS_REASON)
        return (
            self.state == "finished"
            and not self.alerts
            and not self.counts["failed"]
            and self.counts["blocked"] == by_robots
            and self.counts["saved"] + self.counts["unchanged"] > 0
        )
