"""What requests carry: cookies, credentials and bodies."""

import base64
import gzip

import pyarrow.parquet as pq
import pytest

from tests.support.site import links, page, redirect, reply


def cookies(heard):
    return set(filter(None, heard.headers.get("cookie", "").split("; ")))


def test_cookies_are_set_changed_and_deleted_for_every_worker(longline, serve):
    first = ["Set-Cookie: kept=é1", "Set-Cookie: changed=old; HttpOnly", "Set-Cookie: doomed=1"]
    then = ["Set-Cookie: changed=new", "Set-Cookie: doomed=; Max-Age=0", "Set-Cookie: narrow=1; Path=/elsewhere"]
    site = serve(
        {
            "/robots.txt": reply(),
            "/": reply(links("gate"), 200, *first),
            "*": page(),
        }
    )
    site.routes["/gate"] = lambda heard: (
        page(*range(60)) if "changed=new" in cookies(heard) else redirect("/gate", 302, *then)
    )

    run = longline.crawl(site.url, workers=2, http={"cookies": {"own": "mine"}}, polite={"rate": 50})

    assert run.counts == {"saved": 62}
    assert cookies(site.asked("/gate")[0]) == {"own=mine", "kept=é1", "changed=old", "doomed=1"}
    assert [cookies(heard) for heard in site.heard[4:]] == [{"own=mine", "kept=é1", "changed=new"}] * 60


def test_no_secret_is_stored_or_logged(longline, serve, proxy, dead_host):
    site = serve({"/": reply(links("next", "bad"), 200, "Set-Cookie: id=SECRET1"), "/next": page(), "/bad": [b"?"]})
    through = proxy("me:SECRET2")
    http = {
        "headers": {"Authorization": "Bearer SECRET3", "X-Key": "SECRET4"},
        "cookies": {"own": "SECRET5"},
        "proxies": [f"http://me:SECRET2@{through.host}", f"http://me:SECRET6@{dead_host}"],
    }

    run = longline.crawl([{"url": site.url, "headers": {"X-Own": "SECRET7"}}], http=http, retry={"times": 1})

    heard = site.asked("/next")[0]
    assert (heard.headers["authorization"], heard.headers["x-key"]) == ("Bearer SECRET3", "SECRET4")
    assert cookies(heard) == {"id=SECRET1", "own=SECRET5"}
    readers = {
        ".gz": lambda path: gzip.decompress(path.read_bytes()),
        ".parquet": lambda p: pq.read_table(p).to_pylist(),
    }
    stored = [path for path in longline.home.rglob("*") if path.is_file()]
    texts = [str(readers.get(path.suffix, type(path).read_bytes)(path)) for path in stored]
    everything = "".join([*texts, run.out, run.err, longline("logs", "last").out])
    assert "Set-Cookie: ***" in everything
    assert "SECRET" not in everything
    assert base64.b64encode(b"me:SECRET2").decode() not in everything


def test_posts_send_their_bodies_and_redirects_keep_or_drop_them_as_browsers_do(longline, serve):
    elsewhere = serve()
    site = serve({f"/{status}": redirect(f"/after-{status}", status) for status in (302, 303, 307)} | {"*": page()})
    site.routes["/leak"] = redirect(f"{elsewhere.url}/", 307)
    longline.environment["LONGLINE_ALLOW_NETWORKS"] = elsewhere.host
    start = [
        {"url": f"{site.url}/form", "form": {"q": "são paulo", "kind": ["a", "b"]}},
        {"url": f"{site.url}/json", "json": {"page": 1}},
        {"url": f"{site.url}/json", "json": {"page": 2}},
        {"url": f"{site.url}/put", "method": "PUT", "body": "<é\0/>", "headers": {"Content-Type": "text/xml"}},
        {"url": f"{site.url}/delete", "method": "DELETE"},
        *({"url": f"{site.url}/{path}", "form": {"a": "1"}} for path in (302, 303, 307, "leak")),
    ]

    run = longline.crawl(start, polite={"robots": False})

    form = "application/x-www-form-urlencoded"
    assert {(heard.method, heard.target, heard.headers.get("content-type"), heard.body) for heard in site.heard} == {
        ("POST", "/form", form, b"q=s%C3%A3o+paulo&kind=a&kind=b"),
        ("POST", "/json", "application/json", b'{"page":1}'),
        ("POST", "/json", "application/json", b'{"page":2}'),
        ("PUT", "/put", "text/xml", "<é\0/>".encode()),
        ("DELETE", "/delete", None, b""),
        *(("POST", f"/{path}", form, b"a=1") for path in (302, 303, 307, "leak", "after-307")),
        ("GET", "/after-302", None, b""),
        ("GET", "/after-303", None, b""),
    }
    assert (run.counts, elsewhere.connections) == ({"saved": 8, "redirected": 4, "refused": 1}, 0)
    run.verify()


def test_user_agents_take_turns(longline, serve):
    site = serve({"/": page(*range(5))})

    longline.crawl(site.url, http={"user_agents": ["one", "two"]}, polite={"robots": False})

    assert sorted(heard.headers["user-agent"] for heard in site.heard) == ["one"] * 3 + ["two"] * 3


@pytest.mark.parametrize("gate", ["returns", "goes home", "has two hops", "expires"])
def test_pages_that_share_a_cookie_gate_are_all_saved(longline, serve, gate):
    valid = ["pass=1"]

    def guarded(heard):
        if heard.target == "/late" and gate == "expires":
            valid[0] = "pass=2"
        if valid[0] not in cookies(heard):
            return redirect("/gate", 302, f"Set-Cookie: back={heard.target}")
        return page("late") if heard.target == "/5" else page("x", "y", "z") if heard.target == "/late" else page()

    def let_in(heard):
        back = next(cookie[5:] for cookie in cookies(heard) if cookie.startswith("back="))
        return redirect("/" if gate == "goes home" else back, 302, f"Set-Cookie: {valid[0]}")

    site = serve({"/robots.txt": reply(), "/": page(*range(8)), "/gate": let_in, "/set": let_in, "*": guarded})
    if gate == "has two hops":
        site.routes["/gate"] = redirect("/set")

    run = longline.crawl(site.url)

    assert (run.status, run.counts) == (0, {"saved": 13, "redirected": 1 + (gate == "has two hops")})
    assert len(site.heard) < 35


def test_pages_that_lead_into_a_redirect_loop_do_not_keep_it_going(longline, serve):
    loop = {"/ping": redirect("/pong", 302, "Set-Cookie: a=1"), "/pong": redirect("/ping")}
    site = serve({"/": page(*range(8)), **loop, **{f"/{n}": redirect("/pong" if n % 2 else "/ping") for n in range(8)}})

    run = longline.crawl(site.url)

    assert ("failed", "redirect loop") in run.outcomes(site).values()
    assert len(site.heard) < 100
