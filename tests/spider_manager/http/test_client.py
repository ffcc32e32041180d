"""What one request leaves behind in the client, for the next."""

import asyncio
from contextlib import closing

import pytest

from longline_core.address_guard import AddressGuard
from spider_manager.http.answer import Ask, HandBack, Route
from spider_manager.http.client import Client
from tests.support.proxy import Proxy
from tests.support.site import Site, page, reply

DIRECT = Route(timeout=30, verify_tls=True, proxy="")


@pytest.fixture
def site():
    with closing(Site({"*": page()})) as made:
        yield made


def ask(url, method="GET", body=b"", headers=(), own_cookies="", route=DIRECT):
    return Ask(url, method, body, [*headers], b"", [], own_cookies, route, lambda _: (1000, "all"), lambda: False)


def fetch_in_turn(allowed, *asks):
    async def fetch():
        with closing(Client(AddressGuard(allowed), connections=8)) as client:
            return [await client.fetch(one) for one in asks]

    return asyncio.run(fetch())


def test_a_connection_is_kept_but_no_header_cookie_or_body_is(site):
    site.routes["/sets"] = reply("", 200, "Set-Cookie: given=1")
    plain = ask(f"{site.url}/plain")
    laden = ask(f"{site.url}/laden", headers=[b"X-Key: k"], own_cookies="own=1")

    fetch_in_turn([site.host], plain, ask(f"{site.url}/sets"), plain, laden, plain, ask(plain.url, "PUT", b"x"), plain)

    first, *later = [(heard.headers, heard.body) for heard in site.asked("/plain") if heard.method == "GET"]
    assert (later, site.connections) == ([first] * 3, 1)


def test_an_open_connection_does_not_serve_a_name_that_the_guard_refuses(site):
    allowed, refused = fetch_in_turn([site.host], ask(f"{site.url}/"), ask(f"http://localhost:{site.port}/"))

    assert (allowed.status, refused.fault.outcome, refused.sent, len(site.heard)) == (200, "refused", b"", 1)


def test_a_handle_goes_by_each_requests_own_route(site):
    with closing(Proxy()) as proxy:
        direct, proxied = ask(f"{site.url}/direct"), ask(f"{site.url}/proxied", route=Route(30, True, proxy.url))

        answers = fetch_in_turn([site.host, proxy.host], direct, proxied, proxied, direct)

    assert [(answer.status, answer.fault) for answer in answers] == [(200, None)] * 4
    assert [heard.target for heard in proxy.heard] == [proxied.url] * 2


def test_leniency_is_for_one_try_at_a_get(site):
    site.routes["/sloppy"] = reply("hello", 200, "Transfer-Encoding: binary")
    site.routes["/cut"] = [reply("hello")[:-1]]
    sloppy = ask(f"{site.url}/sloppy")

    first, second, cut, post = fetch_in_turn(
        [site.host], sloppy, sloppy, ask(f"{site.url}/cut"), ask(sloppy.url, "POST")
    )

    assert isinstance(first.fault, HandBack)
    assert (second.fault, second.body.read()) == (None, b"hello")
    assert (cut.fault.reason, post.fault.outcome) == ("the body was cut short", "failed")
