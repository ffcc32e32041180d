"""One spider process, seen from outside. This module imports little, so that a command can start one first of all."""

import subprocess
import sys
import time
from contextlib import suppress

from longline_core.roles import worker_name


class SpiderProcess:
    """Starts on its imports at once, and waits for an assignment. It stops when its standard input closes, so it
    never outlives its manager; Ctrl-C does not reach it."""

    def __init__(self) -> None:
        command = [sys.executable, "-P", "-m", "spider_manager.worker"]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, process_group=0)
        self.name = worker_name("spider", self._process.pid)
        self.assigned = False

    def assign(self, assignment: bytes) -> None:
        self.assigned = True
        self._tell(assignment)

    def retire(self) -> None:
        """It claims no more, and ends once its requests have."""
        self._tell(b"retire")

    def _tell(self, line: bytes) -> None:
        assert self._process.stdin
        with suppress(BrokenPipeError):
            self._process.stdin.write(line + b"\n")
            self._process.stdin.flush()

    def status(self) -> int | None:
        return self._process.poll()

    def ask_to_stop(self) -> None:
        assert self._process.stdin
        with suppress(BrokenPipeError):
            self._process.stdin.close()

    def wait(self, deadline: float) -> None:
        """Kills it at the deadline, or at once if it never had work."""
        try:
            self._process.wait(max(deadline - time.monotonic(), 0) if self.assigned else 0)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
