"""The contract in `longline_core.bus`."""

import time

from longline_core.records import LogLine, Parcel


def publish(pipeline, run, *contents):
    pipeline.spider.wait(pipeline.spider.publisher.publish([Parcel(run, [], content) for content in contents]))


def read(reader, run, count):
    found = []
    while len(found) < count:
        found += [parcel.records for parcel in reader.poll([run])]
        time.sleep(0.01)
    return found


def test_the_end_is_passed_only_by_a_commit(pipeline):
    bus, run = pipeline.bus, pipeline.open("http://site.test/")
    publish(pipeline, run, b"1", b"2")
    end, reader = bus.end(run), bus.reader("writer")
    assert sorted(read(reader, run, 2)) == [b"1", b"2"]
    assert not bus.passed(run, end)
    publish(pipeline, run, b"late")
    reader.commit(run)
    assert bus.passed(run, end)
    assert not bus.passed(run, bus.end(run))


def test_what_a_writer_read_and_did_not_commit_goes_to_the_next(pipeline):
    bus, run = pipeline.bus, pipeline.open("http://site.test/")
    first = bus.reader("first")
    publish(pipeline, run, b"stored")
    read(first, run, 1)
    first.commit(run)
    publish(pipeline, run, b"held")
    read(first, run, 1)
    second = bus.reader("second")
    assert second.poll([run]) == []
    first.close()
    assert read(second, run, 1) == [b"held"]


def test_a_forgotten_run_takes_nothing_more(pipeline):
    run = pipeline.open("http://site.test/")
    pipeline.bus.forget(run)
    publish(pipeline, run, b"late")
    pipeline.bus.log(run, [LogLine.now("info", "spider", "late")])
    assert pipeline.valkey.server.call("KEYS", "ll:bus:*") == []


def test_the_log_goes_on_from_a_mark(pipeline):
    bus, run = pipeline.bus, pipeline.open("http://site.test/")
    _, mark = bus.read_log(run)
    bus.log(run, [LogLine.now("warning", "spider", "one\x1b[2J\nline")])
    lines, mark = bus.read_log(run, mark)
    assert [line.text for line in lines] == ["one\ufffd[2J\ufffdline"]
    assert bus.read_log(run, mark) == ([], mark)
