import pytest

from longline_core.content import media


@pytest.mark.parametrize(
    ("content_type", "body", "is_html"),
    [
        ("Text/HTML; charset=utf-8", b"words", True),
        ("text/html, text/html", b"", True),
        ("text/html", b"%PDF-1.7", False),
        ("text/plain", b"<html>", False),
        ("", b"\xef\xbb\xbf\n<!DOCTYPE html>", True),
        ("", b'<?xml version="1.0"?><urlset>', False),
        ("", b"", False),
    ],
)
def test_a_body_is_sniffed_only_where_its_type_is_absent_or_plainly_wrong(content_type, body, is_html):
    assert media.is_html(content_type, body) == is_html


@pytest.mark.parametrize(
    ("content_type", "suffix"),
    [("text/xml", "xml"), ("text/plain", "txt"), ("image/jpeg", "jpg"), ("application/octet-stream", ""), ("", "")],
)
def test_a_type_gets_the_suffix_that_people_know(content_type, suffix):
    assert media.usual_suffix(content_type) == suffix


def test_a_suffix_is_matched_whole():
    assert media.name_matches(["tar.gz"], "A.TAR.GZ")
    assert not media.name_matches(["doc"], "a.docx")
    assert not media.name_matches(["pdf"], "pdf")


def test_an_unspecific_type_matches_no_suffix():
    assert not media.type_matches(["exe", "unheard"], "application/octet-stream")
    assert not media.type_matches(["unheard"], "")


def test_a_declared_name_beats_the_url():
    assert media.filename("https://a.org/get.php", 'inline; filename="Ata%201.pdf"') == "Ata 1.pdf"
    assert media.filename("https://a.org/a%C3%A7.pdf?v=1", "inline") == "aç.pdf"
    assert media.filename("https://a.org/", "") is None
