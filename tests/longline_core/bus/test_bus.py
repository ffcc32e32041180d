"""The contract in `longline_core.bus`, over every bus."""

import random
import subprocess
import sys

import pytest
from kafka import KafkaProducer

from longline_core.records import LogLine


@pytest.fixture(params=["streams", "kafka", "kafka for one run"])
def ends(request, connect):
    brokers = "" if request.param == "streams" else request.getfixturevalue("kafka").address
    made = connect(brokers, "own-run" if request.param == "kafka for one run" else "")
    made.start = made.bus.open(made.run)
    return made


def say(text):
    return [LogLine.now("warning", "spider", text)]


def test_a_run_that_published_nothing_has_an_end_that_is_passed(ends):
    assert ends.bus.end(ends.run)
    assert ends.is_written()


def test_the_end_is_passed_only_by_a_commit(ends):
    ends.publish(b"1", b"2")
    end, reader = ends.bus.end(ends.run), ends.reader()
    assert ends.read(reader, 2) == [b"1", b"2"]
    assert not ends.bus.passed(ends.run, end)
    ends.publish(b"late")
    reader.commit()
    assert ends.bus.passed(ends.run, end)
    assert not ends.is_written()


def test_what_a_writer_read_and_did_not_commit_goes_to_the_next(ends):
    first = ends.reader()
    ends.publish(b"stored")
    ends.read(first, 1)
    first.commit()
    ends.publish(b"held")
    ends.read(first, 1)
    first.close()
    assert ends.read(ends.reader(), 1) == [b"held"]


def test_the_largest_parcels_come_whole_and_once(ends):
    contents = sorted(random.Random(seed).randbytes(4 * 1024**2) for seed in range(12))
    ends.publish(*contents)
    assert ends.read(ends.reader(), len(contents)) == contents


def test_a_message_that_does_not_decode_stalls_no_writer(ends, valkey, caplog):
    def spoil():
        if ends.address.kafka:
            topic = ".".join(filter(None, ["longline", ends.address.cluster, ends.address.run, "results"]))
            producer = KafkaProducer(bootstrap_servers=ends.address.kafka, enable_idempotence=False)
            producer.send(topic, b"\xc1").get()
            producer.close()
        else:
            valkey.server.call("XADD", f"ll:bus:{ends.run}:parcels", "*", "m", b"\xc1")

    reader = ends.reader()
    spoil()
    ends.until(lambda: ends.poll(reader) == [] and ends.is_written())
    assert "not a parcel" in caplog.text
    ends.publish(b"held")
    assert ends.read(reader, 1) == [b"held"]
    spoil()
    ends.until(lambda: ends.poll(reader) == [] and caplog.text.count("not a parcel") == 2)
    assert not ends.is_written()
    reader.commit()
    assert ends.is_written()


def test_the_log_goes_on_from_a_mark(ends):
    assert ends.log(ends.start) == ([], ends.start)
    ends.bus.log(ends.run, say("one\x1b[2J\nline"))
    texts, mark = ends.log(ends.start)
    assert texts == ["one\ufffd[2J\ufffdline"]
    assert ends.bus.read_log(ends.run, mark) == ([], mark)
    ends.wait(ends.publisher.log(ends.run, say("from a spider")))
    assert ends.log(mark)[0] == ["from a spider"]
    assert len(ends.log(ends.start)[0]) == 2


def test_a_talkative_neighbour_neither_enters_nor_ends_a_log(ends):
    neighbour = "run-4"  # in the same partition of a cluster's log as "run"
    ends.bus.open(neighbour)
    for _ in range(600):
        ends.bus.log(neighbour, say("theirs"))
    ends.bus.log(ends.run, say("ours"))
    assert ends.log(ends.start)[0] == ["ours"]


def test_a_forgotten_run_takes_nothing_more_in_redis(connect, valkey):
    ends = connect()
    ends.bus.open(ends.run)
    ends.bus.forget(ends.run)
    ends.publish(b"late")
    ends.bus.log(ends.run, say("late"))
    assert valkey.server.call("KEYS", "ll:bus:*") == []


def test_streams_do_not_pay_for_importing_kafka():
    code = "import sys, longline_core.bus.address as a; a.BusAddress().bus(None); print('kafka' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"
