"""Pages per CPU-second on two Debian manuals."""

from benchmarks.contenders import CONTENDERS
from benchmarks.options import Options
from benchmarks.race import race, warm_up
from benchmarks.report import USAGE_COLUMNS, Target, print_table, usage_cells
from benchmarks.sites import SITES

BASELINES = ("scrapy-redis", "colly")
LEAST_RATIO = {"small": {"scrapy-redis": 4}, "large": {"scrapy-redis": 12}}


def run(options: Options) -> list[Target]:
    for site in options.sites:
        SITES[site].require()
    contenders = [kind() for name, kind in CONTENDERS.items() if name in options.contenders]
    baselines = [name for name in BASELINES if name in options.contenders]
    warm_up(contenders)

    targets = []
    for site in options.sites:
        results = race(site, contenders, SITES[site].root, hosts=options.hosts, rounds=options.rounds)
        rates = {name: results.pages / usage.cpu_seconds for name, usage in results.usage.items()}
        print_table(
            f"crawl, {site} pages ({SITES[site].package}); hosts: {options.hosts}; rounds: {options.rounds}",
            ["pages", "pages/CPU s", *(f"x {peer}" for peer in baselines), *USAGE_COLUMNS],
            (
                [
                    name,
                    f"{results.pages:,}",
                    f"{rates[name]:,.1f}",
                    *(f"{rates[name] / rates[peer]:.2f}" for peer in baselines),
                    *usage_cells(usage),
                ]
                for name, usage in results.usage.items()
            ),
            (contender.version() for contender in contenders),
        )
        targets += _judge(site, rates)
    return targets


def _judge(site: str, rates: dict[str, float]) -> list[Target]:
    targets = []
    for peer, least in LEAST_RATIO[site].items():
        if "longline" in rates and peer in rates:
            ratio = rates["longline"] / rates[peer]
            targets.append(Target(f"{site} pages, at least {least}x {peer}", f"{ratio:.2f}x", ratio >= least))
    return targets
