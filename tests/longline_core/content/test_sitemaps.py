import gzip
from xml.sax.saxutils import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from longline_core.content import sitemaps

URL = "https://a.org/?a=1&b=2"


def urlset(*locations):
    return f"<urlset>{''.join(f'<url><loc>{one}</loc></url>' for one in locations)}</urlset>".encode()


@pytest.mark.parametrize(
    "body",
    [
        urlset(URL),
        urlset(f"\n <![CDATA[{URL}]]> "),
        b'\xef\xbb\xbf\n<?xml version="1.0"?><!DOCTYPE urlset>' + urlset(escape(URL)),
        gzip.compress(urlset(escape(URL)), mtime=0),
        f"<s:urlset><s:url><s:loc>{URL}</s:loc><i:image><i:loc>x</i:loc></i:image></s:url></s:urlset>".encode(),
        f"{URL}\r\n\r\n".encode(),
    ],
    ids=["bare ampersand", "cdata", "preamble", "gzip", "image", "text"],
)
def test_each_way_of_writing_a_sitemap_reads_the_same(body):
    assert sitemaps.read(body) == (False, [URL])


def test_an_index_is_told_apart():
    assert sitemaps.read(b"<sitemapindex><sitemap><loc>/1</loc></sitemap></sitemapindex>") == (True, ["/1"])


@given(st.lists(st.text("a/&;<>#é]", min_size=1)))
def test_escaped_locations_come_back(locations):
    assert sitemaps.read(urlset(*map(escape, locations))).locations == locations


@pytest.mark.parametrize(
    ("body", "why"),
    [
        (b"", "well-formed"),
        (b"<html>Not found</html>", "not a sitemap"),
        (urlset(URL)[:-4], "well-formed"),
        (b'<?xml version="1.0" encoding="nonsense"?><urlset/>', "well-formed"),
        (b'<!DOCTYPE urlset [<!ENTITY a "aa">]><urlset/>', "entities"),
        (gzip.compress(urlset(URL), mtime=0)[:-9], "damaged"),
        (gzip.compress(b" " * 2000, mtime=0), "unpacks to more"),
        (urlset(*"abcd"), "more than 3 URLs"),
        (b"http://a.org/\n" * 4, "more than 3 URLs"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_or_hostile_sitemap_gives_its_reason(monkeypatch, body, why):
    monkeypatch.setattr(sitemaps, "MAX_SIZE", 1000)
    monkeypatch.setattr(sitemaps, "MAX_LINKS", 3)
    with pytest.raises(sitemaps.NotASitemap, match=why):
        sitemaps.read(body)
