"""A spider's traffic with the frontier and the bus: publish, then settle, then claim, each for a whole batch."""

import asyncio
import random
import time
from collections import defaultdict
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

from longline_core import cluster
from longline_core.connection import Link
from longline_core.errors import RedisUnavailable, Unavailable
from longline_core.frontier.leases import Claim, Leases
from longline_core.frontier.runs import Runs
from longline_core.health import BEAT_EVERY, Pulse
from longline_core.records import LogLine
from longline_core.results.folder import RunFolder
from longline_core.roles import Vitals, worker_name
from longline_core.store import Store
from spider_manager.assignment import Assignment
from spider_manager.conclude import hand_back
from spider_manager.pace import Pace, pace_for
from spider_manager.parcels import parcels_of
from spider_manager.served_run import ServedRun
from spider_manager.visit import Conclusion, Visit

BATCH = 256
STOP_GRACE = 3
"""Seconds for what is under way to finish when the spider is stopped; the rest is handed back."""
RUNS_ALONE_AFTER = 2
"""Expired leases. Then, if the request kills its spider, no other is blamed."""


class Exchange:
    def __init__(self, assignment: Assignment, runs: Runs, room: int, start: Callable[[list[Visit]], None]) -> None:
        self._worker = worker_name("spider")
        self._link, self._listener = Link(assignment.redis_url), Link(assignment.redis_url)
        self.leases = Leases(self._link, assignment.pool, self._worker)
        self._bus = assignment.bus.publisher(self._link)
        self._runs, self._room, self._start = runs, room, start
        store = assignment.store
        self._store = Store(store) if assignment.pool else cluster.SharedStore(store, assignment.bus.cluster)
        self._served: dict[str, ServedRun] = {}
        self._held: dict[str, Visit] = {}
        """By token, from claim to settle."""
        self._concluded: list[Conclusion] = []
        self._suspect: Visit | None = None
        self._suspect_started = self._stopping = False
        self._breaks = 0
        self._vitals, self._pace = Vitals(), Pace()
        self._stirred = asyncio.Event()

    def jobs(self) -> list[Coroutine[Any, Any, None]]:
        """To run for as long as the spider does."""
        return [self._trade(), self._keep_alive(), self._listen()]

    def deliver(self, conclusion: Conclusion) -> None:
        self._concluded.append(conclusion)
        self._stirred.set()

    async def drain(self, hurry: asyncio.Event) -> None:
        self._stopping = True
        if self._suspect and not self._suspect_started:
            self.deliver(hand_back(self._suspect))
            self._suspect = None
        while self._held and not hurry.is_set():  # noqa: ASYNC110
            await asyncio.sleep(0.1)
        with suppress(RedisUnavailable, TimeoutError):
            await asyncio.wait_for(self._renew(), 1)
        for _ in range(2):
            deadline = time.monotonic() + STOP_GRACE
            while self._held and time.monotonic() < deadline:  # noqa: ASYNC110
                await asyncio.sleep(0.01)
            for visit in self._held.values():
                visit.abandoned = True

    async def _trade(self) -> None:
        loop = asyncio.get_running_loop()
        while True:
            self._stirred.clear()
            try:
                if self._concluded:
                    await self._settle(self._concluded[:BATCH])
                wait = await self._claim()
            except Unavailable as error:
                self._vitals.problem = str(error)
                await asyncio.sleep(0.25)
                continue
            self._vitals.problem = self._pace.problem
            if self._pace.rest:
                await asyncio.sleep(self._pace.rest)
            if wait > 0 and not self._concluded:
                # The loop's timers count whole milliseconds, and one that fires early would claim in vain.
                timer = loop.call_later(wait + 0.0005, self._stirred.set)
                await self._stirred.wait()
                timer.cancel()

    async def _settle(self, batch: list[Conclusion]) -> None:
        """If anything fails the batch stays, to be published again: a restarted Redis may have lost it."""
        breaks = self._link.breaks
        await self._bus.publish(parcels_of(batch))
        await self._log([(done.run.id, done.line) for done in batch if done.line])
        settled = await self.leases.settle([done.report for done in batch], unbroken_since=breaks)
        del self._concluded[: len(batch)]
        for done in batch:
            del self._held[done.report.token]
        self._vitals.pages += sum(done.row is not None for done in batch)
        self._forget_links_after_a_break()
        for position in settled.accepted:
            for memo, links, depth in batch[position].offered:
                memo.add(links, depth)
        await self._log([(run, LogLine.now("warning", self._worker, text)) for run, text in settled.events])

    async def _log(self, lines: list[tuple[str, LogLine]]) -> None:
        by_run = defaultdict(list)
        for run, line in lines:
            by_run[run].append(line)
        for run, some in by_run.items():
            await self._bus.log(run, some)

    def _forget_links_after_a_break(self) -> None:
        """Redis may no longer have what it confirmed, nor have come to the revisions that it told of."""
        if self._breaks != self._link.breaks:
            self._breaks = self._link.breaks
            for run in self._served.values():
                run.forget_links()
                run.revision = 0

    async def _claim(self) -> float:
        """Starts what it gets, and returns the seconds until it is worth claiming again."""
        room = min(self._room - len(self._held), self._pace.batch or BATCH) if len(self._concluded) < BATCH else 0
        if self._stopping or self._busy_with_suspect() or room <= 0:
            return 1
        self._forget_links_after_a_break()
        known = [(run.id, run.revision) for run in self._served.values()]
        # The first run gets a shared host's turn. A rotation would fall into step with the turns, and starve a run.
        random.shuffle(known)
        claim = await self.leases.claim(room, known, self._pace.most_unwritten)
        for fact in claim.facts:
            self._served[fact.run].learn(fact.key, fact.value)
            self._served[fact.run].revision = fact.revision
        visits = []
        for lease in claim.leases:
            self._held[lease.token] = visit = Visit(lease, self._served[lease.run])
            if lease.expiries != RUNS_ALONE_AFTER:
                visits.append(visit)
            elif self._suspect:
                self.deliver(hand_back(visit))
            else:
                self._suspect, self._suspect_started = visit, False
        self._start(visits)
        return 0 if self._serve_new_runs(claim) or self._suspect else claim.wait / 1000

    def _busy_with_suspect(self) -> bool:
        """Starts the suspect once it is all that is held."""
        if self._suspect and self._suspect.lease.token not in self._held:
            self._suspect = None
        if self._suspect and not self._suspect_started and len(self._held) == 1:
            self._suspect_started = True
            self._start([self._suspect])
        return self._suspect is not None

    def _serve_new_runs(self, claim: Claim) -> bool:
        if self._served.keys() == set(claim.runs):
            return False
        self._served = {run: served for run, served in self._served.items() if run in claim.runs}
        before = len(self._served)
        for run in claim.runs:
            if run not in self._served and (collector := self._runs.collector(run)):
                folder = RunFolder(self._store, collector.name, run)
                self._served[run] = ServedRun(collector, folder, self._runs, self._worker)
        return len(self._served) > before

    async def _keep_alive(self) -> None:
        pulse, vitals = Pulse("spider"), self._vitals
        while True:
            with suppress(RedisUnavailable):
                await self._renew()
                vitals.runs, vitals.leases = list({visit.run.id for visit in self._held.values()}), len(self._held)
                await cluster.beat(self._link, pulse.take(vitals))
                self._pace = pace_for(*await self._link.memory())
            due = time.monotonic() + BEAT_EVERY
            await asyncio.sleep(BEAT_EVERY)
            vitals.lag, vitals.stepped_at = max(time.monotonic() - due, 0), time.monotonic()

    async def _renew(self) -> None:
        for token in await self.leases.renew(list(self._held)) if self._held else ():
            if token in self._held:
                self._held[token].abandoned = True

    async def _listen(self) -> None:
        while True:
            try:
                if await self.leases.woken(self._listener):
                    self._stirred.set()
            except RedisUnavailable:
                await asyncio.sleep(0.25)
            # A busy spider claims after each settle anyway, and leaves the word to an idle one.
            await asyncio.sleep(0.05 if self._held else 0)
