"""Roles as threads of one command, with their heartbeats."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from longline_core.cluster import Registry
from longline_core.errors import Unavailable
from longline_core.health import BEAT_EVERY, Heartbeat, Pulse
from longline_core.roles import Role, Vitals


class RoleThread(threading.Thread):
    def __init__(self, role: Role) -> None:
        super().__init__(name=role.name, daemon=True)
        self.role, self._stopping = role, threading.Event()
        self._error: BaseException | None = None
        self.start()

    def run(self) -> None:
        try:
            self.role.serve(self._stopping)
        except BaseException as error:
            self._error = error

    def check(self) -> None:
        """Raises what the role died of, if it has."""
        if self._error:
            raise self._error

    def stop(self, patience: float = 15) -> None:
        """One that is stuck on a dead service is left behind: it holds nothing that a crash could lose."""
        self._stopping.set()
        self.join(patience)


class Heart(threading.Thread):
    """A thread of its own, so that a role in a long step is not taken for dead."""

    def __init__(self, registry: Registry, metrics: str = "") -> None:
        super().__init__(name="heart", daemon=True)
        self._registry, self._metrics, self._stopping = registry, metrics, threading.Event()
        self._pulses: dict[str, Pulse] = {}
        self.vitals: dict[str, Vitals] = {}
        """By role. Replace it whole."""
        self.latest: list[Heartbeat] = []
        self.has_joined = True
        """Until then its heartbeats serve only as metrics."""

    def run(self) -> None:
        while True:
            vitals = self.vitals
            self._pulses |= {role: Pulse(role, self._metrics) for role in vitals.keys() - self._pulses.keys()}
            self.latest = [self._pulses[role].take(signs) for role, signs in vitals.items()]
            with suppress(Unavailable):
                for heartbeat in self.latest if self.has_joined else ():
                    self._registry.beat(heartbeat)
            if self._stopping.wait(BEAT_EVERY):
                break
        with suppress(Unavailable):
            for pulse in self._pulses.values() if self.has_joined else ():
                self._registry.leave(pulse.name)

    def stop(self) -> None:
        self._stopping.set()
        if self.is_alive():
            self.join(2)


@contextmanager
def interrupts(*numbers: signal.Signals) -> Iterator[list[int]]:
    """Collects these signals in place of dying of them. A second Ctrl-C ends the command, which loses nothing."""
    caught: list[int] = []

    def catch(number: int, _frame: object) -> None:
        if caught and number == signal.SIGINT:
            raise KeyboardInterrupt
        caught.append(number)

    before = {number: signal.signal(number, catch) for number in numbers if signal.getsignal(number) != signal.SIG_IGN}
    try:
        yield caught
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
