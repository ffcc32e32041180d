"""A mark of parcels is `partition:offset,...`, and a mark of the log is an offset in the run's partition."""

import time
from collections.abc import Sequence
from typing import Any
from weakref import WeakSet

from kafka import TopicPartition

from longline_core.bus.kafka.clients import DELIVERY_SECONDS, Clients, Kept
from longline_core.bus.kafka.publisher import Sender
from longline_core.bus.kafka.reader import KafkaReader
from longline_core.bus.kafka.topics import Topics
from longline_core.bus.wire import lines_in
from longline_core.records import LogLine

_NOTHING = "none"


class KafkaBus:
    def __init__(self, address: str, cluster: str, run: str) -> None:
        clients = self._clients = Clients(address)
        self._topics = Topics(clients, cluster, run)
        self._sender = Sender(clients, self._topics)
        self._log_reader = Kept(clients, lambda: clients.consumer(fetch_max_wait_ms=10))
        self._readers: WeakSet[KafkaReader] = WeakSet()

    def open(self, run: str) -> str:
        self._topics.make()
        return str(self._topics.ends(self._topics.logs).get(self._topics.log_partition(run), 0))

    def reader(self, worker: str) -> KafkaReader:
        reader = KafkaReader(self._clients, self._topics)
        self._readers.add(reader)
        return reader

    def end(self, run: str) -> str:
        ends = self._topics.ends(self._topics.results)
        return ",".join(f"{number}:{offset}" for number, offset in sorted(ends.items()) if offset) or _NOTHING

    def passed(self, run: str, end: str) -> bool:
        if end == _NOTHING:
            return True
        marks = {int(number): int(offset) for number, offset in (mark.split(":") for mark in end.split(","))}
        committed = self._topics.committed()
        if not (behind := [number for number, offset in marks.items() if committed.get(number, 0) < offset]):
            return True
        # Nobody will commit what is no longer there: Kafka forgets an idle group's offsets, and may lose a topic.
        starts, ends = self._topics.starts(self._topics.results), self._topics.ends(self._topics.results)
        return all(
            max(starts.get(number, 0), committed.get(number, 0)) >= min(marks[number], ends.get(number, 0))
            for number in behind
        )

    def log(self, run: str, lines: Sequence[LogLine]) -> None:
        self._sender.log(run, lines)

    def read_log(self, run: str, after: str) -> tuple[list[LogLine], str]:
        place = TopicPartition(self._topics.logs, self._topics.log_partition(run))
        position, end = int(after or 0), self._topics.ends(place.topic).get(place.partition, 0)
        if position < end:
            position = max(position, self._topics.starts(place.topic).get(place.partition, end))
        lines: list[LogLine] = []
        if position < end:
            with self._log_reader.use() as consumer:
                consumer.assign([place])
                consumer.seek(place, position)
                while position < end and not lines:  # other runs share the partition
                    for message in self._next_messages(consumer, place):
                        position = message.offset + 1
                        if message.key == run.encode():
                            lines += lines_in(message.value)
        return lines, str(position)

    def _next_messages(self, consumer: Any, place: TopicPartition) -> Any:
        deadline = time.monotonic() + DELIVERY_SECONDS
        while time.monotonic() < deadline:
            if messages := consumer.poll(timeout_ms=200).get(place):
                return messages
        raise self._clients.fault("the log could not be read in time")

    def forget(self, run: str) -> None:
        """In a cluster's topics there is nothing to do: parcels are trimmed as they are stored, and lines expire."""
        if run and run == self._topics.run:
            self._let_go()
            self._topics.delete()

    def _let_go(self) -> None:
        for reader in list(self._readers):
            reader.close()
        self._sender.close()
        self._log_reader.close()

    def close(self) -> None:
        self._let_go()
        self._topics.close()
