"""`status`, `logs` and `workers`."""

import time
from argparse import Namespace
from collections.abc import Iterator

import msgspec

from longline import report
from longline.services import Services, services
from longline_core.records import LogLine
from longline_core.results.folder import RunFolder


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
    state, shown = found.runs.state(folder.run), 0
    mark = state.log_start if state else ""
    while state:
        lines, mark = found.bus(state.bus).read_log(folder.run, mark)
        yield from lines
        shown += len(lines)
        if not lines:
            if not follow or ((state.paused or state.pool) and state.owned_until <= found.runs.now()):
                return
            time.sleep(0.2)
            state = found.runs.state(folder.run)
    stored = folder.log()
    yield from stored[min(shown, len(stored) - 1) :]


def workers(options: Namespace) -> int:
    with services(options) as found:
        known = found.registry.workers() if found.has_redis else []
    if options.json:
        print(msgspec.json.format(msgspec.json.encode(known).decode()))
    else:
        print(report.workers(known) if known else "No workers.")
    return 0
