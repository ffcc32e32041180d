"""What only Kafka does: partitions, topics, logins, and coming back."""

import asyncio
import logging
import threading
import time
import traceback

import pytest
from kafka import KafkaAdminClient, errors

from longline_core.bus.kafka import clients, publisher, reader, topics
from longline_core.errors import BusUnavailable, UsageError
from longline_core.records import LogLine, Parcel
from tests.services.kafka import SecureKafka

LINE = [LogLine.now("info", "spider", "a line")]


@pytest.fixture
def admin(kafka):
    with KafkaAdminClient(bootstrap_servers=kafka.address) as client:
        yield client


@pytest.fixture(scope="module")
def own_broker(tmp_path_factory):
    with SecureKafka(tmp_path_factory.mktemp("broker")) as broker:
        yield broker


@pytest.fixture
def secure(own_broker, monkeypatch):
    for name, value in own_broker.start().settings.items():
        monkeypatch.setenv(name, value)
    return own_broker.settings["LONGLINE_KAFKA"]


def one_for_each_partition(word):
    return sorted(f"{word} {number}".encode() for number in range(topics.RESULT_PARTITIONS))


def wait_for_members(ends, admin, count):
    group = f"longline.{ends.address.cluster}.writers"

    def settled():
        found = admin.describe_groups([group])[group]
        return found["group_state"] == "Stable" and len(found["members"]) == count

    ends.until(settled)


def test_two_readers_share_the_partitions(connect, kafka, admin):
    ends = connect(kafka.address)
    first, second = ends.reader(), ends.reader()
    ends.publish(b"first")
    ends.read(first, 1)
    first.commit()
    ends.poll(second)
    wait_for_members(ends, admin, 2)
    contents = one_for_each_partition("parcel")
    ends.publish(*contents)
    assert sorted(ends.read(first, 6) + ends.read(second, 6)) == contents
    first.commit()
    assert not ends.is_written()
    second.commit()
    assert ends.is_written()


def test_a_commit_after_a_rebalance_neither_skips_nor_moves_back(connect, kafka, admin):
    ends = connect(kafka.address)
    first, second = ends.reader(), ends.reader()
    old, new = one_for_each_partition("old"), one_for_each_partition("new")
    ends.publish(*old)
    ends.read(first, 12)
    ends.publish(*new)
    taken_over = ends.read(second, 12)
    second.commit()
    first.commit()
    assert not ends.is_written()
    assert set(new) <= {*taken_over, *ends.read(first, 6)}
    first.commit()
    assert ends.is_written()


def test_partitions_that_are_added_later_are_read_though_the_join_outlasts_a_poll(connect, kafka, admin, monkeypatch):
    monkeypatch.setattr(reader, "METADATA_SECONDS", 1)
    ends = connect(kafka.address)
    ends.bus.open(ends.run)
    both, found = [ends.reader(), ends.reader()], set()
    assert [ends.poll(one) for one in both] == [[], []]
    wait_for_members(ends, admin, 2)
    topic = f"longline.{ends.address.cluster}.results"
    admin.create_partitions({topic: 24})
    ends.until(lambda: len(admin.describe_topics([topic])[0]["partitions"]) == 24)
    ends.publish(*(contents := {b"%d" % number for number in range(24)}))
    ends.until(lambda: found.update(*map(ends.poll, both)) or len(found) == 24)
    assert found == contents


def test_no_client_has_the_broker_make_a_topic_with_its_own_limits(kafka, admin, monkeypatch):
    monkeypatch.setattr(clients, "CONNECT_SECONDS", 2)
    producer = clients.Clients(kafka.address).producer()
    with pytest.raises(errors.KafkaTimeoutError):
        producer.partitions_for("absent")
    clients.end(producer)
    assert "absent" not in admin.list_topics()


def test_commits_amid_rebalances_lose_nothing_and_reach_the_end(connect, kafka):
    ends = connect(kafka.address)
    steady, published, stored = ends.reader(), set(), set()

    def write(one):
        found = ends.poll(one)
        stored.update(found)
        one.commit()
        return found

    def go_on(visitor):
        published.add(content := b"%d" % len(published))
        ends.publish(content)
        write(steady)
        return ends.poll(visitor)

    for _ in range(3):
        visitor = ends.reader()
        ends.until(lambda: go_on(visitor))  # noqa: B023
        visitor.close()
    ends.until(lambda: not write(steady) and ends.is_written())
    assert stored == published


def test_a_stuck_writer_leaves_its_partitions_to_the_rest_and_comes_back(connect, kafka, monkeypatch):
    ends = connect(kafka.address)
    stuck, other = ends.reader(), ends.reader()
    contents = one_for_each_partition("parcel")
    ends.publish(*contents)
    ends.read(stuck, 12)
    monkeypatch.setattr(reader, "STUCK_SECONDS", 2)
    assert ends.read(other, 12) == contents
    other.commit()
    other.close()
    ends.publish(b"later")
    assert ends.read(stuck, 1) == [b"later"]


