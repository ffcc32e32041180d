"""Feeds each run's start requests to the frontier as its queue drains. Its only state is the cursor, in Redis."""

from link_generator.starts import Starts
from longline_core.frontier.runs import Runs
from longline_core.roles import Role

BATCH = 1000
WINDOW = 20_000
"""No more is made while a run has this much work. A plain list is fed whole, so that no host waits for another."""


class LinkGenerator(Role):
    name = "generator"
    interval = 0.1

    def __init__(self, runs: Runs, pool: str) -> None:
        super().__init__()
        self._runs, self._pool = runs, pool
        self._starts: dict[str, Starts] = {}

    def step(self) -> bool:
        unfed = {
            run.id: run for run in self._runs.states(self._pool) if run.phase == "open" and run.cursor < run.starts
        }
        self._starts = {run: starts for run, starts in self._starts.items() if run in unfed}
        self.vitals.runs, fed = list(unfed), False
        for run in unfed.values():
            if run.id not in self._starts and (collector := self._runs.collector(run.id)):
                self._starts[run.id] = Starts(collector)
            starts = self._starts.get(run.id)
            if starts and (starts.is_plain_list or run.work < WINDOW):
                requests, fed = starts.take(run.cursor, BATCH), True
                self.vitals.pages += len(requests) * self._runs.feed(run.id, run.cursor, requests)
        return fed
