import signal

import pytest

STOCK = "scrapy_redis.scheduler.Scheduler"
EPOLL = "twisted.internet.epollreactor.EPollReactor"


def kill_in_mid_crawl(project, site, **settings):
    """Kills a process that has collected all it can while two responses are held open, then runs another."""
    site.hold("/0", "/1")
    project.seed("/")
    process = project.start(**settings)
    site.wait_until_holding()
    project.wait_for(lambda: set(project.collected()) == set(site.paths) - {"/0", "/1", "/0/leaf", "/1/leaf"})
    project.kill(process)
    site.release.set()
    project.crawl(**settings)
    return set(site.paths) - set(project.collected())


def test_with_the_stock_scheduler_a_kill_loses_pages(project, site):
    assert kill_in_mid_crawl(project, site, SCHEDULER=STOCK) == {"/0", "/1", "/0/leaf", "/1/leaf"}


@pytest.mark.parametrize("settings", [{}, {"TWISTED_REACTOR": EPOLL}], ids=["asyncio", "epoll"])
def test_after_the_swap_a_kill_loses_none(project, site, settings):
    assert kill_in_mid_crawl(project, site, **settings) == set()
    assert project.call("HLEN", "ll:leases") == 0


def test_a_lease_outlasts_the_pipelines_but_its_slot_does_not(project, site):
    project.seed("/")
    pipelines = '{"spiders.StuckPipeline": 1, "scrapy_redis.pipelines.RedisPipeline": 2}'
    process = project.start(ITEM_PIPELINES=pipelines, CONCURRENT_REQUESTS_PER_DOMAIN=1)
    project.wait_for(lambda: set(site.asked) == set(site.paths))
    project.kill(process)
    assert set(project.collected()) == {"/"}
    project.crawl()
    assert set(project.collected()) == set(site.paths)


def test_leases_are_renewed_while_the_reactor_is_blocked(project):
    project.seed("/")
    process = project.start(ITEM_PIPELINES='{"spiders.BlockingPipeline": 1}')
    project.wait_for(lambda: "blocking" in process.log())
    (token,) = project.call("ZRANGE", "ll:deadlines", 0, -1)
    project.expire()
    project.wait_for(lambda: float(project.call("ZSCORE", "ll:deadlines", token)) > 0)
    assert project.call("HKEYS", "ll:leases") == [token]


def test_sigterm_keeps_an_unfinished_queue_even_without_persist(project, site):
    settings = {"SCHEDULER_PERSIST": False, "CONCURRENT_REQUESTS_PER_DOMAIN": 1}
    site.hold("/0")
    project.seed("/")
    process = project.start(**settings)
    site.wait_until_holding()
    process.send_signal(signal.SIGTERM)
    project.wait_for(lambda: "Closing spider" in process.log())
    site.release.set()
    assert "unfinished requests" in project.finish(process)
    assert project.call("HLEN", "ll:leases") == 0
    project.crawl(**settings)
    assert set(project.collected()) == set(site.paths)
    assert site.asked.count("/0") == 1
    assert project.call("KEYS", "ll:run*") == project.call("KEYS", "pages:dupefilter") == []


def test_a_second_signal_hands_back_the_downloads_that_it_drops(project, site):
    site.hold("/")
    project.seed("/")
    process = project.start(RETRY_ENABLED=False)
    site.wait_until_holding()
    process.send_signal(signal.SIGTERM)
    project.wait_for(lambda: "Closing spider" in process.log())
    process.send_signal(signal.SIGTERM)
    project.finish(process)
    assert project.call("HLEN", "ll:leases") == 0
    site.release.set()
    project.crawl()
    assert set(project.collected()) == set(site.paths)


def test_pages_whose_items_found_redis_away_are_done_again(project, site, valkey):
    site.hold("/0", "/1")
    project.seed("/")
    process = project.start()
    site.wait_until_holding()
    valkey.kill()
    site.release.set()
    project.wait_for(lambda: "Error processing" in process.log() and "Waiting for the frontier" in process.log())
    valkey.start()
    project.finish(process)
    assert set(project.collected()) == set(site.paths)


@pytest.mark.parametrize(
    ("push", "settings"),
    [
        (["LPUSH", "fussy:start_urls"], {}),
        (["SADD", "fussy:start_urls"], {"REDIS_START_URLS_AS_SET": True, "REDIS_DECODE_RESPONSES": True}),
        (["ZADD", "fussy:start_urls", 5], {"REDIS_START_URLS_AS_ZSET": True}),
    ],
    ids=["list", "set", "zset"],
)
def test_seeds_that_were_taken_survive_a_kill(project, site, push, settings):
    for path in ("/a", "/b"):
        project.call(*push, site.url + path)
    assert project.start("fussy", DIE=True, **settings).wait() == -signal.SIGKILL
    assert not project.call("EXISTS", "fussy:start_urls")
    project.expire()
    project.crawl("fussy", **settings)
    assert project.collected("fussy") == ["/a", "/b"]


def test_a_bad_seed_does_not_take_its_batch_with_it(project, site):
    project.call("RPUSH", "fussy:start_urls", f"{site.url}/a", "no scheme", f"{site.url}/b")
    assert "Missing scheme" in project.crawl("fussy")
    assert project.collected("fussy") == ["/a", "/b"]


def test_a_request_that_keeps_killing_its_process_goes_to_its_errback(project):
    paths = "/poison,/x,/y"
    while (process := project.start("listed", PATHS=paths)).wait() == -signal.SIGKILL:
        project.expire()
    assert len(project.processes) == 4
    errors = {item["url"].rpartition("/")[2]: item.get("error") for item in project.items("listed")}
    assert errors == {"x": None, "y": None, "poison": "GivenUp: not tried again: 3 processes died while they held it"}
    assert "Gave up <GET" in process.log()
