"""Times are checked only from below: a slow machine cannot fail these."""

import redis

from longline_core.frontier.line import Line
from longline_core.frontier.standing import Offer, StandingRun, Terms, entry


def test_three_processes_keep_one_rate(project, site):
    site.branches, delay = 10, 0.1
    settings = {"DOWNLOAD_DELAY": delay, "CONCURRENT_REQUESTS": 2, "MAX_IDLE_TIME_BEFORE_CLOSE": 0}
    processes = [project.start(**settings) for _ in range(3)]
    project.wait_for(lambda: all("Crawled 0 pages" in process.log() for process in processes))
    project.seed("/")
    project.wait_for(lambda: set(project.collected()) == set(site.paths))
    assert site.times[-1] - site.times[0] >= (len(site.times) - 2) * delay


def test_a_hosts_slots_are_shared_with_other_runs(project, site, valkey):
    line = Line(redis.Redis.from_url(valkey.url))
    other = StandingRun(line, Terms("other", "seen", gap=0, concurrency=3), "other")
    other.share([Offer("", site.host, entry(0, 0, "{}"))], {}, [])
    assert len(other.claim(1).leases) == 1
    site.hold(*site.paths[1:])
    project.seed("/")
    project.start()
    project.wait_for(lambda: len(site.asked) >= 3)
    assert project.call("HLEN", "ll:leases") == 3
    line.close()


def test_retry_after_holds_up_the_whole_host(project, site):
    site.replies = {"/x": [(429, {"Retry-After": "1"})]}
    project.crawl("listed", PATHS="/x,/y", CONCURRENT_REQUESTS_PER_DOMAIN=1)
    assert site.asked == ["/start", "/x", "/y", "/x"]
    assert site.times[2] - site.times[1] >= 1


def test_the_requests_of_a_host_that_is_given_up_go_to_their_errbacks(project, site):
    site.replies = {"/x": [(503, {"Retry-After": "7200"})]}
    log = project.crawl("listed", PATHS="/x,/y", CONCURRENT_REQUESTS_PER_DOMAIN=1)
    assert site.asked == ["/start", "/x"]
    assert [item["error"][:35] for item in project.items("listed")] == ["GivenUp: not tried: the host asks f"] * 2
    assert log.count("Gave up <GET") == 2
