"""Showing a run as it goes, and giving its account at the end."""

import signal
import sys
import time
from argparse import Namespace
from contextlib import suppress

from longline import report
from longline.crew import interrupts
from longline.progress import Progress
from longline.services import Services
from longline_core.errors import LonglineError, Unavailable
from longline_core.frontier.runs import RunState
from longline_core.records import LogLine
from longline_core.results.folder import RunFolder
from longline_core.results.manifest import Manifest
from longline_core.roles import worker_name

LOOK_EVERY = 0.05
_SHOW_EVERY = 0.5
_ROLL_CALL_EVERY = 5
_NEEDED = ("manager", "generator", "spiders", "writer")


class Watcher:
    def __init__(self, services: Services, state: RunState) -> None:
        self._services, self._run = services, state.id
        self._bus, self._mark, self._folder = services.bus(state.bus), state.log_start, services.folder(state)

    def log(self, text: str) -> None:
        """A note that is not worth waiting for the bus."""
        with suppress(Unavailable):
            self._bus.log(self._run, [LogLine.now("info", worker_name("command"), text)])

    def skip_log(self) -> None:
        while (more := self._bus.read_log(self._run, self._mark))[0]:
            self._mark = more[1]

    def show(self, state: RunState, progress: Progress) -> None:
        lines, self._mark = self._bus.read_log(self._run, self._mark)
        progress.update(state, lines)

    def wait(self, progress: Progress) -> str | None:
        """For a run of the cluster's, until it is sealed or paused; then returns the cause. Ctrl-C pauses it."""
        runs, shown_at, called_at = self._services.runs, time.monotonic(), time.monotonic()
        with interrupts(signal.SIGINT) as caught:
            while True:
                try:
                    if caught:
                        runs.pause(self._run, "interrupted")
                    state = runs.state(self._run)
                    if state is None or state.paused:
                        return (state and state.paused) or None
                    if time.monotonic() - shown_at >= _SHOW_EVERY:
                        shown_at = time.monotonic()
                        self.show(state, progress)
                    if time.monotonic() - called_at >= _ROLL_CALL_EVERY:
                        called_at = time.monotonic()
                        self._call_the_roll(progress)
                except Unavailable as error:
                    progress.warn(str(error))
                time.sleep(LOOK_EVERY)

    def _call_the_roll(self, progress: Progress) -> None:
        workers = self._services.registry.workers()
        for role in _NEEDED:
            living = [worker for worker in workers if worker.role == role and worker.health != "dead"]
            if not living:
                progress.warn(f"no `longline {role}` is running")
            elif all(worker.problem for worker in living):
                progress.warn(f"{living[0].name}: {living[0].problem}")

    def conclude(self, cause: str | None, options: Namespace) -> int:
        """Prints the account, and returns the exit status."""
        try:
            manifest = self._services.manifest(self._folder)
        except Unavailable as error:
            resume = report.command(f"resume {self._run}", options.home)
            raise LonglineError(f"Run {self._run} is paused: {cause or error}\nOnce that is mended: {resume}") from None
        if manifest is None:
            raise LonglineError(
                f"run {self._run} is neither in Redis nor sealed in {self._folder.location}: "
                "Redis has lost its data, or this machine does not see the cluster's store"
            )
        if cause and not manifest.finished_at:
            manifest.state, manifest.cause = "paused", cause
        return announce(self._folder, manifest, options)


def announce(folder: RunFolder, manifest: Manifest, options: Namespace) -> int:
    print(
        f"\n{report.account(manifest, folder.location, options.home)}", file=sys.stderr if options.json else sys.stdout
    )
    if options.json:
        print(manifest.as_json())
    return 0 if manifest.went_well else 1
