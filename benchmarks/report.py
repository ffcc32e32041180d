"""Tables and verdicts on standard output; progress on standard error."""

import os
import platform
import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil
from rich import box
from rich.console import Console
from rich.table import Table

from benchmarks.usage import Usage

USAGE_COLUMNS = ("CPU s", "wall s", "peak MB")


@dataclass(frozen=True)
class Target:
    goal: str
    measured: str
    met: bool


def machine() -> str:
    models = re.findall(r"^model name\s*: (.+)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return (
        f"{models[0] if models else platform.machine()}, {len(os.sched_getaffinity(0))} cores, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB; Linux {platform.release()}; "
        f"Python {platform.python_version()}; load {os.getloadavg()[0]:.1f} at the start"
    )


def usage_cells(usage: Usage) -> list[str]:
    return [f"{usage.cpu_seconds:.2f}", f"{usage.wall_seconds:.2f}", f"{usage.peak_megabytes:,.0f}"]


def print_progress(task: str, usage: Usage) -> None:
    print(f"  {task}: {usage.cpu_seconds:.2f} CPU s, {usage.wall_seconds:.2f} s", file=sys.stderr)


def print_table(
    title: str, columns: Sequence[str], rows: Iterable[Sequence[str]], versions: Iterable[str], first: str = "contender"
) -> None:
    """In Markdown, ready for the docs. Each row begins with a name, under `first`, which `columns` leaves out."""
    table = Table(first, box=box.MARKDOWN)
    for column in columns:
        table.add_column(column, justify="right")
    for row in rows:
        table.add_row(*row)
    print(f"\n{title}")
    Console(width=120).print(table)
    print("; ".join(dict.fromkeys(versions)), flush=True)


def print_targets(targets: Sequence[Target]) -> None:
    print()
    for target in targets:
        print(f"{'met' if target.met else 'MISSED':6}  {target.goal}: {target.measured}")
    if not targets:
        print("No target was judged: each needs longline, and a crawl's also needs scrapy-redis.")
