"""Finding a cluster. Roles start in any order, so whatever is not there yet is waited for."""

import sys
import time
from collections.abc import Callable
from typing import TypeVar

from longline.services import Services
from longline_core.bus.address import BusAddress
from longline_core.cluster import Cluster, SharedStore
from longline_core.errors import StoreError, Unavailable, UsageError
from longline_core.records import LogLine
from longline_core.roles import Vitals, worker_name
from longline_core.store import Store

T = TypeVar("T")


class Stopped(Exception):
    """A signal came while waiting."""


class Waiter:
    """Says on standard error, once, what it is waiting for."""

    def __init__(self, role: str, caught: list[int] | None = None) -> None:
        self._name, self._caught = worker_name(role), caught
        self.vitals = Vitals()

    def say(self, text: str) -> None:
        print(LogLine.now("info", self._name, text), file=sys.stderr)

    def note(self, problem: str) -> None:
        if problem and problem != self.vitals.problem:
            print(LogLine.now("warning", self._name, f"waiting: {problem}"), file=sys.stderr)
        elif self.vitals.problem and not problem:
            self.say("going on")
        self.vitals.problem = problem

    def until(self, attempt: Callable[[], T]) -> T:
        while not self._caught:
            try:
                result = attempt()
            except (Unavailable, StoreError) as error:
                self.note(str(error))
                time.sleep(0.25)
            else:
                self.note("")
                return result
        raise Stopped


def require_redis(found: Services, command: str) -> None:
    if not found.settings.redis_url:
        raise UsageError(
            f"{command} needs the cluster's Redis: give --redis URL, or set LONGLINE_REDIS_URL. "
            "On one machine, `longline crawl` needs neither."
        )


def bus_of(cluster: Cluster) -> BusAddress:
    return BusAddress(cluster.kafka, cluster.id)


def published(found: Services) -> Cluster:
    if cluster := found.registry.cluster():
        return cluster
    raise Unavailable("no manager has used this Redis yet; start `longline manager`")


def publish(found: Services, known: Cluster | None) -> Cluster:
    """A manager's way to join. With no settings of its own it takes those that stand.

    A Redis that has lost its data gets the cluster that was `known` back, and with it the same store and topics.
    """
    settings, standing = found.settings, found.registry.publish(known) if known else found.registry.cluster()
    in_use = bool(found.runs.ids("")) or _others(found)
    wanted = Cluster.new(
        settings.kafka or (standing.kafka if standing and not settings.store else ""),
        settings.store or (standing.store if standing else settings.default_store),
    )
    if standing and (standing.kafka, standing.store) == (wanted.kafka, wanted.store):
        wanted = standing
    elif standing and in_use:
        raise UsageError(
            f"this cluster uses the store {standing.store} and {standing.kafka or 'Redis Streams'} as its bus; give "
            "this manager the same LONGLINE_STORE and LONGLINE_KAFKA, or end the runs and stop the other managers"
        )
    if wanted is standing and (in_use or not settings.store):
        shared_store(found, standing)
    else:
        SharedStore(wanted.store, wanted.id).mark()
    if found.registry.publish(wanted, replacing=standing) != wanted:
        raise Unavailable("another manager is publishing its settings")
    return wanted


def _others(found: Services) -> bool:
    workers = found.registry.workers()
    return any(w.role == "manager" and w.health == "ok" and w.name != worker_name("manager") for w in workers)


def shared_store(found: Services, cluster: Cluster) -> Store:
    """The managers' store, which this machine may have under another name. Raises StoreError if it is not there."""
    store = SharedStore(found.settings.store or cluster.store, cluster.id)
    store.verify()
    return store
