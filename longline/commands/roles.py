"""`manager`, `generator`, `writer` and `spiders`: one role of a cluster, until SIGTERM or Ctrl-C."""

import signal
import time
from argparse import Namespace
from collections.abc import Callable
from contextlib import suppress

from longline import joining
from longline.crew import Heart, RoleThread, interrupts
from longline.joining import Stopped, Waiter, bus_of, shared_store
from longline.metrics import Metrics
from longline.services import Services, services
from longline_core.cluster import Cluster, Registry
from longline_core.connection import Server
from longline_core.errors import Unavailable
from longline_core.roles import Role

_Maker = Callable[[Services, Cluster], Role]


def manager(options: Namespace) -> int:
    from crawler_manager.manager import CrawlerManager

    return _serve(
        options,
        lambda found, cluster: CrawlerManager(found.runs, found.bus(bus_of(cluster)), shared_store(found, cluster), ""),
    )


def generator(options: Namespace) -> int:
    from link_generator.generator import LinkGenerator

    return _serve(options, lambda found, _: LinkGenerator(found.runs, ""))


def writer(options: Namespace) -> int:
    from writer.writer import Writer

    return _serve(
        options, lambda found, cluster: Writer(found.runs, found.bus(bus_of(cluster)), shared_store(found, cluster), "")
    )


def spiders(options: Namespace) -> int:
    from spider_manager.assignment import MOST_LEASES, Assignment
    from spider_manager.manager import SpiderManager

    def make(found: Services, cluster: Cluster) -> Role:
        assignment = Assignment(
            redis_url=found.redis_url,
            pool="",
            bus=found.reach(bus_of(cluster)),
            store=shared_store(found, cluster).locate(),
            spool=str(found.settings.home / "spool"),
            allow_networks=list(found.settings.allow_networks),
            concurrency=options.requests or MOST_LEASES,
        )
        return SpiderManager(assignment, found.runs, found.bus(bus_of(cluster)), found.registry, options.workers, [])

    return _serve(options, make)


def _serve(options: Namespace, make: _Maker) -> int:
    name = options.command
    with services(options) as found, interrupts(signal.SIGINT, signal.SIGTERM) as caught, suppress(Stopped):
        joining.require_redis(found, name)
        waiter, metrics = Waiter(name, caught), Metrics(options.metrics)
        heart = metrics.heart = Heart(Registry(Server.at(found.redis_url)), metrics.address)
        heart.vitals, heart.has_joined = {name: waiter.vitals}, False
        heart.start()
        waiter.until(lambda: found.server)
        heart.has_joined = True

        cluster: Cluster | None = None

        def join() -> tuple[Cluster, Role]:
            joined = joining.publish(found, cluster) if name == "manager" else joining.published(found)
            return joined, make(found, joined)

        try:
            while True:
                cluster, role = waiter.until(join)
                waiter.say(f"joined cluster {cluster.id}; metrics at http://{metrics.address}/metrics")
                heart.vitals = {name: role.vitals}
                metrics.watch(role, found)
                _work(role, cluster, found, waiter, caught)
                heart.vitals = {name: waiter.vitals}
        finally:
            heart.stop()
    return 0


def _work(role: Role, cluster: Cluster, found: Services, waiter: Waiter, caught: list[int]) -> None:
    """Until a signal comes, or the cluster is no longer the one that was joined."""
    thread = RoleThread(role)
    try:
        while not caught:
            time.sleep(0.5)
            thread.check()
            waiter.note(role.vitals.problem)
            with suppress(Unavailable):
                found.registry.join()
                if found.registry.cluster() != cluster:
                    return
    finally:
        thread.stop()
