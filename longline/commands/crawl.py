"""`crawl` and `resume`. A spider process is started first of all, so that its imports overlap with the command's."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from longline_core.errors import UsageError
from spider_manager.process import SpiderProcess

if TYPE_CHECKING:
    from longline.embedded import Embedded
    from longline_core.spec.model import Collector


@contextmanager
def _head_start() -> Iterator[list[SpiderProcess]]:
    started = [SpiderProcess()]
    try:
        yield started
    finally:
        _dismiss(started)


def _dismiss(spiders: list[SpiderProcess]) -> None:
    for spider in spiders:
        spider.ask_to_stop()
        spider.wait(deadline=0)


def crawl(options: Namespace) -> int:
    with _head_start() as started:
        from longline.embedded import Embedded
        from longline.overrides import collector_of
        from longline.services import services

        collector = collector_of(options)
        with services(options) as found:
            return _see_through(Embedded.open(found, collector), collector, started, options)


def resume(options: Namespace) -> int:
    with _head_start() as started:
        from longline.commands.submit import wait_for
        from longline.embedded import Embedded
        from longline.services import services
        from longline.watcher import announce

        with services(options) as found:
            folder, manifest = found.find(options.run)
            run = manifest.run
            state, collector = (
                (None, None) if manifest.finished_at else (found.runs.state(run), found.runs.collector(run))
            )
            if state is None or collector is None:
                Embedded.clear_up(found, run)
                print(f"Run {run} has ended already; there is nothing to resume.", file=sys.stderr)
                return announce(folder, folder.manifest() or manifest, options)
            if not state.pool:
                _dismiss(started)
                found.runs.resume(run)
                return wait_for(found, state, options, resumed=True)
            embedded = Embedded.adopt(found, state)
            if embedded is None:
                raise UsageError(f"run {run} is running in another command; see: longline status {run}")
            embedded.watcher.log("resumed")
            return _see_through(embedded, collector, started, options)


def _see_through(embedded: "Embedded", collector: "Collector", started: list[SpiderProcess], options: Namespace) -> int:
    from longline import progress

    with progress.shown() as shown:
        shown.say(f"Run {embedded.run} of {collector.name}. Ctrl-C pauses it.")
        cause = embedded.drive(shown, embedded.spiders(collector, options.workers, started))
    return embedded.watcher.conclude(cause, options)
