"""A run under way, on standard error: a live line on a terminal, and plain lines elsewhere."""

import sys
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from longline.report import duration, size
from longline_core.frontier.runs import RunState
from longline_core.records import LogLine
from longline_core.roles import worker_name

_RATE_OVER = 15
_PLAIN_EVERY = 5
_LONGEST_BAR = 16
_MARGIN = 6
"""Columns for the spinner and the gaps, and for the "^C" that would wrap a full line and leave it behind."""


class Progress:
    def __init__(self) -> None:
        self._samples: deque[tuple[float, int]] = deque()
        self._warned: set[str] = set()
        self._shown_at = time.monotonic()

    def update(self, state: RunState, lines: Sequence[LogLine]) -> None:
        for line in lines:
            if line.level == "warning":
                self.say(str(line))
        for trouble in state.troubles:
            self.warn(trouble.cause)
        now = time.monotonic()
        self._samples.append((now, state.settled))
        while len(self._samples) > 2 and now - self._samples[1][0] > _RATE_OVER:
            self._samples.popleft()
        then, before = self._samples[0]
        total = max(min(state.total, state.max_pages or state.total), state.settled)
        self._show(state.settled, total, summary(state, total, (state.settled - before) / max(now - then, 0.5)))

    def warn(self, text: str) -> None:
        """Once for each text."""
        if text not in self._warned:
            self._warned.add(text)
            self.say(str(LogLine.now("warning", worker_name("command"), f"{text}; trying again")))

    def say(self, text: str) -> None:
        print(text, file=sys.stderr)

    def _show(self, done: int, total: int, text: str) -> None:
        if time.monotonic() - self._shown_at >= _PLAIN_EVERY:
            self._shown_at = time.monotonic()
            self.say(str(LogLine.now("info", worker_name("command"), text)))


class _LiveProgress(Progress):
    def __init__(self) -> None:
        from rich import progress
        from rich.console import Console

        super().__init__()
        text = progress.TextColumn("{task.description}", markup=False)
        self._bar = progress.BarColumn(bar_width=_LONGEST_BAR)
        columns = (progress.SpinnerColumn(), self._bar, text)
        self.live = progress.Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=4)
        self._task = self.live.add_task("starting", total=None)

    def say(self, text: str) -> None:
        self.live.console.print(text, markup=False, highlight=False, emoji=False, soft_wrap=True)

    def _show(self, done: int, total: int, text: str) -> None:
        room = self.live.console.width - _MARGIN
        self._bar.bar_width = max(min(room - len(text), _LONGEST_BAR), 1)
        while len(text) >= room and ", " in text:
            text = text.rpartition(", ")[0]
        self.live.update(self._task, completed=done, total=total + 0.001, description=text)


def summary(state: RunState, total: int, rate: float) -> str:
    """The time left is for the requests known so far. A narrow terminal drops the last parts."""
    if state.phase != "open":
        left = "storing"
    else:
        left = f"{duration((total - state.settled) / rate)} left" if rate else "waiting"
    wrong = [f"{state.counts[outcome]:,} {outcome}" for outcome in ("failed", "blocked") if state.counts[outcome]]
    speed = f"{rate:,.0f}/s" if rate >= 10 else f"{rate:.1f}/s"
    return ", ".join([f"{state.settled:,} of {total:,}", speed, left, *(wrong or ["0 failed"]), size(state.bytes)])


@contextmanager
def shown() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield Progress()
        return
    progress = _LiveProgress()
    with progress.live:
        yield progress
