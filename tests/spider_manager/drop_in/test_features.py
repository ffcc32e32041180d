import json

import pytest

STOCK = "scrapy_redis.scheduler.Scheduler"


@pytest.mark.parametrize(
    "settings",
    [{}, {"TWISTED_REACTOR": "twisted.internet.selectreactor.SelectReactor"}],
    ids=["asyncio", "select"],
)
def test_requests_keep_what_scrapy_lets_them_carry(project, site, settings):
    site.replies = {"/flaky": [(500, {})], "/moved": [(302, {"Location": "/there"})], "/gone": [(404, {})]}
    log = project.crawl("features", **settings)
    expected = ["/cargo", "/flaky", "/form", "/gone", "/json", "/later", "/once", "/there", "/twice", "/twice"]
    assert project.collected("features") == expected
    items = {item["url"].removeprefix(site.url): item for item in project.items("features")}
    assert items["/cargo"]["intact"]
    assert items["/form"]["sent"] == ["FormRequest", "POST", "q=%C3%A9"]
    assert items["/json"]["sent"] == ["JsonRequest", "POST", '{"q": 1}']
    assert items["/gone"]["error"].startswith("HttpError")
    assert "/function>: meta['then'][0] is a builtins.builtin_function_or_method" in log
    assert "/lambda>: its callback and errback must be methods of the spider" in log
    assert project.call("KEYS", "ll:runs") == project.call("KEYS", "ll:pool:*") == []


@pytest.mark.parametrize(
    ("queue", "order"),
    [("PriorityQueue", "/9a /0a /0b /-1a"), ("FifoQueue", "/0a /-1a /9a /0b"), ("LifoQueue", "/0b /9a /-1a /0a")],
)
def test_a_hosts_requests_go_in_the_order_of_the_queue_class(project, site, queue, order):
    queue = f"scrapy_redis.queue.{queue}"
    project.crawl("listed", PATHS="/0a,/-1a,/9a,/0b", SCHEDULER_QUEUE_CLASS=queue, CONCURRENT_REQUESTS_PER_DOMAIN=1)
    assert site.asked[1:] == order.split()


@pytest.mark.parametrize("dupefilter", ["scrapy_redis.dupefilter.RFPDupeFilter", "scrapy.dupefilters.RFPDupeFilter"])
def test_the_projects_fingerprinter_decides_what_is_a_duplicate(project, dupefilter):
    settings = {"REQUEST_FINGERPRINTER_CLASS": "spiders.IgnoresQuery", "DUPEFILTER_CLASS": dupefilter}
    project.crawl("listed", PATHS="/x?1,/x?2", **settings)
    assert project.collected("listed") == ["/x?1"]


def test_a_filter_of_the_projects_own_is_asked(project, site):
    project.call("HSET", "own", f"{site.url}/x", 1)
    project.crawl("listed", PATHS="/x,/y,/y", DUPEFILTER_CLASS="spiders.OwnFilter")
    assert project.collected("listed") == ["/y"]


def test_what_scrapy_redis_saw_stays_seen_until_a_flush(project, site):
    project.crawl("listed", PATHS="/x", SCHEDULER=STOCK)
    project.crawl("listed", PATHS="/x")
    assert site.asked == ["/start", "/x"]
    project.crawl("listed", PATHS="/x", SCHEDULER_FLUSH_ON_START=True)
    assert site.asked == ["/start", "/x"] * 2


def test_a_queue_of_pickles_is_refused_and_left_alone(project):
    project.call("ZADD", "pages:requests", 0, b"\x80\x05")
    process = project.start()
    assert process.wait() != 0
    assert "pages:requests holds requests that scrapy-redis's scheduler queued" in process.log()
    assert project.call("ZCARD", "pages:requests") == 1


def test_a_waiting_spider_takes_new_seeds_and_nobody_flushes_under_it(project, site, valkey):
    address = json.dumps({"unix_socket_path": valkey.url.removeprefix("unix://")})
    waiting = project.start(MAX_IDLE_TIME_BEFORE_CLOSE=0, REDIS_URL="", REDIS_PARAMS=address)
    project.wait_for(lambda: "Crawled 0 pages" in waiting.log())
    project.seed("/")
    project.wait_for(lambda: set(project.collected()) == set(site.paths))
    assert "not flushed" in project.crawl(SCHEDULER_FLUSH_ON_START=True, SCHEDULER_PERSIST=False)
    assert project.call("SCARD", "pages:dupefilter") == len(site.paths)
    assert waiting.poll() is None
