"""`submit`."""

from argparse import Namespace

from crawler_manager.opening import open_run
from longline import progress
from longline.joining import Waiter, bus_of, published, require_redis
from longline.overrides import collector_of
from longline.services import Services, services
from longline.watcher import Watcher
from longline_core.frontier.runs import Placement, RunState
from longline_core.results.folder import unique_name


def submit(options: Namespace) -> int:
    collector, run = collector_of(options), unique_name()
    with services(options) as found:
        require_redis(found, "submit")

        def hand_over() -> RunState:
            cluster = published(found)
            placement = Placement("", bus_of(cluster), cluster.store)
            state = open_run(run, collector, placement, found.runs, found.bus(placement.bus))
            found.server.persist()  # the one step of a run that no role would take again
            return state

        state = Waiter("submit").until(hand_over)
        if not options.json:
            print(run, flush=True)
        if options.wait:
            return wait_for(found, state, options)
        if options.json and (manifest := found.manifest(found.folder(state))):
            print(manifest.as_json())
    return 0


def wait_for(found: Services, state: RunState, options: Namespace, resumed: bool = False) -> int:
    watcher = Watcher(found, state)
    if resumed:
        watcher.skip_log()
        watcher.log("resumed")
    with progress.shown() as shown:
        shown.say(f"Run {state.id} of {state.collector} is with the cluster. Ctrl-C pauses it.")
        cause = watcher.wait(shown)
    return watcher.conclude(cause, options)
