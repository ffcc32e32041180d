import pytest

from longline_core.records import Purpose, Request
from longline_core.scope import Scope
from longline_core.spec.model import Collector

SITE = "https://a.org/"
PDFS = {"types": ["pdf"]}


def scope(**keys):
    return Scope(Collector.model_validate({"start": SITE, **keys}))


def fate(request):
    return request and ("refused" if request.refusal else request.purpose.name)


@pytest.mark.parametrize(
    ("keys", "url", "expected"),
    [
        ({}, "http://a.org/page", "LINK"),
        ({}, "https://a.org/x.pdf", "LINK"),
        ({}, "https://a.org:8443/", None),
        ({}, "https://www.a.org/", None),
        ({}, "https://b.org/x.pdf", None),
        ({}, "https://a.org/x/x/x/x/", "refused"),
        ({"follow": False}, "https://a.org/page", None),
        ({"follow": {"hosts": "b.org"}}, "https://b.org/", "LINK"),
        ({"follow": {"hosts": "b.org"}}, "https://a.org/page", "LINK"),
        ({"follow": {"depth": 2}}, "https://a.org/page", "LINK"),
        ({"follow": {"depth": 1}}, "https://a.org/page", None),
        ({"follow": {"allow": r"id=\d"}}, "https://a.org/?id=1", "LINK"),
        ({"follow": {"allow": r"id=\d"}}, "https://a.org/?id=x", None),
        ({"follow": {"allow": "id", "deny": "print"}}, "https://a.org/?id=1&print", None),
        ({"follow": {"allow": "/ação"}}, "https://a.org/a%C3%A7%C3%A3o", "LINK"),
        ({"follow": {"deny": "old news"}}, "https://a.org/old%20news", None),
        ({"files": False}, "https://a.org/x.pdf", "refused"),
        ({"files": {"deny": "old"}}, "https://a.org/old.pdf", None),
        ({"files": {"deny": "old"}}, "https://a.org/old.html", "LINK"),
        ({"files": {"hosts": "cdn.org"}}, "https://cdn.org/get", "FILE_HOST"),
        ({"files": PDFS}, "https://a.org/x.zip", "refused"),
        ({"files": PDFS}, "https://a.org/get?id=1", "LINK"),
        ({"files": PDFS, "follow": False}, "https://b.org/X.PDF?v=2", "FILE"),
        ({"files": PDFS, "follow": {"depth": 0, "deny": "x"}}, "https://a.org/x.pdf", "FILE"),
        ({"files": {"types": "image/*"}}, "https://b.org/x.png", "FILE"),
        ({"files": {**PDFS, "allow": "2024"}}, "https://a.org/2023.pdf", None),
        ({"files": {**PDFS, "hosts": "cdn.org"}}, "https://a.org/x.pdf", "FILE"),
        ({"files": {**PDFS, "hosts": "cdn.org"}}, "https://cdn.org/x.pdf", "FILE"),
        ({"files": {**PDFS, "hosts": "cdn.org"}}, "https://b.org/x.pdf", None),
    ],
    ids=str,
)
def test_what_becomes_of_a_link_at_depth_two(keys, url, expected):
    assert fate(scope(**keys).link(url, SITE, 2)) == expected


def test_outside_within_only_wanted_files_count():
    narrowed = scope(follow={"within": "main"}, files=PDFS)
    assert [fate(narrowed.link(SITE + name, SITE, 1, Purpose.FILE)) for name in ("page", "x.pdf")] == [None, "FILE"]


def test_an_asset_is_kept_whatever_files_says():
    request = scope(files=False).link(SITE + "x.png", SITE, 1, Purpose.ASSET)
    assert fate(request) == "ASSET"
    assert scope(files=False).unwanted(request, False, "image/png", "x.png") is None


def test_the_host_that_a_start_url_moved_to_is_followed():
    moved = scope()
    assert fate(moved.redirect(Request(SITE, purpose=Purpose.START), "https://b.org/", 301)) == "START"
    moved.adopt("b.org")
    assert fate(moved.link("https://b.org/page", SITE, 1)) == "LINK"


def test_a_redirect_to_a_start_url_is_that_start_request():
    narrow, source = scope(follow={"allow": "/news/"}), Request(SITE + "news/old")
    assert narrow.redirect(source, SITE, 302).id == Request(SITE).id
    assert fate(narrow.redirect(source, SITE + "shop", 302)) == "refused"


def test_a_redirect_out_of_scope_is_refused_at_the_same_depth():
    target = scope().redirect(Request(SITE, depth=3), "https://b.org/", 302)
    assert (target.parent, target.depth) == (SITE, 3)
    assert "b.org is not in hosts" in target.refusal


@pytest.mark.parametrize(("status", "kept"), [(301, False), (302, False), (303, False), (307, True), (308, True)])
def test_only_307_and_308_post_again(status, kept):
    target = scope().redirect(Request(SITE, method="POST", body=b"q"), SITE + "next", status)
    assert (target.method, target.body) == (("POST", b"q") if kept else ("GET", b""))


def test_a_redirect_takes_neither_headers_nor_body_to_a_stranger():
    post = Request(SITE, purpose=Purpose.START, start=0, method="POST", body=b"password")
    assert scope().redirect(post, "https://b.org/", 302).start == -1
    assert scope().redirect(post, "http://a.org/", 302).start == -1
    assert "body would go to b.org" in scope().redirect(post, "https://b.org/", 307).refusal


@pytest.mark.parametrize(
    ("files", "purpose", "content_type", "name", "kept"),
    [
        (True, Purpose.LINK, "", "", True),
        (False, Purpose.LINK, "application/pdf", "", False),
        (False, Purpose.START, "application/pdf", "", True),
        (PDFS, Purpose.LINK, "application/x-pdf; v=1", "get", True),
        (PDFS, Purpose.LINK, "application/octet-stream", "Ata.PDF", True),
        (PDFS, Purpose.LINK, "application/octet-stream", "get", False),
        (PDFS, Purpose.LINK, "text/html", "", True),
        ({"deny": "get"}, Purpose.LINK, "application/pdf", "", False),
        ({"hosts": "a.org"}, Purpose.FILE_HOST, "text/html", "", False),
    ],
    ids=str,
)
def test_which_answers_are_kept(files, purpose, content_type, name, kept):
    request = Request(SITE + "get", purpose=purpose)
    assert (scope(files=files).unwanted(request, content_type == "text/html", content_type, name) is None) == kept
