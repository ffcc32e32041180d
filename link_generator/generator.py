"""Feeds each run's start requests to the frontier. Its only state is the run's cursor, in Redis."""

from link_generator.starts import start_requests
from longline_core.frontier.runs import Runs
from longline_core.roles import Role
from longline_core.spec.model import Collector

BATCH = 1000


class LinkGenerator(Role):
    interval = 0.25

    def __init__(self, runs: Runs, pool: str) -> None:
        self._runs, self._pool = runs, pool
        self._collectors: dict[str, Collector | None] = {}

    def step(self) -> bool:
        hungry = [run for run in self._runs.states(self._pool) if run.phase == "open" and run.cursor < run.starts]
        self._collectors = {run.id: self._collectors.get(run.id) or self._runs.collector(run.id) for run in hungry}
        for run in hungry:
            if collector := self._collectors[run.id]:
                self._runs.feed(run.id, run.cursor, list(start_requests(collector, run.cursor, BATCH)))
        return bool(hungry)
