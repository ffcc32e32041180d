import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from longline_core import urls


def test_every_http_vector_of_the_url_standard(conformance):
    def is_http(case):
        if not case.get("failure"):
            return case["protocol"] in ("http:", "https:")
        scheme, colon, _ = case["input"].strip().lower().partition(":")
        named = colon and scheme[:1].isalpha() and all(c.isalnum() or c in "+-." for c in scheme)
        return (scheme if named else (case["base"] or "").partition(":")[0]) in ("http", "https")

    def resolved(case):
        try:
            return urls.resolve(case["input"], case["base"])
        except ValueError:
            return None

    entries = json.loads((conformance / "url/urltestdata.json").read_bytes())
    cases = [case for case in entries if isinstance(case, dict) and is_http(case)]
    assert len(cases) == 445
    assert [case["input"] for case in cases if resolved(case) != case.get("href")] == []


@pytest.mark.parametrize(
    ("href", "url"),
    [
        (" ../a b#part\n", "https://a.org/a%20b"),
        ("//user:p@ss@B.org:443/@me", "https://b.org/@me"),
        ("http://bücher.org", "http://xn--bcher-kva.org/"),
        ("mailto:me@a.org", None),
        ("javascript:go()", None),
        ("http://[", None),
        ("\ud800", None),
    ],
)
def test_a_link_is_asked_for_without_fragment_or_credentials(href, url):
    assert urls.fetchable(href, "https://a.org/dir/page") == url


def test_a_query_is_sent_in_the_encoding_of_its_page_and_a_path_in_utf8():
    assert urls.resolve("/ç?q=ç漢#ç", "http://a.org/", "cp1252") == "http://a.org/%C3%A7?q=%E7%26%2328450%3B#%C3%A7"


@given(st.lists(st.sampled_from([*"/\\@:?#.%[] aé\0\t", "http:", "//", "..", "%2e", "::1"])).map("".join))
def test_a_fetchable_url_is_its_own_normal_form(href):
    url = urls.fetchable(href, "https://a.org/dir/") or "https://a.org/"
    assert urls.fetchable(url) == url
    assert url.isascii()
    assert url.startswith(f"{urls.origin(url)}/")
    assert "@" not in urls.host(url)


@pytest.mark.parametrize(
    ("text", "fix"),
    [
        ("a.org/news", 'did you mean "https://a.org/news"'),
        ("ftp://a.org/", "not one http"),
        ("https://a.org/ https://b.org/", "not one http"),
        ("https://a.org,https://b.org", "not one http"),
        ("https://*.a.org/", "not one http"),
        ("https://me:secret@a.org/", "Authorization"),
        ("https://a.org/{{ page }}", "template"),
        ("https://a.org/" + "x" * 8000, "shorter"),
    ],
    ids=lambda text: text[:30],
)
def test_a_mistyped_url_gets_its_fix(text, fix):
    with pytest.raises(ValueError, match=fix):
        urls.typed_url(text)


@pytest.mark.parametrize(
    ("text", "host"), [("A.org/", "a.org"), ("a.org:443", "a.org"), ("a.org:81", "a.org:81"), ("[0::1]", "[::1]")]
)
def test_a_typed_host_is_spelt_as_links_spell_it(text, host):
    assert urls.typed_host(text) == host


@pytest.mark.parametrize("text", ["", "*.a.org", "https://a.org", "a.org/x", "a.org\\x", "a.org:99999", "a.org b.org"])
def test_what_is_not_a_host_is_refused(text):
    with pytest.raises(ValueError, match="not a host"):
        urls.typed_host(text)


def test_the_parts_of_a_url():
    url = "http://[::1]:81/a/Ata%201.PDF;session=2?next=/b.doc"
    assert (urls.host(url), urls.hostname(url), urls.origin(url)) == ("[::1]:81", "::1", "http://[::1]:81")
    assert (urls.last_segment(url), urls.suffix(urls.last_segment(url))) == ("Ata 1.PDF", "pdf")


@pytest.mark.parametrize(
    ("path", "is_trap"),
    [("a/b/" * 3, False), ("a/b/" * 4, True), ("?p=" + "a/" * 9, False), ("x" * 7985, False), ("x" * 7986, True)],
    ids=["thrice", "four times", "in the query", "long", "too long"],
)
def test_a_trap_is_a_repeating_path_not_a_long_one(path, is_trap):
    assert bool(urls.trap(f"https://a.org/{path}")) == is_trap
