"""`pause` and `stop`."""

import time
from argparse import Namespace
from contextlib import suppress

from longline import report
from longline.embedded import Embedded
from longline.progress import Progress
from longline.services import services
from longline.watcher import LOOK_EVERY, Watcher
from longline_core.errors import LonglineError, StoreError, UsageError

_SEAL_WAIT = 10


def pause(options: Namespace) -> int:
    with services(options) as found:
        _, manifest = found.find(options.run)
        if manifest.finished_at or (manifest.state != "paused" and not found.runs.pause(manifest.run, "by request")):
            raise LonglineError(f"run {manifest.run} has ended already")
        # Its command leaves within moments, and `resume` would be turned away until then.
        while (
            (state := found.runs.state(manifest.run))
            and state.pool
            and state.paused
            and state.owned_until > found.runs.now()
        ):
            time.sleep(0.05)
    print(f"Run {manifest.run} is paused. To go on: {report.command(f'resume {manifest.run}', options.home)}")
    return 0


def stop(options: Namespace) -> int:
    """A manager or the run's own command seals it. If it has neither, this command does."""
    with services(options) as found:
        folder, manifest = found.find(options.run)
        run = manifest.run
        if manifest.finished_at:
            Embedded.clear_up(found, run)
        elif (state := found.runs.state(run)) and found.runs.stop(run):
            with suppress(UsageError):  # Redis is enough to stop a run: this machine may have no login for the bus
                Watcher(found, state).log("asked to stop")
            deadline = time.monotonic() + _SEAL_WAIT
            while state := found.runs.state(run):
                embedded = Embedded.adopt(found, state) if state.pool else None
                if embedded and (cause := embedded.drive(Progress(), spiders=None)):
                    raise LonglineError(f"run {run} fetches no more, but is not sealed: {cause}")
                if time.monotonic() > deadline and found.runs.state(run):
                    print(f"Run {run} fetches no more. It ends once it is stored and sealed; see: longline workers")
                    return 0
                time.sleep(LOOK_EVERY)
        with suppress(StoreError):
            manifest = folder.manifest() or manifest
        if manifest.finished_at:
            print(report.account(manifest, folder.location, options.home))
        else:
            print(f"Run {run} has ended. Its account is in {folder.location}, which this machine cannot read.")
    return 0
