"""What the roles have in common: a name, and a loop that outlasts an outage."""

import os
import socket
import threading
from abc import ABC, abstractmethod

from longline_core.errors import RedisUnavailable


def worker_name(role: str, pid: int | None = None) -> str:
    return f"{role}-{pid or os.getpid()}@{socket.gethostname()}"


class Role(ABC):
    """Keeps nothing that a crash could lose, so any number may run and any may be killed."""

    interval = 0.05

    @abstractmethod
    def step(self) -> bool:
        """Does what is due. True if more is waiting."""

    def finish(self) -> None:  # noqa: B027
        """Hands back what it holds, on the way out."""

    def serve(self, stop: threading.Event) -> None:
        try:
            while not stop.is_set():
                try:
                    if not self.step():
                        stop.wait(self.interval)
                except RedisUnavailable:
                    stop.wait(0.5)
        finally:
            self.finish()
