"""A hostile or broken response costs one row, with its reason, and the rest of the site is collected."""

import gzip
import itertools
import time
from contextlib import suppress
from email.utils import formatdate

import brotli
import psutil

from tests.support.site import head, in_turn, links, page, redirect, reply

MIB = 1024**2
SAVED = ("saved", None)
OVER_A_PAGE = ("failed", "its size is over the limit for a page (67,108,864 bytes)")


def endless(opening, piece, pause=0):
    def pieces(_heard):
        yield opening
        while True:
            yield piece
            time.sleep(pause)

    return pieces


def crawl_all(longline, site, **sections):
    """Starts from every route, and returns the run and the most memory that its spider was seen to use."""
    site.routes["/fine"] = page()
    running, most = longline.begin([site.url + path for path in site.routes], **sections), 0
    while running.process.poll() is None:
        with suppress(psutil.Error):
            most = max([most, *(spider.memory_info().rss for spider in running.spiders())])
        time.sleep(0.02)
    run = running.end()
    assert run.outcomes(site)["/fine"] == SAVED
    return run, most


def test_bodies_without_end_are_cut_off_in_bounded_memory(longline, serve):
    member = gzip.compress(bytes(16 * MIB))
    site = serve(
        {
            "/endless": endless(head(), b"<p>" * 100_000),
            "/endless-file": endless(head(kind="video/mp4"), bytes(MIB)),
            "/endless-404": endless(head(404), bytes(MIB)),
            "/declared": [head(200, "Content-Length: 99999999999"), bytes(1000)],
            "/gzip-bomb": reply(member * 600, 200, "Content-Encoding: gzip"),
            "/double-bomb": reply(gzip.compress(member * 600), 200, "Content-Encoding: gzip, gzip"),
            "/brotli-bomb": reply(brotli.compress(bytes(100 * MIB), quality=1), 200, "Content-Encoding: br"),
            "/hollow": endless(head(200, "Content-Encoding: gzip"), gzip.compress(b"") * 100),
        }
    )

    run, memory = crawl_all(longline, site, files={"max_size": 5 * MIB})

    assert run.outcomes(site) == {
        **dict.fromkeys(["/endless", "/declared", "/gzip-bomb", "/double-bomb", "/brotli-bomb"], OVER_A_PAGE),
        "/endless-file": ("failed", "its size is over files.max_size (5,242,880 bytes)"),
        "/endless-404": ("missing", "HTTP 404 Not Found"),
        "/hollow": ("failed", "the body cannot be decoded: its content coding goes on without yielding a body"),
        "/fine": SAVED,
    }
    assert memory < 300 * MIB


def test_broken_responses_fail_with_their_cause(longline, serve):
    cases = {
        "/garbage": ([b"\x00\xff\x1b[2J not HTTP\r\n\r\n"], "the answer is not HTTP"),
        "/no-colon": (reply("x", 200, "libcurl has no option for this"), "malformed: Header without colon"),
        "/two-lengths": ([reply("hello", 200, "Content-Length: 9")], "the response's headers are malformed"),
        "/coded-in-transit": (reply(gzip.compress(b"x"), 200, "Transfer-Encoding: gzip"), "headers are malformed"),
        "/cut-and-sloppy": ([reply("hello", 200, "Transfer-Encoding: binary")[:-1]], "the body was cut short"),
        "/silent": ([b""], "the connection was closed with no answer"),
        "/half-a-head": ([b"HTTP/1.1 200 OK\r\nContent-Ty"], "cut short"),
        "/giant-header": (reply("x", 200, "X-Big: " + "a" * MIB), "the response's headers are too large"),
        "/endless-head": (endless(b"HTTP/1.1 200 OK\r\n", b"X-More: 1\r\n" * 1000), "headers are too large"),
        "/endless-hints": (endless(b"", head(103) * 100), "headers are too large"),
        "/cut": ([reply("x" * 100)[:-1]], "the body was cut short"),
        "/cut-chunks": ([head(200, "Transfer-Encoding: chunked"), b"5\r\nhello\r\n"], "the body was cut short"),
        "/cut-gzip": (reply(gzip.compress(b"x" * 999)[:-12], 200, "Content-Encoding: gzip"), "cut short"),
        "/not-gzip": (reply("plain", 200, "Content-Encoding: gzip"), "its content coding is damaged"),
        "/nowhere": (reply("", 302), "HTTP 302 with no http(s) Location"),
        "/to-a-file": (redirect("file:///nonexistent"), "HTTP 302 with no http(s) Location"),
    }
    site = serve({path: route for path, (route, _) in cases.items()})

    run, _ = crawl_all(longline, site)

    assert (run.status, run.counts) == (1, {"saved": 1, "failed": len(cases)})
    reasons = {path: row["reason"] for path, row in run.rows(site).items()}
    assert {path: reasons[path] for path, (_, cause) in cases.items() if cause not in reasons[path]} == {}
    assert "\x1b" not in run.err


