"""Contenders take turns at one site, so that a slow spell of the machine does not fall on one of them alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.contenders.base import Contender
from benchmarks.nginx import serve
from benchmarks.report import print_progress
from benchmarks.sites import expected_pages, start_urls, write_five_pages
from benchmarks.usage import Usage, summarize


@dataclass(frozen=True)
class Results:
    pages: int
    """How many each contender saved."""
    usage: dict[str, Usage]
    """By contender's name."""


def race(label: str, contenders: Sequence[Contender], root: Path, *, hosts: int = 1, rounds: int = 1) -> Results:
    tries: dict[str, list[Usage]] = {contender.name: [] for contender in contenders}
    with serve(root, hosts) as origins:
        expected = expected_pages(root, origins)
        for number in range(1, rounds + 1):
            for contender in contenders:
                usage = contender.crawl(start_urls(origins), expected)
                print_progress(f"{label} {number}/{rounds}, {contender.name}", usage)
                tries[contender.name].append(usage)
    return Results(len(expected), {name: summarize(usages) for name, usages in tries.items()})


def race_five_pages(label: str, contenders: Sequence[Contender], rounds: int = 1) -> Results:
    with TemporaryDirectory(prefix="bench-site-") as root:
        write_five_pages(Path(root))
        return race(label, contenders, Path(root), rounds=rounds)


def warm_up(contenders: Sequence[Contender]) -> None:
    """Otherwise whoever goes first pays for compiling the Python modules that they share."""
    race_five_pages("warm-up", contenders)
