"""How many spider processes to run."""

import math
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

BUSY = 0.75
SPARE_CORES = 0.3
SLACK = 0.5
SHRINK_AFTER = 30
"""Seconds for which one spider fewer must have been enough."""


def change(loads: Sequence[float], most: int, idle_cores: float) -> int:
    """+1, -1 or 0. A spider's load is the share of a core or of its slots that it uses, whichever is more."""
    if len(loads) < most and sum(loads) >= BUSY * len(loads) and idle_cores >= SPARE_CORES:
        return 1
    return -1 if len(loads) > 1 and sum(loads) < SLACK * (len(loads) - 1) else 0


def cores() -> int:
    """Those that this process may use, in a container too."""
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        count = min(count, math.ceil(quota / period))
    return count
