"""`status` and `logs`."""

import time
from argparse import Namespace
from collections.abc import Iterator

import msgspec

from longline import report
from longline.services import Services, services
from longline_core.records import LogLine
from longline_core.results.folder import RunFolder


def status(options: Namespace) -> int:
    with services(options.home) as found:
        if options.run:
            folder, manifest = found.find(options.run)
            manifests, text = [manifest], report.account(manifest, folder.location, options.home)
        else:
            manifests = [manifest for manifest in map(found.manifest, found.folders()) if manifest]
            text = report.table(manifests) if manifests else f"No runs in {found.settings.home} yet."
    print(msgspec.json.format(msgspec.json.encode(manifests).decode()) if options.json else text)
    return 0


def logs(options: Namespace) -> int:
    with services(options.home) as found:
        folder, manifest = found.find(options.run)
        for line in folder.log() if manifest.finished_at else _unsealed_log(found, folder, options.follow):
            print(line, flush=options.follow)
    return 0


def _unsealed_log(found: Services, folder: RunFolder, follow: bool) -> Iterator[LogLine]:
    mark, latest = "", 0.0
    while True:
        state = found.runs.state(folder.run)
        lines, mark = found.bus.read_log(folder.run, mark)
        yield from lines
        latest = max([latest, *(line.at for line in lines)])
        if lines:
            continue
        if state is None:
            yield from (line for line in folder.log() if line.at > latest)
        if not follow or state is None or (state.pool and state.owned_until <= found.runs.now()):
            return
        time.sleep(0.2)
