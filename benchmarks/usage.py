"""What a command costs, counted over every process that it starts."""

import json
import os
import shlex
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from benchmarks.errors import BenchmarkError

METER = Path(__file__).with_name("meter.py")
TIMEOUT_SECONDS = 3600


@dataclass(frozen=True)
class Usage:
    cpu_seconds: float
    """User plus system time of all the processes."""
    wall_seconds: float
    """From the start of the command to its exit."""
    peak_megabytes: float
    """Peak resident size of the largest single process, in millions of bytes."""


def measure(command: Sequence[str], folder: Path) -> Usage:
    """Run the command in `folder`. It must exit 0 and leave nothing running."""
    report, log = folder / "usage.json", folder / "output.log"
    with log.open("wb") as output:
        meter = subprocess.Popen(
            [sys.executable, "-P", METER, report, *command],
            cwd=folder,
            env=_environment(),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        meter.wait(TIMEOUT_SECONDS)
    except subprocess.TimeoutExpired:
        raise BenchmarkError(f"`{shlex.join(command)}` did not end in {TIMEOUT_SECONDS} s") from None
    finally:
        meter.terminate()
        meter.wait()
    if meter.returncode:
        raise BenchmarkError(f"`{shlex.join(command)}` failed:\n{log.read_text(errors='replace')[-4000:]}")
    return Usage(**json.loads(report.read_text()))


def summarize(rounds: Sequence[Usage]) -> Usage:
    """The median times, and the highest peak: a memory limit has to hold every time."""
    return Usage(
        cpu_seconds=median(usage.cpu_seconds for usage in rounds),
        wall_seconds=median(usage.wall_seconds for usage in rounds),
        peak_megabytes=max(usage.peak_megabytes for usage in rounds),
    )


def _environment() -> dict[str, str]:
    """Ours, without what would send requests to a proxy, or longline's work to servers that nobody counts."""
    return {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("LONGLINE_") and not name.lower().endswith("_proxy")
    }