def test_sloppy_responses_that_browsers_show_are_saved(longline, serve):
    cases = {
        "/bad-name": reply("hello", 200, "Bad Name(1): x", ": nameless"),
        "/folded": reply("hello", 200, "X-Long: one", "\ttwo"),
        "/length-twice": reply("hello", 200, "Content-Length: 5"),
        "/length-in-words": [head(200, "Content-Length: five"), b"hello"],
        "/bare-newlines": [b"HTTP/1.1 200 OK\nContent-Type: text/html\n\nhello"],
        "/no-phrase": [b"HTTP/1.0 200\r\n\r\nhello"],
        "/latin-1": [b"HTTP/1.1 200 Tr\xe8s bien\r\nETag: \xe9\r\nSet-Cookie: a=\xe9\r\n\r\nhello"],
        "/charset-as-coding": reply("hello", 200, "Content-Encoding: utf-8"),
        "/chunks-and-length": head(200, "Transfer-Encoding: chunked", "Content-Length: 2") + b"5\r\nhello\r\n0\r\n\r\n",
        "/odd-transfer-coding": reply("hello", 200, "Transfer-Encoding: binary"),
        "/too-long": [reply("hello") + b" and more"],
    }
    site = serve(cases)

    run, _ = crawl_all(longline, site)

    assert run.outcomes(site) == dict.fromkeys(site.routes, SAVED)
    assert {run.body(run.rows(site)[path]) for path in cases} == {b"hello"}
    assert {row["attempts"] for row in run.index} == {1}
    run.verify()


def test_silence_and_trickles_time_out(longline, serve):
    site = serve(
        {
            "/mute": endless(b"", b"", 1),
            "/stalls": endless(head() + b"<p>", b"", 1),
            "/trickle": endless(head(), b".", 0.01),
        }
    )

    run = longline.crawl([site.url + path for path in site.routes], http={"timeout": 0.1}, polite={"robots": False})

    assert run.counts == {"failed": 3}
    assert run.rows(site)["/mute"]["reason"] == "timeout: no answer for 0.1 s"
    assert all(row["reason"].startswith("timeout: ") for row in run.index)


def test_redirect_loops_and_link_traps_end(longline, serve):
    def others(heard):
        if heard.target.startswith("/hop/"):
            return redirect(int(heard.target[5:]) + 1)
        return page("again/") if heard.target.startswith("/trap/") else reply("", 404)

    site = serve(
        {
            "/": page("self", "ping", "pong", "hop/0", "trap/", "x" * 9000),
            "/self": redirect("/self"),
            "/ping": redirect("/pong"),
            "/pong": redirect("/ping"),
            "*": others,
        }
    )

    run = longline.crawl(site.url)

    outcomes = run.outcomes(site)
    assert outcomes["/self"] == ("failed", "redirect loop")
    assert ("failed", "redirect loop") in (outcomes["/ping"], outcomes["/pong"])
    assert outcomes["/hop/20"] == ("failed", "more than 20 redirects in a row")
    assert outcomes["/trap/" + "again/" * 4] == ("refused", "link trap: the path repeats a segment more than 3 times")
    assert (run.counts["refused"], run.counts["saved"]) == (2, 5)
    assert len(site.heard) < 50


def test_awkward_markup_costs_no_more_than_its_own_row(longline, serve):
    site = serve(
        {
            "/deep": reply("<div>" * 200_000 + links("/from-deep")),
            "/misnested": reply("".join(f"<p><b id={number}>x" for number in range(20_000)) + links("/from-misnested")),
            "/huge": reply("<p>words</p>" * 1_500_000 + links("/from-huge")),
            "/crowded": page(*range(250_001)),
        }
    )

    run, memory = crawl_all(longline, site)

    assert run.outcomes(site)["/crowded"] == ("failed", "the page has more than 250,000 different links")
    assert {path for path in run.rows(site) if "from" in path} == {"/from-deep", "/from-misnested", "/from-huge"}
    assert run.counts == {"saved": 4, "missing": 3, "failed": 1}
    assert memory < 400 * MIB


def test_markup_that_blows_up_a_tree_fails_alone(longline, serve):
    site = serve({"/misnested": reply("".join(f"<p><b id={number}>x" for number in range(20_000)))})

    run, memory = crawl_all(longline, site, follow={"within": "main"})

    assert run.outcomes(site)["/misnested"] == ("failed", "reading it took too much memory, or it is nested too deep")
    assert memory < 1400 * MIB


def sitemap(root, entry, *locations):
    entries = "".join(f"<{entry}><loc>{location}</loc></{entry}>" for location in locations)
    return f"<{root}>{entries}</{root}>".encode()


