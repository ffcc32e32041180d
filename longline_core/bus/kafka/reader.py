"""A writer's membership of the group.

A thread of its own polls the consumer. A rebalance waits for every member, and must not wait for a writer's upload;
and kafka-python starts its join afresh if the answer comes between two polls.

A partition is read in order from a committed offset, so committing what was returned never skips a message. The
danger is the other way: a stale commit would move the group back, behind messages that nobody will read again. So
whatever is known of a partition is dropped when the partition is lost.
"""

import threading
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from kafka import ConsumerRebalanceListener, OffsetAndMetadata, TopicPartition, errors

from longline_core.bus.kafka.clients import MAX_MESSAGE, REQUEST_SECONDS, Clients, end, see_join_through
from longline_core.bus.kafka.topics import Topics
from longline_core.bus.wire import parcel_in
from longline_core.errors import BusUnavailable
from longline_core.records import Parcel

SESSION_SECONDS = 10
STUCK_SECONDS: float = 120
"""A writer that neither polls nor commits for this long leaves its partitions to the others, until it polls again."""
METADATA_SECONDS = 60
_REBALANCE_SECONDS = 60
_READ_AHEAD = 2 * MAX_MESSAGE
_COMMIT_SECONDS = 25
_CHECK_EVERY = 3
_TRIM_EVERY = 30
_REBALANCING = errors.CommitFailedError, errors.RebalanceInProgressError


@dataclass
class _Partition:
    """Each offset is that of the message after."""

    waiting: list[Any] = field(default_factory=list)
    returned: int = 0
    stored: int = 0
    committed: int = 0


class _Listener(ConsumerRebalanceListener):  # type: ignore[misc]
    def __init__(self, consumer: Any, own: Callable[[set[int]], None]) -> None:
        self._consumer, self._own = consumer, own
        self._joining_since: float | None = time.monotonic()

    def is_overdue(self) -> bool:
        return self._joining_since is not None and time.monotonic() - self._joining_since > _REBALANCE_SECONDS + 10

    def on_partitions_revoked(self, revoked: Collection[Any]) -> None:
        """Those that come straight back keep their positions."""
        self._joining_since = time.monotonic()
        see_join_through(self._consumer)

    def on_partitions_assigned(self, assigned: Collection[Any]) -> None:
        self._joining_since = None
        self._own({place.partition for place in assigned})

    def on_partitions_lost(self, lost: Collection[Any]) -> None:
        self.on_partitions_revoked(lost)
        self._own(set())


class KafkaReader:
    """It joins the group at its first poll."""

    def __init__(self, clients: Clients, topics: Topics) -> None:
        self._clients, self._topics = clients, topics
        self._changed = threading.Condition()
        self._owned: dict[int, _Partition] = {}
        self._waiting_bytes = 0
        self._commit_is_owed = False
        self._fault = ""
        self._used_at = time.monotonic()
        self._closed = threading.Event()
        self._member: threading.Thread | None = None

    def poll(self, runs: Collection[str]) -> list[Parcel]:
        with self._changed:
            self._used_at = time.monotonic()
            if not self._member:
                self._member = threading.Thread(target=self._serve, name="kafka-reader", daemon=True)
                self._member.start()
            if self._fault:
                raise BusUnavailable(self._fault)
            parcels = []
            for partition in self._owned.values():
                for message in partition.waiting:
                    partition.returned = message.offset + 1
                    if parcel := parcel_in(message.value):
                        parcels.append(parcel)
                partition.waiting = []
            self._waiting_bytes = 0
            self._commit_is_owed = self._commit_is_owed or bool(parcels)
            if not self._commit_is_owed:  # nobody else would commit past a message that was dropped
                self._mark_stored()
            return parcels

    def commit(self) -> None:
        """If this raises, the commit is still made once it can be, or the parcels are read again."""
        with self._changed:
            self._used_at, self._commit_is_owed = time.monotonic(), False
            self._mark_stored()
            if not self._changed.wait_for(lambda: not self._uncommitted(), _COMMIT_SECONDS):
                raise self._clients.fault("the writers' group did not take a commit in time")
            if self._fault:
                raise BusUnavailable(self._fault)

    def close(self) -> None:
        self._closed.set()
        if self._member:
            self._member.join(REQUEST_SECONDS)

    def _mark_stored(self) -> None:
        for partition in self._owned.values():
            partition.stored = partition.returned

    def _uncommitted(self) -> dict[int, int]:
        with self._changed:
            return {number: one.stored for number, one in self._owned.items() if one.stored != one.committed}

    def _own(self, numbers: set[int]) -> None:
        with self._changed:
            self._owned = {number: self._owned.get(number) or _Partition() for number in numbers}
            self._changed.notify_all()

    def _is_wanted(self) -> bool:
        return not self._closed.is_set() and time.monotonic() - self._used_at < STUCK_SECONDS

    def _serve(self) -> None:
        while not self._closed.is_set():
            try:
                if self._is_wanted() and self._topics.ready():
                    with self._clients.explained():
                        self._be_a_member()
                self._fault = ""
            except BusUnavailable as error:
                self._fault = str(error)
            self._own(set())
            self._closed.wait(0.5 if self._fault else 0.1)

    def _be_a_member(self) -> None:
        consumer = self._clients.consumer(
            group_id=self._topics.group,
            session_timeout_ms=SESSION_SECONDS * 1000,
            heartbeat_interval_ms=1000,
            max_poll_interval_ms=_REBALANCE_SECONDS * 1000,
            metadata_max_age_ms=METADATA_SECONDS * 1000,
            fetch_max_wait_ms=200,
            fetch_max_bytes=_READ_AHEAD,
            max_partition_fetch_bytes=MAX_MESSAGE,
        )
        try:
            listener = _Listener(consumer, self._own)
            consumer.subscribe([self._topics.results], listener=listener)
            self._fault, checked_at, trimmed_at = "", time.monotonic(), float("-inf")
            while self._is_wanted():
                if listener.is_overdue():
                    raise self._clients.fault("the writers' group could not be joined in time")
                if self._fetch(consumer):
                    checked_at = time.monotonic()
                if self._commit(consumer) and time.monotonic() - trimmed_at > _TRIM_EVERY:
                    trimmed_at = time.monotonic()
                    self._trim()
                if time.monotonic() - checked_at > _CHECK_EVERY:  # a consumer takes a dead broker for an idle one
                    if not self._topics.ready():
                        return
                    checked_at = time.monotonic()
        finally:
            end(consumer)

    def _fetch(self, consumer: Any) -> bool:
        (consumer.pause if self._waiting_bytes >= _READ_AHEAD else consumer.resume)(*consumer.assignment())
        fetched = consumer.poll(timeout_ms=100)
        with self._changed:
            for place, messages in fetched.items():
                self._owned[place.partition].waiting += messages
                self._waiting_bytes += sum(len(message.value or b"") for message in messages)
        return bool(fetched)

    def _commit(self, consumer: Any) -> bool:
        if not (offsets := self._uncommitted()):
            return False
        topic = self._topics.results
        try:
            consumer.commit({TopicPartition(topic, one): OffsetAndMetadata(at, "", -1) for one, at in offsets.items()})
        except _REBALANCING:
            return False
        with self._changed:
            for number, offset in offsets.items():
                self._owned[number].committed = offset
            self._changed.notify_all()
        return True

    def _trim(self) -> None:
        with suppress(BusUnavailable):  # it only frees disk, and is tried again after a later commit
            self._topics.trim({number: one.committed for number, one in self._owned.items() if one.committed})
