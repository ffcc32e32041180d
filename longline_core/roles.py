"""What the roles have in common: a name, vital signs, and a loop that outlasts an outage."""

import os
import socket
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field

from longline_core.errors import Unavailable


def worker_name(role: str, pid: int | None = None) -> str:
    return f"{role}-{pid or os.getpid()}@{socket.gethostname()}"


@dataclass
class Vitals:
    """A worker replaces each value whole, so another thread may read them."""

    problem: str = ""
    """What it is waiting for, if it cannot work."""
    runs: Sequence[str] = ()
    pages: int = 0
    """Fetched, stored, generated or sealed so far, as befits the role."""
    lag: float = 0
    """Seconds: for a writer, the age of the oldest outcome that it has not stored; otherwise, of its last step."""
    stepped_at: float = field(default_factory=time.monotonic)
    """When `lag` was measured. It goes on growing while a step hangs or fails."""
    leases: int = 0


class Role(ABC):
    """Keeps nothing that a crash could lose, so any number may run and any may be killed."""

    name: str
    interval = 0.05

    def __init__(self) -> None:
        self.vitals = Vitals()

    @abstractmethod
    def step(self) -> bool:
        """Does what is due. True if more is waiting."""

    def finish(self) -> None:  # noqa: B027
        """Hands back what it holds, on the way out."""

    def status(self, step_took: float) -> tuple[str, float]:
        """Its problem and its lag, after a step that met no outage."""
        return "", step_took

    def serve(self, stop: threading.Event) -> None:
        try:
            while not stop.is_set():
                began = time.monotonic()
                try:
                    more = self.step()
                except Unavailable as error:
                    self.vitals.problem = str(error)
                    stop.wait(0.5)
                    continue
                self.vitals.problem, self.vitals.lag = self.status(time.monotonic() - began)
                self.vitals.stepped_at = time.monotonic()
                if not more:
                    stop.wait(self.interval)
        finally:
            self.finish()