def test_bad_sitemaps_raise_alerts_and_good_ones_are_still_read(longline, serve):
    site = serve({"/": page(), "/listed?a&b": page()})
    laughs = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    maps = {
        "/index.xml": sitemap("sitemapindex", "sitemap", f"{site.url}/index.xml", f"{site.url}/pages.xml.gz"),
        "/broken.xml": b"<urlset><url>",
        "/bomb.xml.gz": gzip.compress(bytes(16 * MIB)) * 100,
        "/laughs.xml": f'<!DOCTYPE urlset [<!ENTITY e0 "ha">{laughs}]><urlset>&e10;</urlset>'.encode(),
        "/nest0": b"",
    }
    site.routes["/robots.txt"] = reply("".join(f"Sitemap: {site.url}{path}\n" for path in maps), kind="text/plain")
    maps["/pages.xml.gz"] = gzip.compress(sitemap("urlset", "url", f"{site.url}/listed?a&b"))
    maps |= {f"/nest{n}": sitemap("sitemapindex", "sitemap", f"{site.url}/nest{n + 1}") for n in range(9)}
    site.routes |= {path: reply(body, kind="application/xml") for path, body in maps.items()}

    run = longline.crawl(site.url, follow={"sitemaps": True})

    assert (run.status, run.outcomes(site)) == (1, {"/": SAVED, "/listed?a&b": SAVED})
    causes = ["more than 64 MiB", "not well-formed", "declares entities", "nested more than 5 deep"]
    assert all(cause in alert for cause, alert in zip(causes, run.manifest["alerts"], strict=True))


def test_robots_txt_is_obeyed_however_it_comes(longline, serve):
    rules = b"User-agent: *\nDisallow: /no\n"
    pages = {"/": page("no", "yes"), "/yes": page(), "/no": page()}
    huge = serve({**pages, "/robots.txt": endless(head(kind="text/plain") + rules, b"# more\n" * 10_000)})
    moved = serve({**pages, "/robots.txt": redirect("/rules"), "/rules": reply(rules, kind="text/plain")})
    looping = serve({**pages, "/robots.txt": redirect("/robots.txt")})
    erring = serve({**pages, "/robots.txt": reply("", 500)})

    run = longline.crawl([site.url for site in (huge, moved, looping, erring)])

    for site in (huge, moved):
        assert run.outcomes(site) == {"/": SAVED, "/yes": SAVED, "/no": ("blocked", "robots.txt disallows it")}
        assert not site.asked("/no")
    assert run.outcomes(looping) == dict.fromkeys(pages, SAVED)
    assert run.outcomes(erring) == {"/": ("failed", "robots.txt could not be read: HTTP 500 Internal Server Error")}
    assert not erring.asked("/")


def test_retry_after_is_waited_for_unless_it_is_a_day(longline, serve):
    skewed = [f"Date: {formatdate(1000, usegmt=True)}", f"Retry-After: {formatdate(1001, usegmt=True)}"]
    brief = serve({"/": in_turn(reply("", 429, *skewed), page())})
    long = serve({"*": reply("", 503, "Retry-After: 86400")})

    run = longline.crawl(
        [brief.url, f"{long.url}/1", f"{long.url}/2"], retry={"times": 2}, polite={"robots": False, "concurrency": 1}
    )

    assert run.outcomes(brief) == {"/": SAVED}
    assert all(later.at - earlier.at >= 0.99 for earlier, later in itertools.pairwise(brief.heard))
    assert len(long.heard) == 1
    assert [(row["outcome"], "more than an hour" in row["reason"]) for row in run.rows(long).values()] == [
        ("failed", True)
    ] * 2


def test_a_dead_host_is_given_up_and_a_catastrophic_regex_is_interrupted(longline, serve, dead_host):
    """Each takes over ten seconds to rule out, so they wait side by side."""
    site = serve({"/": page("a" * 60 + "!"), "/fine": page()})
    dead = longline.begin([f"http://{dead_host}/{number}" for number in range(2000)], polite={"rate": 100})

    slow = longline.crawl([site.url, f"{site.url}/fine"], follow={"deny": ["(a+)+$"]})
    dead = dead.end()

    assert slow.outcomes(site) == {"/": ("failed", "reading it took more than 10 s"), "/fine": SAVED}
    assert (dead.status, dead.counts) == (1, {"failed": 2000})
    assert all("Connection refused" in row["reason"] for row in dead.index)
    assert sum(row["attempts"] for row in dead.index) < 100
    assert " of 2,000, " in dead.err
    assert "\x1b" not in dead.err


def test_the_sitemaps_of_a_followed_host_are_read_once(longline, serve):
    other = serve({"/robots.txt": reply("Sitemap: /map", kind="text/plain"), "*": page()})
    other.routes["/map"] = reply(sitemap("urlset", "url", f"{other.url}/lonely"), kind="application/xml")
    site = serve({"/": page(f"{other.url}/a", f"{other.url}/b")})

    run = longline.crawl(site.url, follow={"sitemaps": True, "hosts": [other.host]})

    assert run.outcomes(other) == dict.fromkeys(["/a", "/b", "/lonely"], SAVED)
    assert len(other.asked("/map")) == 1


def test_text_with_no_content_type_is_read_for_markers_and_patterns(longline, serve):
    bodies = {"/": '{"next": ["/ban", "/file"]}', "/ban": "Go away", "/file": "%PDF-1.4 Go away"}
    site = serve({path: reply(body, kind=None) for path, body in bodies.items()})

    run = longline.crawl(site.url, follow={"patterns": [{"json": "$.next"}]}, blocked=[{"text": "go away"}])

    outcomes = {path: row["outcome"] for path, row in run.rows(site).items()}
    assert outcomes == {"/": "saved", "/ban": "blocked", "/file": "saved"}
