"""The start of a run."""

from longline_core.bus import Bus
from longline_core.frontier.runs import Placement, Runs, RunState
from longline_core.records import LogLine
from longline_core.roles import worker_name
from longline_core.spec.model import Collector


def open_run(run: str, collector: Collector, placement: Placement, runs: Runs, bus: Bus) -> RunState:
    """May be repeated after an error. The frontier comes last, so that the run cannot end before it has begun."""
    log_start = bus.open(run)
    bus.log(run, [LogLine.now("info", worker_name("command"), f"run {run} of {collector.name} started")])
    return runs.open(run, collector, placement, log_start)
