import base64
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from longline_core.content.document import NOT_JSON, Document
from longline_core.spec.model import Selector


def document(body, content_type="text/html"):
    return Document("https://a.org/", content_type, body, "html" in content_type)


def test_76_of_the_82_public_encoding_cases(conformance):
    def is_right(case):
        body = base64.b64decode(case["bytes_base64"])
        name = document(body).encoding.lower()
        reads_the_same = body.isascii() and (name, case["encoding"]) == ("utf-8", "windows-1252")
        return name == case["encoding"] or reads_the_same

    cases = json.loads((conformance / "encoding/cases.json").read_bytes())
    assert len(cases) == 82
    # A space after "Content-Type" is forgiven; a <meta> in a script or style is skipped; an unclosed one is read.
    missed = [case["id"] for case in cases if not is_right(case)]
    assert missed == ["tests1-12", "tests1-13", "tests1-55", "tests1-56", "tests1-57", "tests2-5"]


@pytest.mark.parametrize(
    ("content_type", "before", "codec"),
    [
        ("text/html; charset=ISO-8859-1", "<meta charset=utf-8>", "cp1252"),
        ("text/html; charset=nonsense", "<meta charset=latin1>", "cp1252"),
        ("text/html; charset=latin1", "\ufeff", "utf-8"),
        ("text/html", "\ufeff", "utf-16-le"),
        ("text/html", "", "cp1252"),
        ("text/html", "", "utf-8"),
    ],
)
def test_the_mark_beats_the_header_which_beats_the_page(content_type, before, codec):
    text = before + "<p>A licitação “pública” não é válida"
    assert document(text.encode(codec), content_type).source == text.removeprefix("\ufeff")


PIECES = [
    b"<meta",
    b"<META",
    b" ",
    b"/",
    b">",
    b"charset",
    b"=",
    b'"',
    b"<!--",
    b"<?xml",
    b"\xff\xfe",
    b"content",
    b"<",
]


@given(
    st.lists(st.sampled_from(PIECES), max_size=6).map(b"".join), st.sampled_from(["", "utf-16", "hex", "hz-gb-2312"])
)
def test_no_unfinished_declaration_or_odd_label_raises(body, label):
    read = document(body, f"text/html; charset={label}")
    assert isinstance(read.source, str)
    assert "a".encode(read.codec)


def test_endlessly_nested_json_is_not_json():
    assert document(b"[" * 100_000).json is NOT_JSON


@pytest.mark.parametrize(
    ("selector", "body", "found"),
    [
        ({"css": ".go"}, b'<b class=go href="/1"></b><b class=go></b>', ["/1"]),
        ({"regex": r"go\('(.*?)'"}, b"go('/?a=1&amp;b=2&copy=3')", ["/?a=1&b=2&copy=3"]),
        ({"regex": r"/\d"}, b"/1 /2", ["/1", "/2"]),
        ({"json": "$.*"}, b'{"a": "/1", "b": ["/2", 3], "c": null}', ["/1", "/2"]),
        ({"json": "$.*"}, b"<html>", []),
    ],
)
def test_a_pattern_finds_text_only(selector, body, found):
    assert document(body).select(Selector.model_validate(selector)) == found
