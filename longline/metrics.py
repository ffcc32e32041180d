"""A role's Prometheus metrics: its own vital signs and its spiders', and from a manager those of the whole cluster."""

from collections.abc import Iterator
from contextlib import suppress

from msgspec.structs import replace
from prometheus_client import CollectorRegistry, start_http_server
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.metrics_core import Metric
from prometheus_client.registry import Collector

from longline.crew import Heart
from longline.services import Services
from longline_core.errors import Unavailable, UsageError
from longline_core.health import Heartbeat
from longline_core.roles import Role
from spider_manager.manager import SpiderManager


def _gauge(name: str, meaning: str, labels: list[str], samples: list[tuple[list[str], float]]) -> Metric:
    family = GaugeMetricFamily(f"longline_{name}", meaning, labels=labels)
    for values, value in samples:
        family.add_metric(values, value)
    return family


def _of_workers(beats: list[Heartbeat]) -> Iterator[Metric]:
    labels, known = ["role", "worker"], [([beat.role, beat.name], beat) for beat in beats]
    pages = CounterMetricFamily("longline_pages", "Requests fetched, stored, generated or sealed.", labels=labels)
    for values, beat in known:
        pages.add_metric(values, beat.pages)
    yield pages
    for name, meaning, read in (
        ("ready", "0 while it waits for a service.", lambda beat: not beat.problem),
        ("memory_bytes", "Resident memory.", lambda beat: beat.memory),
        ("cpu_cores", "Processor use over the last second.", lambda beat: beat.cpu),
        ("lag_seconds", "How far it is behind.", lambda beat: beat.lag),
        ("leases", "Requests that it holds.", lambda beat: beat.leases),
    ):
        yield _gauge(name, meaning, labels, [(values, read(beat)) for values, beat in known])


def _of_cluster(found: Services) -> list[Metric]:
    workers, info = found.registry.workers(), found.server.info()
    labels, runs = ["run", "collector"], [([run.id, run.collector], run) for run in found.runs.states()]
    alive = [([w.role, w.name, w.machine, w.version], float(w.health != "dead")) for w in workers]
    outcomes = [([*values, outcome], float(count)) for values, run in runs for outcome, count in run.counts.items()]
    return [
        _gauge("worker_up", "0 once its heartbeats have stopped.", ["role", "worker", "machine", "version"], alive),
        _gauge("run_requests", "Requests that have had each outcome.", [*labels, "outcome"], outcomes),
        _gauge(
            "run_remaining",
            "Requests known of and not yet settled.",
            labels,
            [(v, r.total - r.settled) for v, r in runs],
        ),
        _gauge("run_leased", "Requests under way.", labels, [(v, r.leased) for v, r in runs]),
        _gauge(
            "run_unwritten_bytes",
            "On the bus, and not yet stored.",
            labels,
            [(v, max(r.unwritten, 0)) for v, r in runs],
        ),
        _gauge("run_sealing", "1 from its close to its seal.", labels, [(v, r.phase == "closed") for v, r in runs]),
        _gauge("run_paused", "1 while it is paused.", labels, [(v, bool(r.paused)) for v, r in runs]),
        _gauge(
            "run_troubled", "1 while its results cannot be stored.", labels, [(v, bool(r.troubles)) for v, r in runs]
        ),
        _gauge("redis_memory_bytes", "Memory that Redis uses.", [], [([], info["used_memory"])]),
        _gauge("redis_memory_limit_bytes", "Its maxmemory; 0 if it has none.", [], [([], info["maxmemory"])]),
    ]


class Metrics(Collector):
    def __init__(self, address: str) -> None:
        """`address` is `[HOST:]PORT`; port 0 is any free one."""
        self.heart: Heart | None = None
        self._watched: tuple[Role, Services] | None = None
        host, _, port = address.rpartition(":")
        registry = CollectorRegistry()
        registry.register(self)
        try:
            server, _ = start_http_server(int(port), host.strip("[]") or "127.0.0.1", registry)
        except (OSError, ValueError, OverflowError) as error:
            why = error.strerror if isinstance(error, OSError) else "write it as PORT or HOST:PORT"
            raise UsageError(f"--metrics {address}: {why}") from None
        self.address = f"{host or '127.0.0.1'}:{server.server_port}"

    def watch(self, role: Role, found: Services) -> None:
        self._watched = role, found

    def collect(self) -> Iterator[Metric]:
        role, found = self._watched or (None, None)
        spiders = []
        if isinstance(role, SpiderManager):  # their heartbeats come through Redis, and stop when it does
            spiders = [replace(beat, problem=beat.problem or role.vitals.problem) for beat in role.heartbeats]
        yield from _of_workers([*(self.heart.latest if self.heart else []), *spiders])
        if role and found and role.name == "manager":
            with suppress(Unavailable):
                yield from _of_cluster(found)
