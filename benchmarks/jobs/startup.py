"""A five-page crawl, from command to exit."""

from benchmarks.contenders.base import Contender
from benchmarks.contenders.longline import BareLongline
from benchmarks.contenders.scrapy import Scrapy
from benchmarks.options import Options
from benchmarks.race import race_five_pages
from benchmarks.report import USAGE_COLUMNS, Target, print_table, usage_cells

LEAST_ROUNDS = 5
MOST_SECONDS = 3


def run(options: Options) -> list[Target]:
    ours = [BareLongline("--rate", "0"), BareLongline()] if "longline" in options.contenders else []
    contenders: list[Contender] = [*ours, Scrapy()] if "scrapy" in options.contenders else [*ours]
    if not contenders:
        return []
    rounds = max(options.rounds, LEAST_ROUNDS)
    results = race_five_pages("startup", contenders, rounds)
    print_table(
        f"startup, five pages; rounds: {rounds}",
        USAGE_COLUMNS,
        ([name, *usage_cells(usage)] for name, usage in results.usage.items()),
        (contender.version() for contender in contenders),
    )
    walls = {contender.name: results.usage[contender.name].wall_seconds for contender in ours}
    return [
        Target(f"five pages by `{name}`, under {MOST_SECONDS} s", f"{wall:.2f} s", wall < MOST_SECONDS)
        for name, wall in walls.items()
    ]
