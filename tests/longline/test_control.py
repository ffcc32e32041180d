"""Pausing, stopping, resuming and watching a run, and killing its processes."""

import itertools
import json
import os
import signal

import pytest

from longline.valkey import server_program
from tests.support.command import eventually
from tests.support.site import Gate, page, reply

WHOLE = {"saved": 12}


@pytest.fixture
def site(serve):
    """Twelve pages. Five of them lie behind `gate`, and five are settled before it is asked for."""
    gate = Gate(page(*range(5, 10)))
    made = serve({"/robots.txt": reply(), "/": page(*range(5), "gate"), "/gate": gate, "*": page()})
    made.gate = gate
    yield made
    gate.open()


@pytest.fixture
def midway(longline, site):
    running = longline.begin(site.url, polite={"concurrency": 1})
    site.gate.wait()
    return running


def finishes_whole(run, site):
    assert (run.status, run.manifest["state"], run.counts) == (0, "finished", WHOLE)
    assert len(run.rows(site)) == 12
    run.verify()


def test_ctrl_c_pauses_and_resume_asks_for_no_saved_page_again(longline, site, midway):
    os.killpg(midway.process.pid, signal.SIGINT)
    eventually(lambda: "is paused" in longline("status", "last").out)
    site.gate.open()
    paused = midway.end()

    assert (paused.status, paused.manifest["state"]) == (1, "paused")
    assert f"longline resume {paused.manifest['run']}" in paused.err
    assert longline.left_running() == []
    early = longline("export", "last", "index", "--to", "-")
    assert (early.status, "longline resume" in early.err) == (1, True)
    finishes_whole(longline("resume", "last", "--json"), site)
    assert len(site.heard) - len(site.asked("/gate")) == 12


def test_ctrl_c_while_valkey_is_starting_leaves_nothing_running(longline, site):
    slow = longline.folder / "valkey-server"
    slow.write_text(f'#!/bin/sh\n[ "$1" = --version ] || {{ touch begun; sleep 0.5; }}\nexec "{server_program()}" "$@"')
    slow.chmod(0o755)
    longline.environment["PATH"] = f"{longline.folder}:{os.environ['PATH']}"
    running = longline.begin(site.url)
    eventually((longline.home / "valkey/begun").exists)

    os.killpg(running.process.pid, signal.SIGINT)

    assert (running.end().status, longline.left_running()) == (1, [])


def test_a_running_run_is_watched_and_paused_from_another_terminal(longline, site, midway):
    following = longline.start("logs", "last", "-f")
    [manifest] = json.loads(longline("status", "--json").out)
    assert (manifest["state"], manifest["counts"]["saved"], manifest["counts"]["unfetched"]) == ("running", 6, 1)
    second = longline("resume", "last")
    assert (second.status, "is running in another command" in second.err) == (2, True)
    eventually(lambda: "started" in following.out)

    assert longline("pause", manifest["run"]).status == 0

    assert (midway.end().status, midway.end().manifest["cause"]) == (1, "by request")
    assert "paused: by request" in following.end().out
    assert longline("status").out.splitlines()[1].split()[:3] == [manifest["run"], "test", "paused"]
    site.gate.open()
    finishes_whole(longline("resume", "last", "--json"), site)
    log = [line.split(maxsplit=3) for line in longline("logs", "last").out.splitlines()]
    assert [text.split()[-1] for *_, text in log] == ["started", "request", "resumed", "finished"]
    assert all("@" in worker for _, _, worker, _ in log)
    assert longline("pause", "last").status == 1
    assert longline.left_running() == []


@pytest.mark.parametrize("before", [None, signal.SIGTERM, signal.SIGKILL], ids=["running", "paused", "killed"])
def test_stop_seals_what_the_run_has(longline, site, midway, before):
    if before:
        midway.process.send_signal(before)
        midway.end()

    assert longline("stop", "last").status == 0

    run = longline("resume", "last", "--json")
    assert "nothing to resume" in run.err
    assert (run.status, run.manifest["state"], run.counts) == (1, "stopped", {"saved": 6, "unfetched": 1})
    run.verify()
    assert midway.end().status != 0
    eventually(lambda: not longline.left_running())


def test_a_killed_spider_loses_no_request(site, midway):
    midway.spiders()[0].kill()
    site.gate.open()

    run = midway.end()

    finishes_whole(run, site)
    assert "died (signal 9)" in run.err


def test_a_killed_valkey_is_started_again(longline, site, midway):
    midway.valkey().kill()
    site.gate.open()

    finishes_whole(midway.end(), site)
    assert longline.left_running() == []


def test_a_run_survives_the_death_of_every_process(longline, site, midway):
    for process in [midway.process, *midway.process.children()]:
        process.kill()
    midway.end()
    site.gate.open()

    finishes_whole(longline("resume", "last", "--json"), site)
    assert longline.left_running() == []


def test_two_commands_in_one_home_share_a_valkey_and_a_rate(longline, serve):
    gates = {name: Gate(page(*(f"{name}{number}" for number in range(8)))) for name in "ab"}
    site = serve({"/a": gates["a"], "/b": gates["b"], "*": page()})
    both = [longline.begin(f"{site.url}/{name}", polite={"rate": 10, "robots": False}) for name in gates]
    for gate in gates.values():
        gate.wait()
    assert sum(process.name().endswith("-server") for process in longline.left_running()) == 1
    for gate in gates.values():
        gate.open()

    runs = [running.end() for running in both]

    assert [run.counts for run in runs] == [{"saved": 9}] * 2
    assert sum(later.at - earlier.at for earlier, later in itertools.pairwise(site.heard[2:])) > 1.2
    assert not {row["worker"] for row in runs[0].index} & {row["worker"] for row in runs[1].index}
    assert longline.left_running() == []


def test_an_unwritable_store_pauses_the_run_before_anything_is_fetched(longline, site):
    longline.home.mkdir()
    longline.store.write_text("a file, where a folder should be")
    site.gate.open()

    paused = longline.crawl(site.url)

    assert (paused.status, paused.manifest["state"], site.heard) == (1, "paused", [])
    assert f"the store at {longline.store} cannot be used" in paused.manifest["cause"]
    longline.store.unlink()
    finishes_whole(longline("resume", "last", "--json"), site)


@pytest.mark.parametrize("size", [10, 9_000_000], ids=["by the writer", "by a spider"])
def test_a_store_that_fails_midway_pauses_the_run_and_loses_nothing(longline, site, size):
    site.routes["/9"] = reply(bytes(size), kind="application/zip")
    longline.patch("import longline.embedded; longline.embedded.PATIENCE = 0.5")
    running = longline.begin(site.url)
    site.gate.wait()
    (longline.store / "test").write_text("a file, where the collector's folder should be")
    site.gate.open()

    paused = running.end()

    assert (paused.status, paused.manifest["state"]) == (1, "paused")
    assert f"the store at {longline.store} cannot be used" in paused.manifest["cause"]
    (longline.store / "test").unlink()
    run = longline("resume", "last", "--json")
    finishes_whole(run, site)
    assert {row["attempts"] for row in run.index} == {1}
