"""The topics and the group of a cluster, or of a run that has its own: their making, offsets and deletion."""

import time
import zlib
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from kafka import TopicPartition, errors
from kafka.admin import OffsetSpec

from longline_core.bus.kafka.clients import MAX_MESSAGE, REQUEST_SECONDS, Clients, Kept

RESULT_PARTITIONS = 12
"""The most writers that can work at once. More may be added to the topic at any time."""
LOG_PARTITIONS = 4
_LOG_RETENTION = 30 * 86_400_000
_Answer = TypeVar("_Answer")


def _settings(partitions: int, brokers: int, retention: int) -> dict[str, Any]:
    replicas = min(brokers, 3)
    settings = {
        "cleanup.policy": "delete",
        "compression.type": "producer",
        "max.message.bytes": MAX_MESSAGE,
        "min.insync.replicas": max(replicas - 1, 1),
        "retention.bytes": -1,
        "retention.ms": retention,
        "segment.bytes": 128 * 1024**2,
    }
    texts = {name: str(value) for name, value in settings.items()}
    return {"num_partitions": partitions, "replication_factor": replicas, "configs": texts}


class Topics:
    """Safe to share between threads. Results never expire: writers trim the topic behind their commits."""

    def __init__(self, clients: Clients, cluster: str, run: str) -> None:
        stem = ".".join(word for word in ("longline", cluster, run) if word)
        self.results, self.logs, self.group = f"{stem}.results", f"{stem}.logs", f"{stem}.writers"
        self.run = run
        self._admin = Kept(clients, clients.admin)

    def log_partition(self, run: str) -> int:
        return 0 if self.run else zlib.crc32(run.encode()) % LOG_PARTITIONS

    def _ask(self, question: Callable[[Any], _Answer]) -> _Answer:
        """Waits out what a broker says will pass, as it does while a topic is new or a leader changes."""
        with self._admin.use() as admin:
            deadline = time.monotonic() + REQUEST_SECONDS
            while True:
                try:
                    return question(admin)
                except errors.BrokerResponseError as error:
                    passing = isinstance(error, errors.RetriableError)
                    if not passing or isinstance(error, errors.NotCoordinatorError) or time.monotonic() > deadline:
                        raise
                time.sleep(0.05)

    def _partitions(self, admin: Any) -> dict[str, int]:
        """How many each topic has. One that does not exist is left out."""
        counts = {}
        for topic in admin.describe_topics([self.results, self.logs]):
            kind = errors.for_code(topic["error_code"])
            if kind is errors.NoError:
                counts[topic["name"]] = len(topic["partitions"])
            elif kind is not errors.UnknownTopicOrPartitionError:
                raise kind(topic["name"])
        return counts

    def _make(self, admin: Any) -> None:
        if len(self._partitions(admin)) == 2:
            return
        brokers = len(admin.describe_cluster()["brokers"])
        wanted = {
            self.results: _settings(1 if self.run else RESULT_PARTITIONS, brokers, -1),
            self.logs: _settings(1 if self.run else LOG_PARTITIONS, brokers, _LOG_RETENTION),
        }
        for topic in admin.create_topics(wanted, raise_errors=False)["topics"]:
            if (kind := errors.for_code(topic["error_code"])) not in (errors.NoError, errors.TopicAlreadyExistsError):
                raise kind(f"{topic['name']} cannot be made: {topic['error_message']}")
        admin.wait_for_topics(list(wanted))

    def make(self) -> None:
        self._ask(self._make)

    def ready(self) -> bool:
        """Makes a cluster's topics. A run's own are only looked for: a latecomer must not bring them back."""
        if self.run:
            return len(self._ask(self._partitions)) == 2
        self.make()
        return True

    def _offsets(self, admin: Any, topic: str, which: OffsetSpec) -> dict[int, int]:
        asked = {TopicPartition(topic, number): which for number in range(self._partitions(admin).get(topic, 0))}
        return {place.partition: found.offset for place, found in admin.list_partition_offsets(asked).items()}

    def ends(self, topic: str) -> dict[int, int]:
        """The offset after each partition's last message. Empty if there is no such topic."""
        return self._ask(lambda admin: self._offsets(admin, topic, OffsetSpec.LATEST))

    def starts(self, topic: str) -> dict[int, int]:
        return self._ask(lambda admin: self._offsets(admin, topic, OffsetSpec.EARLIEST))

    def committed(self) -> dict[int, int]:
        found = self._ask(lambda admin: admin.list_group_offsets(self.group))[self.group]
        return {place.partition: at.offset for place, at in found.items() if place.topic == self.results}

    def trim(self, offsets: Mapping[int, int]) -> None:
        before = {TopicPartition(self.results, number): offset for number, offset in offsets.items()}
        with self._admin.use() as admin:
            admin.delete_records(before)

    def delete(self) -> None:
        self._ask(self._delete)

    def _delete(self, admin: Any) -> None:
        for topic in admin.delete_topics([self.results, self.logs], raise_errors=False)["topics"]:
            kind = errors.for_code(topic["error_code"])
            if kind not in (errors.NoError, errors.UnknownTopicOrPartitionError):
                raise kind(topic["name"])
        # This is refused while a killed member lingers. Kafka then drops the group itself, as it has no offsets left.
        admin.delete_groups([self.group])

    def close(self) -> None:
        self._admin.close()
