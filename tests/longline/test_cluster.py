import json
import os
import random
import signal
import subprocess
import time
import urllib.request
from contextlib import suppress

import psutil
import pytest
import trustme
from prometheus_client.parser import text_string_to_metric_families

from longline.valkey import server_program
from longline_core.connection import Server
from longline_core.errors import RedisUnavailable
from tests.support.command import eventually
from tests.support.site import Gate, page, reply

ROLES = ("manager", "generator", "writer", "spiders")


@pytest.fixture
def user(longline, valkey):
    longline.environment |= {"LONGLINE_REDIS_URL": valkey.url, "LONGLINE_ALLOW_NETWORKS": "127.0.0.0/8"}
    return longline


def start_roles(user, roles=ROLES):
    return {role: user.start(role) for role in roles}


def submit(user, start, **sections):
    return user.start("submit", user.collector(start, **sections), "--wait", "--json")


def workers(user):
    return {worker["role"]: worker for worker in json.loads(user("workers", "--json").out)}


def everything_in(valkey):
    return b"".join(path.read_bytes() for path in valkey.folder.rglob("*.aof"))


def test_roles_start_in_any_order_and_parameters_reach_every_row(user, serve, valkey):
    site = serve({"/1/10": page("/linked"), "*": page()})
    params = {
        "a": {"numbers": {"to": 2}},
        "unused": {"numbers": {"to": 9}},
        "b": {"numbers": {"from": 10, "to": 0, "step": -10}},
    }
    waiting = submit(user, site.url + "/{{ a }}/{{ b }}", params=params)
    eventually(lambda: "no manager" in waiting.err)
    roles = start_roles(user, reversed(ROLES))
    ended = waiting.end()

    assert {path: json.loads(row["params"]) for path, row in ended.rows(site).items()} == {
        **{f"/{a}/{b}": {"a": a, "b": b} for a in (1, 2) for b in (10, 0)},
        "/linked": {"a": 1, "b": 10},
    }
    ended.verify()
    assert valkey.server.call("KEYS", f"*{ended.manifest['run']}*") == []
    for role in roles.values():
        role.process.terminate()
    assert [role.end().status for role in roles.values()] == [0] * 4
    assert (workers(user), user.left_running()) == ({}, [])


def test_workers_and_metrics_tell_of_each_role_and_of_a_dead_one(user, serve, valkey):
    gate, roles = Gate(page()), start_roles(user)
    site = serve({"/": page("/slow"), "/slow": gate})
    run = user("submit", user.collector(site.url)).out.strip()
    gate.wait()
    known = eventually(lambda: (found := workers(user)).get("spiders", {}).get("pages") and found)

    assert {role: worker["health"] for role, worker in known.items()} == dict.fromkeys((*ROLES, "spider"), "ok")
    assert (known["spider"]["runs"], known["spider"]["leases"]) == ([run], 1)
    samples = {}
    for role in ROLES:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
            f"http://{known[role]['metrics']}/metrics"
        ) as served:
            families = text_string_to_metric_families(served.read().decode())
        samples |= {(one.name, one.labels.get("role")): one.value for family in families for one in family.samples}
    assert [samples["longline_ready", role] for role in (*ROLES, "spider")] == [1] * 5
    assert (samples["longline_pages_total", "spider"], samples["longline_run_remaining", None]) == (1, 1)

    roles["generator"].process.kill()
    roles["generator"].process.wait()
    valkey.server.call("ZINCRBY", "ll:heartbeats", -11, known["generator"]["name"])
    assert "dead" in next(line for line in user("workers").out.splitlines() if line.startswith("generator"))


def test_a_clusters_run_is_paused_resumed_and_stopped_from_any_terminal(user, serve):
    site = serve({"*": page()})
    start_roles(user)
    waiting = submit(user, site.url + "/{{ n }}", params={"n": {"numbers": {"to": 10**12}}}, polite={"rate": 50})
    eventually(lambda: len(site.heard) > 5)
    assert user("pause", "last").status == 0
    assert waiting.end().manifest["state"] == "paused"
    asked, resumed = len(site.heard), user.start("resume", "last", "--json")
    eventually(lambda: len(site.heard) > asked + 10)
    assert user("stop", "last").status == 0

    ended = resumed.end()
    assert (ended.manifest["state"], sum(ended.counts.values())) == ("stopped", 10**12)
    assert ended.counts["saved"] == len(site.heard) - 1


def test_a_worker_that_cannot_see_the_store_claims_nothing_and_says_so(user, serve, tmp_path):
    site = serve({"*": page()})
    start_roles(user, ROLES[:3])
    waiting = submit(user, site.url)
    (tmp_path / "elsewhere").mkdir()
    user.environment["LONGLINE_STORE"] = str(tmp_path / "elsewhere")
    blind = user.start("spiders")
    eventually(lambda: "is not the manager's store" in blind.err)
    eventually(lambda: workers(user).get("spiders", {}).get("health") == "waiting")
    assert (blind.spiders(), site.heard) == ([], [])

    eventually(lambda: workers(user)["manager"]["health"] == "ok")
    second_manager = user("manager")
    assert (second_manager.status, "this cluster uses the store" in second_manager.err) == (2, True)
    del user.environment["LONGLINE_STORE"]
    user.start("spiders")
    assert waiting.end().counts == {"saved": 1}


