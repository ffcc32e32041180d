"""`check`, `doctor`, and settings that are wrong."""

import json

from tests.support.site import page


def test_check_counts_start_requests_and_fetches_nothing(longline, serve):
    site = serve()
    start = [f"{site.url}/{number}" for number in range(25)]

    checked = longline("check", longline.collector(start), "--json")

    assert (checked.status, json.loads(checked.out)) == (0, {"count": 25, "first": start[:20]})
    assert (site.connections, longline.home.exists()) == (0, False)


def test_a_wrong_collector_names_its_line_and_the_fix(longline, serve):
    site = serve()
    (longline.folder / "gazette.yaml").write_text(f"start: {site.url}\nfolow: false\n")

    for command in ("check", "crawl"):
        wrong = longline(command, "gazette.yaml")
        assert (wrong.status, wrong.err) == (2, 'gazette.yaml:2: unknown key "folow"; did you mean "follow"?\n')
    assert (site.connections, longline.home.exists(), longline.left_running()) == (0, False, [])


def test_an_empty_home_has_no_runs(longline):
    assert json.loads(longline("status", "--json").out) == []
    missing = longline("logs", "last")
    assert (missing.status, "there is no run yet" in missing.err, longline.home.exists()) == (2, True, False)


def test_doctor_passes_a_fresh_home_and_says_how_to_mend_a_store(longline):
    well = longline("doctor")
    assert (well.status, {line.split()[0] for line in well.out.splitlines()}) == (0, {"ok"})
    (longline.folder / "taken").touch()
    longline.environment["LONGLINE_STORE"] = str(longline.folder / "taken/store")

    ill = longline("doctor")

    assert (ill.status, "FAIL  store" in ill.out, "set LONGLINE_STORE" in ill.out) == (1, True, True)
    assert longline.left_running() == []


def test_a_redis_of_ones_own_is_used_and_left_without_the_run(longline, serve, valkey):
    longline.environment["LONGLINE_REDIS_URL"] = valkey.url

    run = longline.crawl(serve({"/": page("a"), "/a": page()}).url)

    assert (run.status, run.counts) == (0, {"saved": 2})
    assert not (longline.home / "valkey").exists()
    assert valkey.server.call("KEYS", f"*{run.manifest['run']}*") == []


def test_a_redis_that_evicts_is_refused(longline, serve, valkey):
    site, longline.environment["LONGLINE_REDIS_URL"] = serve(), valkey.url
    valkey.server.call("CONFIG", "SET", "maxmemory-policy", "allkeys-lru")

    run = longline.crawl(site.url)

    assert (run.status, "set maxmemory-policy to noeviction" in run.err, site.connections) == (1, True, 0)


def test_an_unreachable_redis_is_named_without_its_password(longline, serve, dead_host):
    longline.environment["LONGLINE_REDIS_URL"] = f"redis://:SECRET@{dead_host}/0"

    for ended in (longline.crawl(serve().url), longline("doctor")):
        said = ended.out + ended.err
        assert (ended.status, "LONGLINE_REDIS_URL" in said, "SECRET" in said) == (1, True, False)
    assert longline.left_running() == []
