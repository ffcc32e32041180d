import html

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from longline_core import urls
from longline_core.content import links
from longline_core.content.document import Document
from longline_core.spec.model import Follow

PAGE = "https://a.org/dir/page?q=1"
ATTRIBUTES = {"a": "href", "area": "href", "iframe": "src", "embed": "src", "object": "data"}
PIECES = [*"/\\?#&;:@ \t\"'<>aé", ".", "..", "%2e", "%00", "//", "https:", "http:", "b.org", "&copy"]
hrefs = st.lists(st.sampled_from(PIECES), max_size=5).map("".join)


def find(markup, url=PAGE, codec="utf-8", **follow):
    document = Document(url, f"text/html; charset={codec}", markup.encode(codec), True)
    return links.find(document, Follow.model_validate(follow))


def names(found):
    return [url.removeprefix("https://a.org/dir/") for url in found]


@st.composite
def link_elements(draw):
    tag, case = draw(st.sampled_from(list(ATTRIBUTES))), draw(st.sampled_from([str.lower, str.upper]))
    quote = draw(st.sampled_from("\"'"))
    opening = f"<{case(tag)} title='>' {case(ATTRIBUTES[tag])}={quote}{html.escape(draw(hrefs))}{quote}>"
    return opening if tag in ("area", "embed") else f"{opening}text</{tag}>"


WRAPPERS = ["<div>{}</div>", "<ul><li>{}</li></ul>", "<table><tr><td>{}</td></tr></table>", "<noscript>{}</noscript>"]
HIDERS = ["<!-- {} -->", "<script>{}</script>", "<textarea>{}</textarea>", "<style>{}</style>"]
markup = st.recursive(
    link_elements() | st.builds(str.format, st.sampled_from(HIDERS), link_elements()),
    lambda inner: st.builds(str.format, st.sampled_from(WRAPPERS), st.lists(inner, max_size=4).map("".join)),
    max_leaves=8,
)


@given(markup)
def test_the_scan_finds_the_links_of_a_browsers_tree(body):
    page = f"<!doctype html><title>t</title><body>{body}"
    nodes = LexborHTMLParser(page).css(", ".join(ATTRIBUTES))
    expected = {urls.fetchable(node.attrs[ATTRIBUTES[node.tag]] or "", PAGE) for node in nodes}
    assert set(find(page).followed) == expected - {None}


@settings(max_examples=300)
@given(hrefs, st.sampled_from(["utf-8", "cp1252"]))
def test_remembering_links_by_folder_never_changes_one(href, codec):
    for path in "", "dir/", "dir/one", "dir/two?x=/y/", "dir/%00", "dir//three":
        url = f"https://a.org/{path}"
        expected = urls.fetchable(href, url, codec)
        assert find(f'<a href="{html.escape(href)}">', url, codec).followed == ([expected] if expected else [])


def test_the_first_base_applies_to_links_before_it_too():
    assert find("<a href=x></a><base href=/other/><base href=/no/>").followed == ["https://a.org/other/x"]


def test_frames_and_a_refresh_are_links():
    page = "<meta http-equiv=Refresh content=\"0; URL='next'\"><frameset><frame src=menu></frameset>"
    assert names(find(page).followed) == ["menu", "next"]


def test_assets_are_links_only_when_asked_for():
    page = '<link rel=stylesheet href=s><script src=j></script><img src=i srcset="a,1 1x, b 2x">'
    assert find(page) == ([], [], [])
    assert sorted(names(find(page, assets=True).assets)) == ["a,1", "b", "i", "j", "s"]


def test_within_narrows_what_is_followed_but_files_are_still_seen():
    found = find("<a href=x.pdf></a><table><tr><td><a href=é></a></table>", codec="cp1252", within="td")
    assert (names(found.followed), names(found.outside)) == (["%C3%A9"], ["x.pdf", "%C3%A9"])


def test_patterns_add_links():
    assert names(find("<b onclick=\"go('x')\">", patterns={"regex": r"go\('(.*?)'"}).followed) == ["x"]


def test_only_different_links_count_against_the_limit(monkeypatch):
    monkeypatch.setattr(links, "MAX_LINKS", 2)
    assert names(find("<a href=x#1><a href=x#2><a href=x#3>").followed) == ["x"]
    with pytest.raises(links.TooManyLinks):
        find("<a href=1><a href=2><a href=3>")
