import asyncio
import os
import time
from contextlib import ExitStack, suppress

import pytest

from longline_core.bus.address import BusAddress
from longline_core.connection import Link
from longline_core.errors import Unavailable
from longline_core.records import Parcel


class Ends:
    """A bus and a publisher at one address, for the run `self.run`."""

    def __init__(self, address, valkey, exits):
        self.address, self.run, self._exits = address, address.run or "run", exits
        self.wait = exits.enter_context(asyncio.Runner()).run
        link = Link(valkey.url)
        exits.callback(lambda: self.wait(link.close()))
        self.bus, self.publisher = address.bus(valkey.server), address.publisher(link)
        exits.callback(self.bus.close)
        exits.callback(lambda: self.wait(self.publisher.close()))

    def reader(self):
        reader = self.bus.reader(os.urandom(4).hex())
        self._exits.callback(reader.close)
        return reader

    def publish(self, *contents):
        self.wait(self.publisher.publish([Parcel(self.run, [], content) for content in contents]))

    def poll(self, reader):
        return [parcel.records for parcel in reader.poll([self.run])]

    def read(self, reader, count):
        found = []
        self.until(lambda: found.extend(self.poll(reader)) or len(found) >= count)
        return sorted(found)

    def log(self, mark, run=None):
        texts = []
        while (more := self.bus.read_log(run or self.run, mark))[0]:
            texts, mark = texts + [line.text for line in more[0]], more[1]
        return texts, more[1]

    def is_written(self):
        return self.bus.passed(self.run, self.bus.end(self.run))

    @staticmethod
    def until(attempt):
        """As a role does, it tries again while the bus is away. The test's own timeout ends it."""
        while True:
            with suppress(Unavailable):
                if answer := attempt():
                    return answer
            time.sleep(0.01)


@pytest.fixture
def connect(valkey):
    with ExitStack() as exits:
        yield lambda kafka="", run="", cluster="": Ends(
            BusAddress(kafka, cluster or os.urandom(4).hex(), run), valkey, exits
        )
