"""One run under faults, from the start of its servers to the findings."""

import json
import sys
import time
from collections import Counter, deque
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

import psutil

from tests.chaos import timing
from tests.chaos.cluster import COPIES, Cluster
from tests.chaos.faults import Strike, Striker
from tests.chaos.findings import Finding, none_of
from tests.chaos.pages import Pages
from tests.chaos.plan import MOMENTS, Fault, plan
from tests.chaos.site import Site
from tests.chaos.stored import COLLECTOR, Stored
from tests.chaos.watch import Watch

_PATIENCE = 120
"""Seconds without a fault or any progress, after which the run counts as stuck."""
_QUIET = 3
"""Seconds for a process that was frozen past the seal to do its harm."""


@dataclass(frozen=True)
class Trial:
    seed: int
    pages: int
    faults: int
    bus: str
    rate: float
    sabotage: bool = False

    def run(self, folder: Path) -> list[Finding]:
        pages = Pages(self.seed, self.pages)
        with ExitStack() as exits:
            site = exits.enter_context(closing(Site(pages, folder)))
            cluster = Cluster(folder, site.url, self.bus, self.sabotage, exits)
            watch = exits.enter_context(closing(Watch(cluster.servers["redis"])))
            deadline = time.monotonic() + _PATIENCE
            while watch.working_spiders() < COPIES and time.monotonic() < deadline:
                time.sleep(0.1)
            run, began = cluster.submit(self._collector(pages, site, folder)), time.monotonic()
            strikes = self._strike_all(run, watch, Striker(cluster, watch), began)
            took = time.monotonic() - began
            crashed = _stop_roles(cluster)
            site.close()
            hits, moments = site.hits(), Counter(strike.moment for strike in strikes)
            struck = ", ".join(f"{count} {moment}" for moment, count in moments.items())
            return [
                Finding("faults", f"{len(strikes)} in {took:.0f} s ({struck})", len(strikes) == self.faults),
                *Stored(cluster.servers["minio"], run).findings(pages, site.url),
                none_of("keys left in Redis", watch.keys_of(run)),
                none_of("roles that crashed", crashed),
                Finding("repeated fetches", f"{len(hits) - len({hit.path for hit in hits}):,}"),
                *timing.rate_findings(hits, self.rate),
                timing.refetch_finding(hits, strikes),
            ]

    def _collector(self, pages: Pages, site: Site, folder: Path) -> Path:
        collector = {
            "name": COLLECTOR,
            "params": {"n": {"numbers": {"from": 0, "to": pages.starts - 1}}},
            "start": site.url + "/{{ n }}",
            "polite": {"rate": self.rate, "concurrency": timing.CONCURRENCY, "adaptive": False},
        }
        path = folder / "collector.json"
        path.write_text(json.dumps(collector))
        return path

    def _is_due(self, fault: Fault, watch: Watch) -> bool:
        if fault.moment == "fetching":
            return watch.forgotten or watch.settled >= fault.progress * self.pages or watch.moment != "fetching"
        return watch.forgotten or MOMENTS.index(watch.moment) >= MOMENTS.index(fault.moment)

    def _strike_all(self, run: str, watch: Watch, striker: Striker, began: float) -> list[Strike]:
        """Until every fault is mended and Redis has forgotten the run, or the run is stuck."""

        def strike(fault: Fault) -> Strike:
            done = striker.strike(fault)
            span = f"{done.began - began:6.1f} to {done.ended - began:6.1f} s"
            print(f"{span}  {fault.progress:4.0%} {done.moment:8}  {fault!s:15} {done.note}".rstrip(), file=sys.stderr)
            return done

        waiting, jobs = deque(plan(self.seed, self.faults, self.bus)), list[Future[Strike]]()
        seen, stirred_at = None, time.monotonic()
        with ThreadPoolExecutor(self.faults or 1) as threads:
            while time.monotonic() - stirred_at < (_QUIET if watch.forgotten else _PATIENCE):
                watch.look(run)
                while waiting and self._is_due(waiting[0], watch):
                    jobs.append(threads.submit(strike, waiting.popleft()))
                state = watch.settled, watch.moment, watch.forgotten
                if state != seen or not all(job.done() for job in jobs):
                    seen, stirred_at = state, time.monotonic()
                time.sleep(0.005 if watch.settled > 0.98 * self.pages else 0.05)
        return [job.result() for job in jobs]


def _stop_roles(cluster: Cluster) -> list[str]:
    """Returns the logs of those that had ended unasked, that did not end well, or that met an unforeseen error."""
    living = [role for role in cluster.commands if role.process.poll() is None]
    for role in living:
        role.spiders()
        role.process.terminate()
    psutil.wait_procs([role.process for role in living], 60)
    return [
        role.log.name
        for role in cluster.commands
        if role not in living or role.process.returncode not in (0, -15) or "Traceback" in role.log.read_text()
    ]