def test_a_version_that_cannot_share_the_queue_joins_only_an_idle_redis(user, valkey):
    valkey.server.call("HSET", "ll:version", "protocol", 0, "version", "0.0.7")
    valkey.server.call("SADD", "ll:runs", "theirs")
    refused = user("spiders")
    assert (refused.status, "in use by longline 0.0.7" in refused.err) == (2, True)
    valkey.server.call("DEL", "ll:runs")
    assert user("workers").status == 0


def test_a_spider_manager_adds_a_spider_when_its_slots_are_full(user, serve):
    gate = Gate(page())
    site = serve({"*": gate})
    user.patch(
        "import psutil, spider_manager.sizing as sizing\n"
        "sizing.cores, sizing.SHRINK_AFTER, psutil.cpu_percent = lambda: 2, 1, lambda: 0"
    )
    start_roles(user, ROLES[:3])
    spiders = user.start("spiders", "--requests", 2)
    waiting = submit(user, [f"{site.url}/{n}" for n in range(9)], polite={"concurrency": 9, "robots": False})
    eventually(lambda: len(site.heard) == 4)
    assert len(spiders.spiders()) == 2
    gate.open()
    assert (waiting.end().counts, len(site.heard)) == ({"saved": 9}, 9)
    assert eventually(lambda: len(spiders.spiders()) == 1)


def test_sigterm_hands_back_what_cannot_finish(user, serve):
    gate, roles = Gate(page()), start_roles(user)
    site = serve({"/": gate})
    waiting = submit(user, site.url)
    gate.wait()
    roles["spiders"].process.send_signal(signal.SIGTERM)
    assert roles["spiders"].end().status == 0
    assert json.loads(user("status", "--json").out)[0]["counts"]["unfetched"] == 1
    gate.open()
    user.start("spiders")
    assert [(row["outcome"], row["attempts"]) for row in waiting.end().index] == [("saved", 1)]


def test_a_run_many_times_the_size_of_redis_passes_through_it(user, serve, valkey):
    site = serve({"*": reply(random.Random(1).randbytes(200_000), kind="application/pdf")})
    valkey.server.call("CONFIG", "SET", "maxmemory", "16mb")
    start_roles(user)
    ended = submit(user, site.url + "/{{ n }}", params={"n": {"numbers": {"to": 500}}}).end()
    assert ended.counts == {"saved": 500}
    assert valkey.server.info()["used_memory_peak"] < 32 * 1024**2


@pytest.mark.parametrize("embedded", [False, True])
def test_kafka_and_s3_carry_a_run_and_no_credential_reaches_redis(user, serve, valkey, kafka, s3, embedded):
    large = os.urandom(20_000_000)
    site = serve(
        {"/": page("/large", "/broken"), "/large": reply(large, kind="application/pdf"), "/broken": reply("", 500)}
    )
    user.environment |= {name: value for name, value in os.environ.items() if name.startswith("AWS_")}
    only_the_manager = {"LONGLINE_KAFKA": kafka.address, "LONGLINE_STORE": s3}
    if embedded:
        user.environment |= only_the_manager
        ended = user.crawl(site.url)
    else:
        start_roles(user, ROLES[1:])
        bare, user.environment = user.environment, user.environment | only_the_manager
        user.start("manager")
        user.environment = bare
        ended = submit(user, site.url).end()

    assert ended.counts == {"saved": 2, "failed": 1}
    assert user("export", "last", "files", "--to", "files").status == 0
    assert next(user.folder.glob("files/*/large.pdf")).read_bytes() == large
    assert f"failed {site.url}/broken" in user("logs", "last").out
    assert (checked := user("doctor")).status == 0, checked.out
    assert os.environ["AWS_SECRET_ACCESS_KEY"].encode() not in everything_in(valkey)
    assert not list(user.home.glob("store/*"))


def test_redis_with_a_password_over_tls(longline, serve, tmp_path, dead_host):
    authority, site = trustme.CA(), serve({"/": page()})
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("127.0.0.2").private_key_and_cert_chain_pem.write_to_path(tmp_path / "server.pem")
    port = dead_host.partition(":")[2]
    options = f"--port 0 --bind 127.0.0.2 --tls-port {port} --tls-auth-clients no --requirepass s3cret"
    options += " --tls-cert-file server.pem --tls-key-file server.pem"
    psutil.Popen([server_program(), *options.split()], cwd=tmp_path, stdout=subprocess.DEVNULL)
    url = f"rediss://:s3cret@127.0.0.2:{port}/0?ssl_ca_certs={tmp_path / 'ca.pem'}"

    def answers():
        with suppress(RedisUnavailable):
            return Server.at(url).call("PING")

    eventually(answers)
    longline.environment |= {"LONGLINE_REDIS_URL": url, "LONGLINE_ALLOW_NETWORKS": site.host}
    roles = start_roles(longline)
    wrong = longline.start("writer", "--redis", url.replace("s3cret", "wr0ng"))
    assert submit(longline, site.url).end().counts == {"saved": 1}
    eventually(lambda: "password" in wrong.err)
    said = wrong.err + "".join(role.err for role in roles.values()) + longline("workers", "--json").out
    assert ("s3cret" in said, "wr0ng" in said) == (False, False)
    assert not [spider for spider in roles["spiders"].spiders() if "s3cret" in " ".join(spider.cmdline())]


