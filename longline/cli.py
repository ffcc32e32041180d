"""Reads the command line. Each command's module is imported only when it is typed, so that `--help` is quick."""

import argparse
import importlib
import os
import sys
from collections.abc import Callable, Sequence

from longline_core import VERSION
from longline_core.errors import LonglineError

_EPILOG = """examples:
  longline crawl https://example.org/
  longline export last files --to files

Exit status: 0 all went well; 1 something failed, was blocked or did not finish; 2 the command or collector is wrong."""


def _up_to(most: int) -> Callable[[str], int]:
    def read(text: str) -> int:
        if not text.isdecimal() or not 1 <= int(text) <= most:
            raise argparse.ArgumentTypeError(f"must be a whole number from 1 to {most}, not {text!r}")
        return int(text)

    return read


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="longline",
        description="Collects web sites into WARC and Parquet, and accounts for every URL.",
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    top.add_argument("--version", action="version", version=f"longline {VERSION}")
    home = "where runs are kept (default: $LONGLINE_HOME, or ./longline-data)"
    top.add_argument("--home", metavar="DIR", help=home)
    commands = top.add_subparsers(title="commands", dest="command", metavar="COMMAND", required=True)

    def command(name: str, module: str, summary: str, json: str = "", run: bool = False) -> argparse.ArgumentParser:
        one = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        one.set_defaults(module=module)
        if run:
            one.add_argument("run", metavar="RUN", help='a run\'s id, or "last"')
        one.add_argument("--home", metavar="DIR", default=argparse.SUPPRESS, help=home)
        one.add_argument("--redis", metavar="URL", help="a cluster's Redis (default: $LONGLINE_REDIS_URL)")
        if json:
            one.add_argument("--json", action="store_true", help=f"print {json} as JSON")
        return one

    crawl = command("crawl", "crawl", "run a collector, or collect the site at a URL", json="the manifest")
    resume = command("resume", "crawl", "go on with a paused or interrupted run", json="the manifest", run=True)
    check = command("check", "check", "validate a collector, and fetch nothing", json="the count and the first URLs")
    check.add_argument("target", metavar="FILE")
    status = command("status", "watch", "list runs, or show one", json="a list of manifests")
    status.add_argument("run", metavar="RUN", nargs="?", help='a run\'s id, or "last"')
    logs = command("logs", "watch", "print a run's log", run=True)
    logs.add_argument("-f", "--follow", action="store_true", help="go on until the run ends or pauses")
    command("pause", "control", "pause a run, to be resumed later", run=True)
    command("stop", "control", "end a run for good, keeping what it has", run=True)

    export = command("export", "export", "write a run's index, unfetched requests or files", run=True)
    export.add_argument("what", choices=["index", "unfetched", "files"])
    export.add_argument(
        "--to", required=True, metavar="PATH", help="a .jsonl, .csv, .xlsx or .parquet file, or -; a folder for files"
    )
    command("doctor", "doctor", "check Redis, the bus and the store")
    command("schema", "check", "print the JSON Schema of a collector, for editors")

    submit = command("submit", "submit", "hand a collector to a cluster", json="the manifest")
    submit.add_argument("--wait", action="store_true", help="wait for the run's end, and report as crawl does")
    command("workers", "watch", "list the roles and spiders, with their health and load", json="the list")
    spiders = command("spiders", "roles", "fetch for a cluster")
    spiders.add_argument("--requests", metavar="N", type=_up_to(2048), help="the most at once in each process")
    for one in (
        spiders,
        command("writer", "roles", "store a cluster's results"),
        command("generator", "roles", "make a cluster's start requests"),
        command("manager", "roles", "publish a cluster's bus and store, and close and seal its runs"),
    ):
        one.add_argument("--metrics", metavar="[HOST:]PORT", default="0", help="for Prometheus (default: on loopback)")
    for one in (crawl, submit):
        one.add_argument("target", metavar="URL|FILE")
        one.add_argument("--rate", metavar="N", help="requests a second to each host; 0 is no limit (default: 2)")
        one.add_argument("--concurrency", metavar="N", help="requests at once to each host (default: 4)")
        one.add_argument("--depth", metavar="N", help="the most links between a start URL and a page")
        one.add_argument("--max-pages", metavar="N", help="finish after this many requests")
        one.add_argument("--param", metavar="NAME=VALUE", action="append", default=[], help="use only that value")
    for one in (crawl, resume, spiders):
        one.add_argument("--workers", metavar="N", type=_up_to(256), help="spider processes (default: as work needs)")
    return top


def main(arguments: Sequence[str] | None = None) -> int:
    options = parser().parse_args(arguments)
    try:
        status: int = getattr(importlib.import_module(f"longline.commands.{options.module}"), options.command)(options)
        sys.stdout.flush()
    except LonglineError as error:
        print(error, file=sys.stderr)
        return error.exit_status
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return 1
    except BrokenPipeError:  # as after `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    return status
