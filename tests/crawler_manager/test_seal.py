import hashlib
import io
import random

import pytest
from warcio.archiveiterator import ArchiveIterator

from crawler_manager import seal
from longline_core.errors import StoreError
from longline_core.results.folder import RunFolder
from tests.pipeline import pages, rows_of


def test_the_highest_token_wins_whichever_is_published_last(pipeline):
    run = pipeline.open(pages(1))
    (stale,) = pipeline.spider.claim()
    pipeline.expire_leases()
    (fresh,) = pipeline.spider.claim()
    pipeline.spider.publish(fresh, b"fresh")
    pipeline.spider.publish(stale, b"stale")
    pipeline.spider.settle(fresh)
    sealed = pipeline.sealed(run)
    assert [b"".join(sealed.body(row)) for row in rows_of(sealed)] == [b"fresh"]


def test_an_outcome_that_never_reached_the_store_is_not_passed_over(pipeline):
    run = pipeline.open(pages(2))
    kept, lost = pipeline.spider.claim()
    pipeline.spider.publish(kept)
    pipeline.spider.settle(kept)
    pipeline.spider.settle(lost)
    manifest = pipeline.sealed(run).manifest
    assert (manifest.state, manifest.counts["unfetched"], len(manifest.alerts)) == ("stopped", 1, 1)


def test_a_stopped_run_lists_just_the_requests_that_have_no_row(pipeline, monkeypatch):
    monkeypatch.setattr("longline_core.frontier.runs.GRACE", 0)
    spider, run = pipeline.spider, pipeline.open(pages(6))
    settled, published, waiting, _under_way = spider.claim()
    spider.publish(settled)
    spider.settle(settled)
    spider.publish(published)
    spider.retry(waiting, wait=60_000)
    pipeline.runs.stop(run)
    sealed = pipeline.sealed(run)
    assert sorted(row["url"] for row in rows_of(sealed, "unfetched")) == pages(6)[2:]
    assert (sealed.manifest.state, sealed.manifest.counts["unfetched"], sealed.manifest.alerts) == ("stopped", 4, [])


def test_a_sealed_run_leaves_no_key_of_its_own_and_no_slot_taken(pipeline, monkeypatch):
    monkeypatch.setattr("longline_core.frontier.runs.GRACE", 0)
    run = pipeline.open(pages(3000))
    pipeline.spider.claim()
    pipeline.runs.stop(run)
    pipeline.sealed(run)
    assert pipeline.valkey.server.call("KEYS", f"*{run}*") == []
    pipeline.open(pages(9))
    assert len(pipeline.spider.claim()) == 4


def test_a_manager_that_dies_before_the_manifest_is_followed_by_one_that_stores_the_same_bytes(pipeline, monkeypatch):
    monkeypatch.setattr(seal, "PART_ROWS", 2)
    run, unstored = pipeline.open(pages(4)), []
    for lease in pipeline.spider.claim():
        pipeline.spider.publish(lease)
        pipeline.spider.settle(lease)

    def die(_folder, manifest):
        unstored.append(manifest)
        raise SystemExit

    with monkeypatch.context() as patch:
        patch.setattr(RunFolder, "seal", die)
        with pytest.raises(SystemExit):
            pipeline.sealed(run)
    pipeline.manager = pipeline.new_manager()
    assert [pipeline.sealed(run).manifest] == unstored


def test_a_damaged_body_is_never_handed_out(pipeline, tmp_path):
    run = pipeline.open(pages(1))
    (lease,) = pipeline.spider.claim()
    pipeline.spider.publish(lease, random.Random(1).randbytes(5000))
    pipeline.spider.settle(lease)
    sealed = pipeline.sealed(run)
    (part,) = tmp_path.rglob("*.warc.gz")
    content = bytearray(part.read_bytes())
    content[-1000] ^= 1
    part.write_bytes(content)
    with pytest.raises(StoreError, match=r"site\.test/0"):
        b"".join(sealed.body(rows_of(sealed)[0]))


@pytest.mark.parametrize("seed", range(12))
def test_every_page_is_stored_once_whatever_dies(pipeline, monkeypatch, seed):
    """Each page is the only way to three others, so one that is lost takes its branch along."""
    monkeypatch.setattr("writer.writer.FLUSH_ROWS", 5)
    chance, site = random.Random(seed), pages(40)
    run, stalled = pipeline.open(site[:1]), []

    def visit(lease):
        number = site.index(lease.request().url)
        if chance.random() < 0.85:
            pipeline.spider.publish(lease, site[number].encode())
            if chance.random() < 0.85:
                pipeline.spider.settle(lease, links=site[3 * number + 1 : 3 * number + 4])

    while pipeline.runs.state(run):
        for lease in pipeline.spider.claim():
            stalled.append(lease) if chance.random() < 0.2 else visit(lease)
        if stalled and chance.random() < 0.3:
            visit(stalled.pop(chance.randrange(len(stalled))))
        if chance.random() < 0.5:
            pipeline.expire_leases()
        if chance.random() < 0.2:
            pipeline.writer.finish()
            pipeline.writer, pipeline.manager = pipeline.new_writer(), pipeline.new_manager()
        pipeline.writer.step()
        pipeline.manager.step()
    sealed = pipeline.sealed(run)
    assert sorted((row["url"], b"".join(sealed.body(row)).decode()) for row in rows_of(sealed)) == [
        (url, url) for url in sorted(site)
    ]
    assert (sealed.manifest.state, sealed.manifest.counts["saved"]) == ("finished", 40)
    archived = []
    for part in sealed.manifest.parts:
        content = pipeline.folder(run).get(part.path)
        assert hashlib.sha256(content).hexdigest() == part.sha256
        if part.path.startswith("warc/"):
            opening, *records = (one.rec_headers["WARC-Target-URI"] for one in ArchiveIterator(io.BytesIO(content)))
            assert opening is None
            archived += records
    assert sorted(archived) == sorted(site)


def test_a_work_file_that_a_power_cut_left_empty_does_not_stop_the_seal(pipeline):
    run = pipeline.open(pages(1))
    (lease,) = pipeline.spider.claim()
    pipeline.folder(run).add_work(b"")
    pipeline.spider.publish(lease)
    pipeline.spider.settle(lease)
    assert pipeline.sealed(run).manifest.went_well
