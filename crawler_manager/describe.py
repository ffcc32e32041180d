"""The manifest of a run that the frontier still holds."""

from longline_core.frontier.runs import Runs, RunState
from longline_core.records import timestamp
from longline_core.results.manifest import Manifest

INTERRUPTED = "its command was interrupted"


def describe(state: RunState, runs: Runs) -> Manifest | None:
    """None if the run has been sealed meanwhile. Its counts are the frontier's: the seal counts rows."""
    collector = runs.collector(state.id)
    if collector is None:
        return None
    cause = state.paused or (INTERRUPTED if state.pool and state.owned_until <= runs.now() else None)
    return Manifest(
        run=state.id,
        collector=state.collector,
        state="paused" if cause else "running",
        cause=cause,
        spec=collector.masked(),
        started_at=timestamp(state.started_at / 1000),
        counts={**state.counts, "unfetched": state.total - state.settled},
        bytes=state.bytes,
        limit=state.limit or None,
        alerts=runs.alerts(state.id),
        other_hosts=runs.other_hosts(state.id),
    )
