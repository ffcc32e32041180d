import pytest

from longline_core.errors import RedisUnavailable
from longline_core.frontier.leases import Report
from longline_core.frontier.scripts import offer
from longline_core.records import Request
from tests.pipeline import pages, urls_of

A, B = pages(2)


def test_a_killed_spider_loses_no_request(pipeline):
    pipeline.open(pages(3))
    first = pipeline.spider.claim()
    assert pipeline.new_spider().claim() == []
    pipeline.expire_leases()
    second = pipeline.new_spider().claim()
    assert sorted(urls_of(second)) == pages(3)
    assert [(lease.expiries, lease.request().attempts) for lease in second] == [(1, 0)] * 3
    assert min(int(lease.token) for lease in second) > max(int(lease.token) for lease in first)


def test_a_lease_that_is_renewed_does_not_expire(pipeline):
    spider = pipeline.spider
    pipeline.open([A, B])
    kept, dropped = spider.claim()
    pipeline.expire_leases()
    assert spider.wait(spider.leases.renew([kept.token])) == []
    assert urls_of(pipeline.new_spider().claim()) == [B]
    assert spider.wait(spider.leases.renew([kept.token, dropped.token])) == [dropped.token]


def test_only_a_dead_spiders_leases_are_taken_back_early(pipeline):
    pipeline.open([A, B])
    dead = pipeline.new_spider()
    dead.claim(1)
    pipeline.spider.claim(1)
    assert pipeline.runs.expire(dead.name) == 1
    assert urls_of(pipeline.spider.claim()) == [A]


def test_a_late_settle_changes_nothing(pipeline):
    run = pipeline.open([A])
    (late,) = pipeline.spider.claim()
    pipeline.expire_leases()
    pipeline.new_spider().claim()
    before = pipeline.runs.state(run)
    assert pipeline.spider.settle(late, links=[B]).accepted == []
    assert pipeline.runs.state(run) == before


def test_a_settle_that_is_repeated_counts_once(pipeline):
    run = pipeline.open([A])
    (lease,) = pipeline.spider.claim()
    assert [pipeline.spider.settle(lease, links=[B]).accepted for _ in range(2)] == [[0], []]
    state = pipeline.runs.state(run)
    assert (state.known, state.settled, state.work, state.leased) == (2, 1, 1, 0)


def test_more_links_than_lua_can_unpack_are_each_queued_once(pipeline):
    run = pipeline.open([A])
    pipeline.spider.settle(pipeline.spider.claim()[0], links=pages(20_000) * 2)
    assert pipeline.runs.state(run).known == 20_000


def test_a_link_found_by_a_shorter_way_is_queued_again_and_counted_once(pipeline):
    spider, run = pipeline.spider, pipeline.open(pages(3, "start.test"), follow={"depth": 5})
    far, near, between = spider.claim()
    for lease, depth in ((far, 4), (near, 2), (between, 3)):
        spider.settle(lease, links=[A], depth=depth)
    again = spider.claim()
    assert [lease.request().depth for lease in again] == [4, 2]
    for lease in again:
        spider.settle(lease)
    state = pipeline.runs.state(run)
    assert (state.known, state.settled, state.work) == (4, 4, 0)


def test_two_seen_pages_that_redirect_to_each_other_are_asked_again(pipeline):
    spider = pipeline.spider
    pipeline.open([A, B])
    for lease, target in zip(spider.claim(), (B, A), strict=True):
        source = lease.request()
        spider.settle(
            lease, outcome="redirected", redirect=(offer(source)[0], offer(Request(target, chain=(source.id,))))
        )
    assert urls_of(spider.claim()) == [A]


def test_a_retry_waits_out_its_backoff_and_holds_no_slot(pipeline):
    spider = pipeline.spider
    pipeline.open([A, B], polite={"concurrency": 1})
    spider.retry(spider.claim()[0], wait=60_000)
    (other,) = spider.claim()
    spider.settle(other)
    assert (other.request().url, spider.claim()) == (B, [])


def test_a_claim_brings_the_facts_that_the_spider_lacks(pipeline):
    spider = pipeline.spider
    pipeline.open([A, B])
    first, second = spider.claim()
    spider.settle(first, facts={"cookie a": "1"})
    spider.settle(second, facts={"cookie b": "2"})
    spider.claim(revision=1)
    assert [(fact.revision, fact.key, fact.value) for fact in spider.last.facts] == [(2, "cookie b", "2")]


def test_a_commands_run_is_fetched_by_its_own_spiders_alone(pipeline):
    run = pipeline.open([A], pool="mine")
    assert pipeline.spider.claim() == []
    assert urls_of(pipeline.new_spider("mine").claim()) == [A]
    assert not pipeline.runs.adopt(run, "other")
    pipeline.runs.hold(run, "mine", 0)
    assert pipeline.runs.adopt(run, "other")
    assert [lease.expiries for lease in pipeline.new_spider("other").claim()] == [0]


def test_a_small_run_is_not_starved_by_a_large_one(pipeline):
    pipeline.open(pages(500, "large.test"), polite={"concurrency": 500})
    small = pipeline.open(pages(5), polite={"concurrency": 500})
    assert sum(lease.run == small for lease in pipeline.spider.claim(10)) == 5


def test_claims_wait_while_too_much_is_unwritten(pipeline):
    spider, run = pipeline.spider, pipeline.open([A, B])
    spider.settle(spider.claim(1)[0], published=256 * 1024**2)
    assert spider.claim() == []
    pipeline.runs.written(run, 1024)
    assert urls_of(spider.claim()) == [B]


def test_a_full_redis_refuses_new_runs_and_still_drains(pipeline):
    spider, run = pipeline.spider, pipeline.open([A])
    pipeline.valkey.server.call("CONFIG", "SET", "maxmemory", 1)
    with pytest.raises(RedisUnavailable, match="maxmemory"):
        pipeline.runs.feed(run, 1, [Request(B)])
    (lease,) = spider.claim()
    spider.publish(lease)
    spider.settle(lease)
    assert pipeline.sealed(run).manifest.counts["saved"] == 1


def test_nothing_is_settled_across_a_restart_that_may_have_lost_its_parcel(pipeline):
    spider = pipeline.spider
    pipeline.open([A])
    (lease,) = spider.claim()
    breaks = spider.link.breaks
    pipeline.valkey.kill()
    pipeline.valkey.start()
    with pytest.raises(RedisUnavailable):
        spider.wait(spider.leases.renew([lease.token]))
    with pytest.raises(RedisUnavailable):
        spider.wait(spider.leases.settle([Report(lease.token, "saved")], unbroken_since=breaks))
    assert spider.settle(lease).accepted == [0]
