"""Strikes a fault, and mends it. Faults overlap, but for those on the same process or server."""

import threading
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field

import psutil

from tests.chaos.cluster import Cluster, Role
from tests.chaos.plan import Fault
from tests.chaos.watch import Watch

_TRIES = 20


@dataclass
class Strike:
    fault: Fault
    moment: str
    """What the run was doing in fact."""
    began: float = field(default_factory=time.monotonic)
    ended: float = 0
    held: list[str] = field(default_factory=list)
    """The URLs that the spiders it killed had leases on."""
    note: str = ""


def _send(processes: list[psutil.Process], action: str) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            getattr(process, action)()


class Striker:
    def __init__(self, cluster: Cluster, watch: Watch) -> None:
        self._cluster, self._watch = cluster, watch
        self._busy: dict[object, threading.Lock] = defaultdict(threading.Lock)

    def strike(self, fault: Fault) -> Strike:
        """Returns once it is mended."""
        if fault.target in self._cluster.servers:
            with self._busy[fault.target, fault.action == "cut"]:
                strike = self._begin(fault)
                self._strike_server(strike)
        else:
            copies = self._cluster.roles["spiders" if fault.target in ("spider", "machine") else fault.target]
            role = copies[fault.copy]
            if self._busy[role].locked():
                role = copies[1 - fault.copy]
            with self._busy[role]:
                strike = self._begin(fault)
                self._strike_role(strike, role)
        strike.ended = time.monotonic()
        return strike

    def _begin(self, fault: Fault) -> Strike:
        return Strike(fault, "sealed" if self._watch.forgotten else self._watch.moment)

    def _strike_server(self, strike: Strike) -> None:
        fault = strike.fault
        server = self._cluster.servers[fault.target]
        if fault.action == "cut":
            self._cluster.relays[fault.target].cut(fault.seconds)
        elif fault.action == "stall":
            self._freeze([psutil.Process(server.pid)], fault.seconds)
        else:
            server.kill()
            if fault.action == "rewind":
                strike.note = f"{self._watch.rewind(strike.began - 1):,} bytes lost"
            time.sleep(fault.seconds)
            server.start()

    def _strike_role(self, strike: Strike, role: Role) -> None:
        fault, victims = strike.fault, [role.process]
        if fault.target in ("spider", "machine"):
            spiders, held = self._catch_at_work(role, alone=fault.target == "spider")
            victims = spiders if fault.target == "spider" else victims + spiders
            strike.began, strike.note = time.monotonic(), f"{len(held)} leases held"
            strike.held = held if fault.action == "kill" else []
        if fault.action != "kill":
            self._freeze(victims, fault.seconds)
        elif fault.target == "spider":
            _send(victims, "kill")
        else:
            role.kill()
            _send(victims[1:], "kill")
            time.sleep(fault.seconds)
            role.start()

    def _catch_at_work(self, role: Role, alone: bool) -> tuple[list[psutil.Process], list[str]]:
        """Leaves them suspended: only so can their leases be read before the spider manager takes them back."""
        tries = 0
        while True:
            if spiders := role.spiders():
                spiders = [spiders[tries % len(spiders)]] if alone else spiders
                _send(spiders, "suspend")
                time.sleep(0.1)  # for what they had sent to arrive
                held = self._watch.held_by([spider.pid for spider in spiders])
                if held or tries >= _TRIES:
                    return spiders, held
                _send(spiders, "resume")
            elif tries >= _TRIES * 5:
                return [], []
            tries += 1
            time.sleep(0.2)

    def _freeze(self, processes: list[psutil.Process], seconds: float) -> None:
        _send(processes, "suspend")
        time.sleep(seconds)
        _send(processes, "resume")
