"""The command line."""

import argparse
from collections.abc import Collection
from dataclasses import dataclass

from benchmarks.contenders import CONTENDERS
from benchmarks.sites import SITES


@dataclass(frozen=True)
class Options:
    jobs: list[str]
    sites: list[str]
    contenders: list[str]
    hosts: int
    rounds: int


def parse_options(jobs: Collection[str]) -> Options:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks",
        description="Measure longline beside its peers, on loopback.",
        epilog="Exit status: 0 every target that was judged is met; 1 one is missed; 2 a job could not be measured.",
    )
    for flag, names in (("--jobs", jobs), ("--sites", SITES), ("--contenders", CONTENDERS)):
        described = f"any of: {', '.join(names)} (default: all)"
        parser.add_argument(flag, nargs="+", choices=names, default=list(names), metavar="NAME", help=described)
    parser.add_argument("--hosts", type=int, default=16, help="loopback addresses that serve each site (default: 16)")
    parser.add_argument("--rounds", type=int, default=1, help="times are the median of this many (default: 1)")
    options = Options(**vars(parser.parse_args()))
    if not 1 <= options.hosts <= 254:
        parser.error("--hosts must be from 1 to 254")
    if options.rounds < 1:
        parser.error("--rounds must be 1 or more")
    return options
