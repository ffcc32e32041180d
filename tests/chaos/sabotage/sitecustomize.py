"""On a spider's PYTHONPATH, this makes it settle first and publish half a second later.

The end of a run keeps the right order. Otherwise the close would overtake the last pages, and the checks would fail
with no fault at all.
"""

import sys

_DELAY = 0.5
_LAST_REQUESTS = 200


def _settle_first() -> None:
    import asyncio

    import msgspec

    from longline_core.bus.address import BusAddress
    from longline_core.errors import Unavailable
    from longline_core.frontier.runs import RunState
    from longline_core.frontier.scripts import run_key

    make_publisher, sending = BusAddress.publisher, set()

    def publisher(address, link):
        bus = make_publisher(address, link)
        publish = bus.publish

        async def publish_later(parcels):
            while True:
                await asyncio.sleep(_DELAY)
                try:
                    return await publish(parcels)
                except Unavailable:
                    continue

        async def pretend(parcels):
            stored = parcels and await link.call("GET", run_key(parcels[0].run, "state"))
            if stored and msgspec.msgpack.decode(stored, type=RunState).work > _LAST_REQUESTS:
                sending.add(task := asyncio.create_task(publish_later(parcels)))
                task.add_done_callback(sending.discard)
            else:
                await publish(parcels)

        bus.publish = pretend
        return bus

    BusAddress.publisher = publisher


if "spider_manager.worker" in sys.orig_argv:
    _settle_first()
