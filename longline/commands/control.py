"""`pause` and `stop`."""

import time
from argparse import Namespace

from longline import report
from longline.embedded import Embedded
from longline.progress import Progress
from longline.services import services
from longline_core.errors import LonglineError
from longline_core.records import LogLine
from longline_core.roles import worker_name


def pause(options: Namespace) -> int:
    with services(options.home) as found:
        _, manifest = found.find(options.run)
        if manifest.finished_at or (manifest.state != "paused" and not found.runs.pause(manifest.run, "by request")):
            raise LonglineError(f"run {manifest.run} has ended already")
        # Its command leaves within moments, and `resume` would be turned away until then.
        while (state := found.runs.state(manifest.run)) and state.paused and state.owned_until > found.runs.now():
            time.sleep(0.05)
    print(f"Run {manifest.run} is paused. To go on: {report.command(f'resume {manifest.run}', options.home)}")
    return 0


def stop(options: Namespace) -> int:
    """The run's own command seals it. If it has none, this one does."""
    with services(options.home) as found:
        folder, manifest = found.find(options.run)
        if not manifest.finished_at and found.runs.stop(manifest.run):
            found.bus.log(manifest.run, [LogLine.now("info", worker_name("command"), "asked to stop")])
            embedded = Embedded(found)
            while found.runs.state(manifest.run):
                if embedded.adopt(manifest.run) and (cause := embedded.drive(Progress(), spiders=None)):
                    raise LonglineError(f"run {manifest.run} fetches no more, but is not sealed: {cause}")
        print(report.account(folder.manifest() or manifest, folder.location, options.home))
    return 0