def test_stored_results_are_trimmed_and_stay_passed_when_the_group_is_forgotten(connect, kafka, admin):
    ends = connect(kafka.address)
    ends.publish(b"parcel")
    writer, made = ends.reader(), topics.Topics(clients.Clients(kafka.address), ends.address.cluster, "")
    ends.read(writer, 1)
    assert sum(made.starts(made.results).values()) == 0
    writer.commit()
    ends.until(lambda: made.starts(made.results) == made.ends(made.results))
    writer.close()
    made.close()
    assert admin.delete_groups([made.group]) == {made.group: "OK"}
    assert ends.is_written()


def test_a_run_with_its_own_topics_is_not_read_by_the_cluster_and_leaves_nothing(connect, kafka, admin):
    def names():
        groups = [group["group_id"] for group in admin.list_groups()]
        return [name for name in admin.list_topics() + groups if f"{shared.address.cluster}.alone" in name]

    shared = connect(kafka.address)
    own = connect(kafka.address, "alone", shared.address.cluster)
    writer, mark = own.reader(), own.bus.open(own.run)
    own.publish(b"own")
    shared.publish(b"shared")
    assert (own.read(writer, 1), shared.read(shared.reader(), 1)) == ([b"own"], [b"shared"])
    writer.commit()
    own.bus.log(own.run, LINE)
    assert len(names()) == 3
    own.bus.forget(own.run)
    own.until(lambda: not names())
    own.bus.log(own.run, LINE)
    own.bus.forget(own.run)
    assert (own.poll(writer), own.log(mark)[0], own.is_written(), names()) == ([], [], True, [])


def test_those_who_come_first_together_all_get_the_topics(connect, kafka):
    first = connect(kafka.address)
    everyone = [first, *(connect(kafka.address, cluster=first.address.cluster) for _ in range(3))]

    async def together():
        await asyncio.gather(*(one.publisher.publish([Parcel(first.run, [], b"x")]) for one in everyone))

    first.wait(together())
    assert first.read(first.reader(), 4) == [b"x"] * 4


@pytest.mark.parametrize("mechanism", ["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"])
def test_a_login_over_tls_works_and_reaches_no_log(connect, secure, own_broker, monkeypatch, caplog, mechanism):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("LONGLINE_KAFKA_MECHANISM", mechanism)
    ends = connect(secure, "run")
    content = bytes(3 * 1024**2)
    ends.publish(content)
    assert ends.read(ends.reader(), 1) == [content]
    assert own_broker.settings["LONGLINE_KAFKA_PASSWORD"] not in caplog.text


@pytest.mark.parametrize("mechanism", ["PLAIN", "SCRAM-SHA-512"])
def test_a_wrong_password_is_named_as_the_cause_and_not_repeated(connect, secure, monkeypatch, mechanism):
    monkeypatch.setenv("LONGLINE_KAFKA_MECHANISM", mechanism)
    monkeypatch.setenv("LONGLINE_KAFKA_PASSWORD", "hunter2")
    with pytest.raises(BusUnavailable, match=r"the login.*; check LONGLINE_KAFKA_USERNAME") as caught:
        connect(secure).publish(b"x")
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))


def test_a_broker_that_no_known_authority_vouches_for_is_refused(connect, secure, monkeypatch):
    monkeypatch.setattr(clients, "CONNECT_SECONDS", 2)
    monkeypatch.delenv("LONGLINE_KAFKA_CA_FILE")
    with pytest.raises(BusUnavailable, match="certificate is not trusted"):
        connect(secure).bus.open("run")
    monkeypatch.setenv("LONGLINE_KAFKA_CA_FILE", __file__)
    with pytest.raises(UsageError, match="LONGLINE_KAFKA_CA_FILE"):
        connect(secure)


def test_everything_works_again_after_the_broker_is_killed(connect, own_broker, monkeypatch):
    monkeypatch.setattr(clients, "CONNECT_SECONDS", 1)
    monkeypatch.setattr(publisher, "DELIVERY_SECONDS", 2)
    threads = set(threading.enumerate())
    ends = connect(own_broker.start().address)
    writer, mark = ends.reader(), ends.bus.open(ends.run)
    ends.publish(b"stored")
    ends.read(writer, 1)
    writer.commit()
    ends.publish(b"acknowledged")
    ends.bus.log(ends.run, LINE)
    ends.log(mark)

    def poll_for_ever():
        while True:
            ends.poll(writer)
            time.sleep(0.05)

    own_broker.kill()
    for use in (lambda: ends.publish(b"refused"), lambda: ends.bus.log(ends.run, LINE), ends.is_written, poll_for_ever):
        with pytest.raises(BusUnavailable, match=own_broker.address):
            use()
    own_broker.start()

    ends.until(lambda: ends.publish(b"after") is None)
    ends.until(lambda: ends.bus.log(ends.run, LINE) is None)
    found = set()
    ends.until(lambda: found.update(ends.poll(writer)) or writer.commit() or ends.is_written())
    assert found == {b"acknowledged", b"after"}
    assert ends.until(lambda: ends.log(mark))[0][:2] == ["a line"] * 2
    ends.bus.close()
    ends.wait(ends.publisher.close())
    assert ends.until(lambda: all("kafka" not in one.name for one in set(threading.enumerate()) - threads))
