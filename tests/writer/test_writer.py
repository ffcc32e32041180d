import gzip

from tests.pipeline import pages, rows_of
from tests.support.command import eventually


def fetch_all(pipeline):
    for lease in pipeline.spider.claim():
        pipeline.spider.publish(lease, lease.request().url.encode())
        pipeline.spider.settle(lease)


def test_a_store_that_is_down_is_reported_and_loses_nothing(pipeline, tmp_path):
    run = pipeline.open(pages(3))
    fetch_all(pipeline)
    assert pipeline.runs.close(run) == "closed"
    (tmp_path / "store").touch()
    for _ in range(3):
        pipeline.writer.step()
    assert ["cannot be used" in trouble.cause for trouble in pipeline.runs.state(run).troubles] == [True]
    assert not pipeline.bus.passed(run, pipeline.bus.end(run))
    (tmp_path / "store").unlink()
    sealed = pipeline.sealed(run)
    assert [b"".join(sealed.body(row)).decode() for row in rows_of(sealed)] == pages(3)


def test_a_writer_that_wakes_after_the_seal_leaves_no_part_behind(pipeline, tmp_path):
    run = pipeline.open(pages(2))
    fetch_all(pipeline)
    late = pipeline.new_writer()
    late.step()
    held = late._unwritten[run]
    late.finish()
    listed = {part.path for part in pipeline.sealed(run).manifest.parts}
    held.store()
    top = tmp_path / "store"
    assert {str(path.relative_to(top / "collector" / run)) for path in top.rglob("*.*")} == {*listed, "manifest.json"}


def test_a_backlog_that_is_overstated_does_not_stall_the_run(pipeline):
    spider, run = pipeline.spider, pipeline.open(pages(2))
    spider.settle(spider.claim(1)[0], published=2**30)
    assert spider.claim() == []
    while pipeline.runs.state(run).throttled:
        pipeline.manager.step()
    assert len(spider.claim()) == 1


def test_a_parcel_that_comes_again_is_archived_once(pipeline, tmp_path):
    spider, run = pipeline.spider, pipeline.open(pages(1))
    (lease,) = spider.claim()
    spider.publish(lease, b"the body")
    spider.publish(lease, b"the body")
    spider.settle(lease)
    pipeline.sealed(run)
    assert sum(gzip.decompress(part.read_bytes()).count(b"the body") for part in tmp_path.rglob("*.warc.gz")) == 1


def test_a_commit_that_redis_lost_is_made_again(pipeline):
    run, server = pipeline.open(pages(2)), pipeline.valkey.server
    fetch_all(pipeline)
    stream = f"ll:bus:{run}:parcels"
    before = server.call("DUMP", stream)
    assert pipeline.runs.close(run) == "closed"
    pipeline.writer.step()
    assert server.call("XLEN", stream) == 0
    server.call("RESTORE", stream, 0, before, "REPLACE")
    eventually(lambda: pipeline.writer.step() or pipeline.bus.passed(run, pipeline.bus.end(run)), 5)
    assert len(rows_of(pipeline.sealed(run))) == 2
