"""A job measures, prints its tables and returns the targets that it could judge."""

from collections.abc import Callable

from benchmarks.jobs import crawl, frontier, large_file, scaling, startup
from benchmarks.options import Options
from benchmarks.report import Target

JOBS: dict[str, Callable[[Options], list[Target]]] = {
    "crawl": crawl.run,
    "startup": startup.run,
    "large-file": large_file.run,
    "scaling": scaling.run,
    "frontier": frontier.run,
}
