import csv
import gzip
import json
import random
import zlib

import brotli
import openpyxl
import pyarrow.parquet as pq

from tests.support.site import head, in_turn, links, page, redirect, reply

PDF = b"%PDF-1.7 minutes"


def test_a_bare_url_collects_the_site_and_accounts_for_every_url(longline, serve):
    elsewhere = serve()
    front = links("a", "a#part", "old", "gone", "private/x", "report.pdf", f"{elsewhere.url}/x", "mailto:a@b.example")
    site = serve(
        {
            "/robots.txt": reply("User-agent: *\nDisallow: /private", kind="text/plain"),
            "/": reply(front),
            "/a": page("/", "deep"),
            "/deep": page(),
            "/old": redirect("/new", 301),
            "/new": page(),
            "/report.pdf": reply(PDF, kind="application/pdf"),
        }
    )
    longline.environment["PYTHONPROFILEIMPORTTIME"] = "1"
    (longline.folder / "writer.py").write_text("raise SystemExit('the wrong writer')")
    (longline.folder / "spider_manager.py").write_text("raise SystemExit('the wrong spider')")

    run = longline("crawl", site.url, "--rate", 0, "--json")

    assert run.status == 0
    assert {path: (row["outcome"], row["depth"]) for path, row in run.rows(site).items()} == {
        "/": ("saved", 0),
        "/a": ("saved", 1),
        "/deep": ("saved", 2),
        "/old": ("redirected", 1),
        "/new": ("saved", 1),
        "/gone": ("missing", 1),
        "/private/x": ("blocked", 1),
        "/report.pdf": ("saved", 1),
    }
    assert sorted(heard.target for heard in site.heard) == sorted({*site.routes, "/gone"})
    assert run.rows(site)["/new"]["parent"] == f"{site.url}/old"
    assert run.body(run.rows(site)["/"]) == front.encode()
    assert (run.manifest["other_hosts"], elsewhere.connections) == ({elsewhere.host: 1}, 0)
    assert f"Results: {run.folder}" in run.err
    assert f"longline export {run.manifest['run']} files" in run.err
    assert "scrapy" in run.err
    assert "django" not in run.err
    run.verify()
    assert longline.left_running() == []


def test_bodies_come_back_whole_however_they_were_sent(longline, serve):
    text, large = b"minutes of the meeting " * 5000, random.Random(1).randbytes(12_000_000)
    packed = gzip.compress(text)
    chunks = b"5\r\n%s\r\n%x\r\n%s\r\n0\r\nX-Trailer: 1\r\n\r\n" % (packed[:5], len(packed) - 5, packed[5:])
    bodies = {
        "/gzip": (reply(packed, 200, "Content-Encoding: gzip"), text),
        "/deflate": (reply(zlib.compress(text), 200, "Content-Encoding: deflate"), text),
        "/br": (reply(brotli.compress(text), 200, "Content-Encoding: br"), text),
        "/chunked": (head(200, "Transfer-Encoding: chunked", "Content-Encoding: gzip") + chunks, text),
        "/until-closed": ([head(), text], text),
        "/after-hints": (head(103, "Link: </x>", kind=None) + reply(text), text),
        "/empty": (reply(), b""),
        "/archive.gz": (reply(packed, kind="application/gzip"), packed),
        "/large": (reply(large, kind="application/zip"), large),
        "/large-gzip": (reply(gzip.compress(large, 1), 200, "Content-Encoding: gzip", kind="video/mp4"), large),
        "/cut-once": (in_turn([reply(text)[:-10]], reply(text)), text),
    }
    site = serve({path: route for path, (route, _) in bodies.items()})

    run = longline.crawl([site.url + path for path in bodies], retry={"times": 1})

    assert run.outcomes(site) == dict.fromkeys(bodies, ("saved", None))
    assert [path for path, row in run.rows(site).items() if run.body(row) != bodies[path][1]] == []
    assert run.rows(site)["/cut-once"]["attempts"] == 2
    run.verify()


