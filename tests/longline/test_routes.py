"""TLS, HTTP/2, proxies and the address guard."""

import asyncio
import gzip
import socket
import threading

import hypercorn.asyncio
import pytest
import trustme

from tests.support.site import links, page, redirect, reply


@pytest.fixture
def http2(longline, authority):
    """The URL of a site that answers each path with its name, and the HTTP versions that it was asked in."""
    versions, stop = set(), threading.Event()

    async def application(scope, _receive, send):
        if scope["type"] == "http":
            versions.add(scope["http_version"])
            body = links(*range(20)) if scope["path"] == "/" else scope["path"]
            headers = [(b"content-type", b"text/html"), (b"content-encoding", b"gzip")]
            await send({"type": "http.response.start", "status": 200, "headers": headers})
            await send({"type": "http.response.body", "body": gzip.compress(body.encode())})

    listener, config = socket.create_server(("127.0.0.1", 0)), hypercorn.Config()
    port = listener.getsockname()[1]
    config.certfile = config.keyfile = str(longline.folder / "site.pem")
    config.bind, config.graceful_timeout = [f"fd://{listener.detach()}"], 0
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(config.certfile)
    serving = hypercorn.asyncio.serve(application, config, shutdown_trigger=lambda: asyncio.to_thread(stop.wait))
    thread = threading.Thread(target=asyncio.run, args=[serving])
    thread.start()
    yield f"https://127.0.0.1:{port}", versions
    stop.set()
    thread.join()


def test_http2_is_spoken_and_archived_readably(longline, http2):
    url, versions = http2

    run = longline.crawl(url)

    assert (run.counts, versions) == ({"saved": 21}, {"2"})
    assert {run.body(row) for row in run.index if row["depth"]} == {b"/%d" % number for number in range(20)}
    run.verify()


def test_a_bad_certificate_fails_unless_verification_is_off(longline, serve, tls):
    contexts = (tls(), tls(issuer=trustme.CA()), tls(name="other.example"))
    good, *bad = sites = [serve({"/": page()}, context) for context in contexts]

    run = longline.crawl([site.url for site in sites])

    assert (run.status, run.outcomes(good)) == (1, {"/": ("saved", None)})
    for site in bad:
        assert "the TLS certificate was not accepted" in run.rows(site)["/"]["reason"]
        assert site.heard == []
    assert longline.crawl([site.url for site in sites], http={"verify_tls": False}).counts == {"saved": 3}


def test_requests_go_round_a_dead_proxy_and_the_proxy_password_reaches_no_site(longline, serve, tls, proxy, dead_host):
    routes = {"/": page(*range(30)), "/robots.txt": reply(), "*": page()}
    sites, good = [serve(routes, tls()), serve(routes)], [proxy("me:p@ss"), proxy()]
    proxies = [f"http://{dead_host}", f"http://me:p%40ss@{good[0].host}", good[1].url]

    run = longline.crawl([site.url for site in sites], http={"proxies": proxies}, retry={"times": 1})

    assert run.counts == {"saved": 62}
    assert [{heard.method for heard in one.heard} for one in good] == [{"CONNECT", "GET"}] * 2
    assert not any("proxy-authorization" in heard.headers for heard in sites[0].heard)
    assert b"X-Proxy" not in gzip.decompress(next((run.folder / "warc").iterdir()).read_bytes())
    run.verify()


def test_a_proxy_that_refuses_is_named_and_nothing_goes_direct(longline, serve, tls, proxy):
    secure, plain = serve({"/": page()}, tls()), serve({"/": page()})

    run = longline.crawl([secure.url, plain.url], http={"proxies": [proxy("me:secret").url]})

    assert run.outcomes(secure)["/"] == (
        "failed",
        "robots.txt could not be read: the proxy refused with HTTP 407; check its user name and password",
    )
    assert "407 Proxy Authentication Required" in run.rows(plain)["/"]["reason"]
    assert secure.connections == plain.connections == 0


def test_proxies_in_the_environment_are_ignored(longline, serve, proxy):
    unwanted = proxy()
    longline.environment |= dict.fromkeys(["http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"], unwanted.url)

    assert longline.crawl(serve({"/": page()}).url).counts == {"saved": 1}
    assert unwanted.connections == 0


@pytest.mark.parametrize("proxied", [False, True])
def test_a_site_cannot_steer_the_crawl_to_a_private_address(longline, serve, proxy, proxied):
    inner = serve({"*": reply("%PDF-", kind="application/pdf")})
    spellings = ["127.0.0.1", "localhost", "[::ffff:127.0.0.1]", "0x7f.1"]
    files = [f"http://{name}:{inner.port}/{number}.pdf" for number, name in enumerate(spellings)]
    site = serve({"/": page(*files), "/away": redirect(f"{inner.url}/")})
    by_robots = serve({"/robots.txt": redirect(f"{inner.url}/robots.txt"), "/": page()})

    run = longline.crawl(
        [site.url, f"{site.url}/away", by_robots.url],
        files={"types": ["pdf"]},
        http={"proxies": [proxy().url] * proxied},
    )

    assert inner.connections == 0
    assert run.counts == {"saved": 1, "redirected": 1, "refused": 5, "failed": 1}
    assert all("LONGLINE_ALLOW_NETWORKS" in row["reason"] for row in run.index if row["outcome"] == "refused")
    assert run.rows(by_robots)["/"]["reason"].startswith("robots.txt could not be read: 127.0.0.1 is a private")


@pytest.mark.parametrize("allowed", ["127.0.0.0/8", "{host}"])
def test_a_start_url_that_redirects_to_an_allowed_host_adopts_it(longline, serve, allowed):
    new = serve({"/": page(*range(10)), "/robots.txt": reply(), "*": page("/last")})
    old = serve({"/": redirect(f"{new.url}/", 301)})
    longline.environment["LONGLINE_ALLOW_NETWORKS"] = allowed.format(host=new.host)

    run = longline.crawl(old.url, workers=2, http={"headers": {"X-Key": "k"}, "cookies": {"own": "c"}})

    assert (run.status, run.counts) == (0, {"saved": 12, "redirected": 1})
    assert not any({"x-key", "cookie"} & heard.headers.keys() for heard in new.heard)