def test_two_runs_share_the_turns_of_one_host(user, serve):
    site = serve({"*": lambda _heard: time.sleep(0.02) or page()})
    start_roles(user)
    for name in "ab":
        endless = {"params": {"n": {"numbers": {"to": 10**6}}}, "polite": {"rate": 8, "robots": False}}
        user("submit", user.collector(f"{site.url}/{name}/{{{{ n }}}}", **endless))
    eventually(lambda: len(workers(user)) == 5)
    first = len(site.heard) + 4
    eventually(lambda: len(site.heard) >= first + 48)
    turns = [request.target[1] for request in site.heard[first : first + 48]]
    assert min(turns.count("a"), turns.count("b")) >= 8, "".join(turns)


def test_nothing_is_stored_or_sealed_while_the_shared_folder_is_unmounted(user, serve, tmp_path):
    gate, store, aside = Gate(page("/large")), tmp_path / "shared", tmp_path / "aside"
    site = serve({"/": gate, "/large": reply(os.urandom(2_000_000), kind="application/pdf")})
    user.environment["LONGLINE_STORE"] = str(store)
    start_roles(user)
    waiting = submit(user, site.url)
    gate.wait()
    store.rename(aside)
    store.mkdir()
    gate.open()
    second_manager = user.start("manager")
    eventually(lambda: "is not the manager's store" in second_manager.err, 20)
    eventually(lambda: "is not the manager's store" in waiting.err, 20)
    assert list(store.iterdir()) == []
    aside.rename(store)
    ended = waiting.end()
    assert ended.counts == {"saved": 2}
    ended.verify()


def test_a_manager_gives_an_emptied_redis_the_cluster_that_it_knew(user, valkey, tmp_path):
    user.environment["LONGLINE_STORE"] = str(tmp_path / "shared")
    first = user.start("manager")
    before = eventually(lambda: valkey.server.call("GET", "ll:cluster"))
    del user.environment["LONGLINE_STORE"]
    bare = user.start("manager")
    eventually(lambda: "joined" in bare.err)
    first.process.terminate()
    first.end()
    valkey.server.call("FLUSHALL")
    assert eventually(lambda: valkey.server.call("GET", "ll:cluster")) == before


def test_submit_gives_an_id_only_once_the_run_is_on_disk(user, serve, valkey):
    user.start("manager")
    assert user("submit", user.collector(serve().url)).status == 0
    assert valkey.server.call("INFO", "commandstats").count(b"cmdstat_waitaof:calls=1,") == 1
    valkey.server.call("CONFIG", "SET", "appendonly", "no")
    assert user("submit", user.collector(serve().url)).status == 0


def test_following_a_log_outlasts_a_restart_of_redis(user, serve, valkey):
    gate = Gate(page())
    site = serve({"/": gate})
    start_roles(user)
    run = user("submit", user.collector(site.url)).out.strip()
    following = user.start("logs", run, "-f")
    eventually(lambda: "started" in following.out)
    valkey.kill()
    eventually(lambda: "Redis" in following.err)
    valkey.start()
    gate.open()
    ended = following.end()
    assert (ended.status, ended.out.count("started"), ended.out.count("finished")) == (0, 1, 1)


@pytest.mark.parametrize("command", ["resume", "stop"])
def test_what_a_crawl_killed_just_after_its_seal_left_in_redis_is_freed(user, serve, valkey, command):
    program = user.program
    user.patch("import os, longline_core.frontier.runs as runs\nruns.Runs.forget = lambda *_: os._exit(9)")
    assert user.crawl(serve({"/": page()}).url).status == 9
    user.program = program
    assert user(command, "last").status == 0
    assert valkey.server.call("KEYS", "ll:run*") == []


def test_a_machine_that_cannot_read_the_store_can_stop_a_run(user, serve, tmp_path):
    site = serve({"*": page()})
    start_roles(user)
    waiting = submit(user, site.url + "/{{ n }}", params={"n": {"numbers": {"to": 10**6}}}, polite={"rate": 20})
    eventually(lambda: site.heard)
    user.environment["LONGLINE_STORE"] = str(tmp_path / "unmounted")
    stopped = user("stop", "last")
    assert (stopped.status, "has ended" in stopped.out) == (0, True)
    assert waiting.end().manifest["state"] == "stopped"
