"""The sending side."""

import asyncio
import itertools
import random
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from longline_core.bus.kafka.clients import DELIVERY_SECONDS, Clients, Kept
from longline_core.bus.kafka.topics import Topics
from longline_core.bus.wire import encode
from longline_core.errors import BusUnavailable
from longline_core.records import LogLine, Parcel


class Sender:
    """Safe to share between threads. Each call blocks until the brokers have acknowledged it."""

    def __init__(self, clients: Clients, topics: Topics) -> None:
        self._clients, self._topics = clients, topics
        self._producer = Kept(clients, clients.producer)
        self._turns = itertools.count(random.randrange(1000))
        self._topics_are_there = self._has_published = False

    def publish(self, parcels: Sequence[Parcel]) -> None:
        if not self._has_published:
            self._topics.make()
            self._topics_are_there = self._has_published = True
        if not self._ready():
            raise self._clients.fault(f"the topic {self._topics.results} has been deleted")
        with self._sending() as producer:
            topic = self._topics.results
            count = len(producer.partitions_for(topic))
            _await([producer.send(topic, encode(parcel), partition=next(self._turns) % count) for parcel in parcels])

    def log(self, run: str, lines: Sequence[LogLine]) -> None:
        if self._ready():
            with self._sending() as producer:
                partition = self._topics.log_partition(run)
                _await([producer.send(self._topics.logs, encode(lines), key=run.encode(), partition=partition)])

    def _ready(self) -> bool:
        self._topics_are_there = self._topics_are_there or self._topics.ready()
        return self._topics_are_there

    @contextmanager
    def _sending(self) -> Iterator[Any]:
        try:
            with self._producer.use() as producer:
                yield producer
        except BusUnavailable:
            self._topics_are_there = False  # a broker may come back without them
            raise

    def close(self) -> None:
        self._producer.close()
        self._topics_are_there = False


def _await(sent: Sequence[Any]) -> None:
    deadline = time.monotonic() + DELIVERY_SECONDS + 1
    for message in sent:
        message.get(timeout=max(deadline - time.monotonic(), 0.001))


class KafkaPublisher:
    def __init__(self, address: str, cluster: str, run: str) -> None:
        clients = Clients(address)
        self._topics = Topics(clients, cluster, run)
        self._sender = Sender(clients, self._topics)
        # The loop's own pool may be busy with large bodies.
        self._threads = ThreadPoolExecutor(4, "kafka-publisher")

    async def publish(self, parcels: Sequence[Parcel]) -> None:
        if parcels:
            await asyncio.get_running_loop().run_in_executor(self._threads, self._sender.publish, parcels)

    async def log(self, run: str, lines: Sequence[LogLine]) -> None:
        await asyncio.get_running_loop().run_in_executor(self._threads, self._sender.log, run, lines)

    async def close(self) -> None:
        for close in (self._threads.shutdown, self._sender.close, self._topics.close):
            await asyncio.to_thread(close)
