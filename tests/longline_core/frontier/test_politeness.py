import msgspec
import pytest

from tests.pipeline import pages, urls_of

HOST = "ll:host:site.test"


def host(pipeline):
    return msgspec.msgpack.decode(pipeline.valkey.server.call("GET", HOST))


def wait_left(pipeline):
    return (host(pipeline)["next"] - pipeline.runs.now()) / 1000


def skip_the_wait(pipeline, run):
    pipeline.valkey.server.call("SET", HOST, msgspec.msgpack.encode({**host(pipeline), "next": 0}))
    pipeline.valkey.server.call("ZADD", f"ll:run:{run}:due", 0, "site.test")


def test_concurrency_is_shared_by_all_spiders_and_runs(pipeline):
    pipeline.open(pages(10), polite={"concurrency": 8})
    pipeline.open(pages(10), polite={"concurrency": 3})
    held = pipeline.spider.claim(2) + pipeline.new_spider().claim() + pipeline.new_spider().claim()
    assert len(held) == 3
    pipeline.spider.settle(held[0])
    assert len(pipeline.new_spider().claim()) == 1


def test_a_paused_run_does_not_slow_the_others(pipeline):
    pipeline.open(pages(10), polite={"concurrency": 8})
    pipeline.runs.pause(pipeline.open(pages(10), polite={"concurrency": 1, "rate": 0.01}), "by request")
    assert len(pipeline.spider.claim()) == 8


def test_the_strictest_rate_holds_for_every_run(pipeline):
    pipeline.open(pages(5))
    pipeline.open(pages(5), polite={"rate": 0.01})
    (lease,) = pipeline.spider.claim()
    pipeline.spider.settle(lease)
    assert pipeline.new_spider().claim() == []
    assert wait_left(pipeline) == pytest.approx(100, abs=10)


def test_leases_are_never_closer_than_the_rate_allows(pipeline):
    spider, times = pipeline.spider, []
    pipeline.open(pages(60), polite={"rate": 200, "concurrency": 100})
    while len(times) < 60:
        times += [int(lease.token) / 1000 for lease in spider.claim_soon()]
    slack = 2.1
    assert all(times[j] - times[i] >= 5 * (j - i) - slack for j in range(60) for i in range(j))


def test_a_request_that_was_not_sent_gives_its_turn_back(pipeline):
    spider = pipeline.spider
    pipeline.open(pages(3), polite={"rate": 0.01})
    spider.settle(spider.claim()[0], outcome="blocked", signal=None)
    assert urls_of(spider.claim()) == pages(2)[1:]


def test_a_full_host_does_not_hold_up_another(pipeline):
    pipeline.open(pages(1000, "stuck.test") + pages(2))
    assert [url for url in urls_of(pipeline.spider.claim(8)) if "site" in url] == pages(2)


def test_one_request_goes_alone_until_robots_txt_is_known(pipeline):
    spider, run = pipeline.spider, pipeline.open(pages(9), polite={"robots": True})
    assert [lease.first for lease in spider.claim() + spider.claim()] == [True]
    spider.wait(spider.leases.share_robots(run, "http://site.test", "site.test", "rules", 0))
    assert [lease.first for lease in spider.claim()] == [False] * 3
    assert spider.wait(spider.leases.robots(run, "http://site.test")) == b"rules"


def test_crawl_delay_is_not_given_back(pipeline):
    spider, run = pipeline.spider, pipeline.open(pages(2), polite={"robots": True})
    (lease,) = spider.claim()
    spider.wait(spider.leases.share_robots(run, "http://site.test", "site.test", "rules", 100))
    spider.retry(lease, signal=None)
    assert spider.claim() == []
    assert wait_left(pipeline) == pytest.approx(100, abs=10)


@pytest.mark.parametrize(("seconds", "excused"), [(600, 0), (86_400, 2)])
def test_retry_after_holds_the_host_unless_it_is_for_ever(pipeline, seconds, excused):
    spider = pipeline.spider
    pipeline.open(pages(3))
    spider.settle(spider.claim(1)[0], signal="throttled", cause="HTTP 429", retry_after=seconds * 1000)
    assert ["Retry-After" in lease.excuse for lease in spider.claim()] == [True] * excused


def test_adaptive_slows_down_for_errors_and_recovers(pipeline):
    spider, run = pipeline.spider, pipeline.open(pages(99), polite={"adaptive": True, "concurrency": 1})
    gaps = []
    for signal in ["throttled"] * 4 + ["fine"] * 60:
        spider.settle(spider.claim()[0], signal=signal, cause="HTTP 429")
        gaps.append(host(pipeline)["slow"])
        skip_the_wait(pipeline, run)
    assert gaps[:4] == [40, 80, 160, 320]
    assert gaps[-1] == 0


def test_a_steady_share_of_429s_does_not_pin_the_gap_at_its_widest(pipeline):
    spider, run = pipeline.spider, pipeline.open(pages(300), polite={"adaptive": True, "concurrency": 1})
    for signal in ["throttled", "fine", "fine", "fine", "fine"] * 50:
        spider.settle(spider.claim()[0], signal=signal, cause="HTTP 429")
        skip_the_wait(pipeline, run)
    assert 500 < host(pipeline)["slow"] < 2500


def test_adaptive_slows_down_for_a_host_that_lags_but_not_for_one_that_is_always_slow(pipeline):
    spider, run = pipeline.spider, pipeline.open(pages(99), polite={"adaptive": True, "concurrency": 1})
    gaps = []
    for latency in [2000] * 5 + [20_000] * 5:
        spider.settle(spider.claim()[0], latency=latency)
        gaps.append(host(pipeline)["slow"])
        skip_the_wait(pipeline, run)
    assert gaps[4] == 0 < gaps[-1]


def broken(pipeline):
    spider, run = pipeline.spider, pipeline.open(pages(50), polite={"concurrency": 10}, retry={"backoff": 20})
    events = [spider.settle(lease, signal="down", cause="refused").events for lease in spider.claim()]
    assert [len(some) for some in events] == [0] * 9 + [1]
    return spider, run


def test_the_breaker_probes_alone_and_closes_at_the_first_answer(pipeline):
    spider, run = broken(pipeline)
    assert spider.claim() == []
    skip_the_wait(pipeline, run)
    (probe,) = spider.claim()
    assert "answers again" in spider.settle(probe).events[0][1]
    assert len(spider.claim()) == 10


def test_the_first_probe_is_the_request_farthest_from_those_that_failed(pipeline):
    spider, run = broken(pipeline)
    skip_the_wait(pipeline, run)
    assert urls_of(spider.claim()) == pages(50)[-1:]


def test_a_host_that_stays_down_is_given_up_with_every_request_accounted_for(pipeline):
    (spider, run), probed = broken(pipeline), []
    for _ in range(10):
        skip_the_wait(pipeline, run)
        (probe,) = spider.claim()
        probed.append(probe)
        spider.settle(probe, signal="down", cause="refused")
    rest = spider.claim()
    assert {lease.excuse for lease in rest} == {"not tried: the host stayed down (refused)"}
    assert sorted(urls_of(probed + rest)) == sorted(pages(50)[10:])


def test_retries_of_a_few_broken_pages_do_not_open_the_breaker(pipeline):
    spider = pipeline.spider
    pipeline.open(pages(3))
    for attempt in range(10):
        leases = spider.claim()
        assert len(leases) == 3
        for lease in leases:
            spider.retry(lease, signal="down", cause="HTTP 503", retried=attempt > 0)
