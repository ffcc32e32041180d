"""`crawl` and `resume`. A spider process is started first of all, so that its imports overlap with the command's."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from longline_core.errors import LonglineError, RedisUnavailable, UsageError
from spider_manager.manager import SpiderProcess

if TYPE_CHECKING:
    from longline.embedded import Embedded
    from longline.services import Services
    from longline_core.results.folder import RunFolder
    from longline_core.results.manifest import Manifest
    from longline_core.spec.model import Collector

_OVERRIDES = {
    "--rate": ("polite", "rate"),
    "--concurrency": ("polite", "concurrency"),
    "--depth": ("follow", "depth"),
    "--max-pages": ("limits", "pages"),
}


@contextmanager
def _head_start() -> Iterator[list[SpiderProcess]]:
    started = [SpiderProcess()]
    try:
        yield started
    finally:
        for spider in started:
            spider.ask_to_stop()
            spider.wait(deadline=0)


def crawl(options: Namespace) -> int:
    with _head_start() as started:
        from longline.embedded import Embedded
        from longline.services import services
        from longline_core.spec.load import load, override

        given = {flag: getattr(options, flag[2:].replace("-", "_")) for flag in _OVERRIDES}
        changes = {flag: (*_OVERRIDES[flag], value) for flag, value in given.items() if value is not None}
        collector = override(load(options.target), changes)
        with services(options.home) as found:
            embedded = Embedded(found)
            embedded.open(collector)
            return _see_through(embedded, found, collector, started, options)


def resume(options: Namespace) -> int:
    with _head_start() as started:
        from longline.embedded import Embedded
        from longline.services import services

        with services(options.home) as found:
            folder, manifest = found.find(options.run)
            collector = found.runs.collector(manifest.run) if not manifest.finished_at else None
            if collector is None:
                print(f"Run {manifest.run} has ended already; there is nothing to resume.", file=sys.stderr)
                return _announce(folder, folder.manifest() or manifest, options)
            embedded = Embedded(found)
            if not embedded.adopt(manifest.run):
                raise UsageError(
                    f"run {manifest.run} is running in another command; see: longline status {manifest.run}"
                )
            embedded.log("resumed")
            return _see_through(embedded, found, collector, started, options)


def _see_through(
    embedded: "Embedded", found: "Services", collector: "Collector", started: list[SpiderProcess], options: Namespace
) -> int:
    from longline import progress, report
    from longline_core.results.folder import RunFolder

    folder = RunFolder(found.store, collector.name, embedded.run)
    with progress.shown() as shown:
        shown.say(f"Run {embedded.run} of {collector.name}. Ctrl-C pauses it.")
        cause = embedded.drive(shown, embedded.spiders(collector, options.workers, started))
    try:
        manifest = found.manifest(folder)
    except RedisUnavailable as error:
        resume_it = report.command(f"resume {embedded.run}", options.home)
        raise LonglineError(
            f"Run {embedded.run} is paused: {cause or error}\nOnce that is mended: {resume_it}"
        ) from None
    if manifest is None:
        raise LonglineError(f"Redis no longer has run {embedded.run}: it was emptied, or restarted without its data")
    if cause and not manifest.finished_at:
        manifest.state, manifest.cause = "paused", cause
    return _announce(folder, manifest, options)


def _announce(folder: "RunFolder", manifest: "Manifest", options: Namespace) -> int:
    from longline.report import account

    print(f"\n{account(manifest, folder.location, options.home)}", file=sys.stderr if options.json else sys.stdout)
    if options.json:
        print(manifest.as_json())
    return 0 if manifest.went_well else 1
