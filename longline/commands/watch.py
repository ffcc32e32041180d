"""`status`, `logs` and `workers`."""

import time
from argparse import Namespace
from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeVar

import msgspec

from longline import report
from longline.joining import Waiter
from longline.services import Services, services
from longline_core.errors import LonglineError
from longline_core.records import LogLine
from longline_core.results.folder import RunFolder

T = TypeVar("T")


def status(options: Namespace) -> int:
    with services(options) as found:
        if options.run:
            folder, manifest = found.find(options.run)
            manifests, text = [manifest], report.account(manifest, folder.location, options.home)
        else:
            manifests = [manifest for manifest in map(found.manifest, found.folders()) if manifest]
            text = report.table(manifests) if manifests else f"No runs in {found.store_location} yet."
    print(msgspec.json.format(msgspec.json.encode(manifests).decode()) if options.json else text)
    return 0


def logs(options: Namespace) -> int:
    with services(options) as found:
        folder, manifest = found.find(options.run)
        for line in folder.log() if manifest.finished_at else _unsealed_log(found, folder, options.follow):
            print(line, flush=options.follow)
    return 0


def _unsealed_log(found: Services, folder: RunFolder, follow: bool) -> Iterator[LogLine]:
    waiter = Waiter("logs")

    def ask(question: Callable[[], T]) -> T:
        """Following outlasts an outage, but not of a home's own Valkey, which nobody may start again."""
        return waiter.until(question) if follow and found.settings.redis_url else question()

    look = partial(found.runs.state, folder.run)
    state, shown = ask(look), 0
    mark = state.log_start if state else ""
    while state:
        lines, mark = ask(partial(found.bus(state.bus).read_log, folder.run, mark))
        yield from lines
        shown += len(lines)
        if not lines:
            if not follow or ((state.paused or state.pool) and state.owned_until <= ask(found.runs.now)):
                return
            time.sleep(0.2)
            state = ask(look)
    if ask(folder.manifest) is None:
        raise LonglineError(f"run {folder.run} is neither in Redis nor sealed in {folder.location}")
    stored = ask(folder.log)
    yield from stored[min(shown, len(stored) - 1) :]


def workers(options: Namespace) -> int:
    with services(options) as found:
        known = found.registry.workers() if found.has_redis else []
    if options.json:
        print(msgspec.json.format(msgspec.json.encode(known).decode()))
    else:
        print(report.workers(known) if known else "No workers.")
    return 0