def test_a_limited_run_exports_its_rows_files_and_unfetched_requests(longline, serve):
    named = reply(PDF, 200, 'Content-Disposition: attachment; filename="../../=up.pdf"', kind="application/pdf")
    site = serve({"/": page("get", "b", "c"), "/get": named})
    run = longline.crawl(site.url, limits={"pages": 2}, polite={"concurrency": 1})
    assert (run.status, run.manifest["limit"], run.counts) == (0, "pages", {"saved": 2, "unfetched": 2})
    readers = {
        "jsonl": lambda path: [json.loads(line)["url"] for line in path.read_text().splitlines()],
        "csv": lambda path: [row["url"] for row in csv.DictReader(path.read_text("utf-8-sig").splitlines())],
        "xlsx": lambda path: [row[0] for row in openpyxl.load_workbook(path).active.values][1:],
        "parquet": lambda path: pq.read_table(path)["url"].to_pylist(),
    }

    for suffix, read in readers.items():
        assert longline("export", run.manifest["run"], "index", "--to", f"out/index.{suffix}").status == 0
        assert read(longline.folder / f"out/index.{suffix}") == [f"{site.url}/", f"{site.url}/get"]
    unfetched = longline("export", "last", "unfetched", "--to", "-").out.splitlines()
    assert [json.loads(line)["url"] for line in unfetched] == [f"{site.url}/b", f"{site.url}/c"]
    assert longline("export", "last", "files", "--to", "files").status == 0
    files = longline.folder / "files"
    listed = [files / json.loads(line)["path"] for line in (files / "files.jsonl").read_text().splitlines()]
    assert [path.read_bytes() for path in listed] == [links("get", "b", "c").encode(), PDF]
    assert all(path.resolve().is_relative_to(files) for path in listed)
    wrong = longline("export", "last", "index", "--to", "index.txt")
    assert (wrong.status, ".jsonl" in wrong.err) == (2, True)


def test_limits_of_bytes_and_minutes_finish_an_endless_site(longline, serve):
    site = serve({"*": lambda heard: reply(links(int(heard.target[1:]) + 1).ljust(1000)), "/robots.txt": reply()})

    by_bytes = longline.crawl(f"{site.url}/1", limits={"bytes": 2500})
    by_time = longline.crawl(f"{site.url}/1", limits={"minutes": 0.04}, polite={"rate": 20})

    assert (by_bytes.status, by_bytes.manifest["limit"], by_bytes.counts) == (0, "bytes", {"saved": 3, "unfetched": 1})
    assert (by_time.manifest["state"], by_time.manifest["limit"]) == ("finished", "minutes")


def test_a_ban_page_is_retried_then_reported_and_yields_no_links(longline, serve):
    ban = reply("<p>Prove you are\n <b>HUMAN</b></p><a href=/bait>x</a>")
    site = serve({"/banned": ban, "/relents": in_turn(ban, page()), "/css": reply("<div id=captcha>", 503)})

    run = longline.crawl(
        [site.url + path for path in site.routes],
        blocked=[{"text": "you are human"}, {"css": "#captcha"}],
        retry={"times": 1},
    )

    assert run.status == 1
    assert {path: (row["outcome"], row["attempts"]) for path, row in run.rows(site).items()} == {
        "/banned": ("blocked", 2),
        "/relents": ("saved", 2),
        "/css": ("blocked", 2),
    }
    assert "you are human" in run.rows(site)["/banned"]["reason"]


def test_a_home_may_have_a_long_path_with_spaces(longline, serve):
    longline.home = longline.folder / "my runs #1 50% é?" / ("long" * 40)

    run = longline.crawl(serve({"/": page()}).url)

    assert (run.status, run.counts) == (0, {"saved": 1})
    run.verify()
    assert longline.left_running() == []
