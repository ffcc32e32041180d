"""Keeps a number of spider processes alive."""

import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from longline_core.errors import LonglineError
from longline_core.roles import Role, worker_name

if TYPE_CHECKING:
    from spider_manager.assignment import Assignment

EXIT_WAIT = 8
_FALSE_STARTS = 5


class SpiderProcess:
    """Starts on its imports at once, and waits for an assignment. It stops when its standard input closes, so it
    never outlives its manager; Ctrl-C does not reach it."""

    def __init__(self) -> None:
        command = [sys.executable, "-P", "-m", "spider_manager.worker"]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, process_group=0)
        self.name = worker_name("spider", self._process.pid)
        self.assigned = False

    def assign(self, assignment: "Assignment") -> None:
        import msgspec

        assert self._process.stdin
        self.assigned = True
        with suppress(BrokenPipeError):
            self._process.stdin.write(msgspec.json.encode(assignment) + b"\n")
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


class SpiderManager(Role):
    interval = 0.2

    def __init__(
        self, assignment: "Assignment", count: int, on_death: Callable[[str, str], None], started: list[SpiderProcess]
    ) -> None:
        """`on_death` gets a dead spider's name and how it died. `started` are processes to use before new ones."""
        self._assignment, self._count, self._on_death = assignment, count, on_death
        self._spiders = started
        self._errors_at: list[float] = []

    def step(self) -> bool:
        for spider in list(self._spiders):
            if (status := spider.status()) is not None:
                self._on_death(spider.name, f"signal {-status}" if status < 0 else f"exit status {status}")
                spider.ask_to_stop()
                self._spiders.remove(spider)
                if status > 0:
                    self._count_error()
        self._spiders += [SpiderProcess() for _ in range(self._count - len(self._spiders))]
        for spider in self._spiders:
            if not spider.assigned:
                spider.assign(self._assignment)
        return False

    def finish(self) -> None:
        for spider in self._spiders:
            spider.ask_to_stop()
        deadline = time.monotonic() + EXIT_WAIT
        for spider in self._spiders:
            spider.wait(deadline)

    def _count_error(self) -> None:
        now = time.monotonic()
        self._errors_at = [at for at in self._errors_at if now - at < 60] + [now]
        if len(self._errors_at) >= _FALSE_STARTS * self._count:
            raise LonglineError("spider processes keep failing; their errors are above")
