"""One incompressible file of 1 GiB, linked from a page."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.contenders.base import Contender
from benchmarks.contenders.curl import Curl
from benchmarks.contenders.longline import Longline
from benchmarks.options import Options
from benchmarks.race import race, warm_up
from benchmarks.report import USAGE_COLUMNS, Target, print_table, usage_cells
from benchmarks.sites import write_page

FILE = "large.bin"
MEBIBYTES = 1024
MOST_MEGABYTES = 300


def run(options: Options) -> list[Target]:
    if "longline" not in options.contenders:
        return []
    contenders: list[Contender] = [Longline(), Curl(FILE)]
    warm_up(contenders[:1])
    with TemporaryDirectory(prefix="bench-site-") as root:
        _write_site(Path(root))
        results = race("large-file", contenders, Path(root), rounds=options.rounds)
    rates = {name: MEBIBYTES / usage.cpu_seconds for name, usage in results.usage.items()}
    print_table(
        f"large-file, {MEBIBYTES:,} MiB of random bytes; rounds: {options.rounds}",
        ["MiB/CPU s", "x curl", *USAGE_COLUMNS],
        (
            [name, f"{rates[name]:,.0f}", f"{rates[name] / rates['curl']:.2f}", *usage_cells(usage)]
            for name, usage in results.usage.items()
        ),
        (contender.version() for contender in contenders),
    )
    peak = results.usage["longline"].peak_megabytes
    return [Target(f"a large file, under {MOST_MEGABYTES} MB in any process", f"{peak:.0f} MB", peak < MOST_MEGABYTES)]


def _write_site(root: Path) -> None:
    write_page(root / "index.html", [FILE])
    with (root / FILE).open("wb") as file:
        for _ in range(MEBIBYTES):
            file.write(os.urandom(1 << 20))
        # Or the kernel would be writing it out during the first contender's turn.
        file.flush()
        os.fsync(file.fileno())
