import pytest

from longline_core.content.document import Document
from longline_core.content.markers import first_match
from longline_core.spec.model import Marker

PAGE = "<h1 id=wall>Acesso&nbsp;<b>N&Atilde;O</b>\n permitido</h1>"


def match(marker, body, status=200, content_type="text/html"):
    document = None if body is None else Document("https://a.org/", content_type, body.encode(), True)
    return first_match([Marker.model_validate(marker)], status, content_type, document)


@pytest.mark.parametrize(
    ("key", "value", "body", "present"),
    [
        ("text", "acesso não permitido", PAGE, True),
        ("text", "id=wall", PAGE, True),
        ("text", "welcome", PAGE, False),
        ("css", "#wall", PAGE, True),
        ("css", "main", PAGE, False),
        ("json", "$.error", '{"error": 0}', True),
        ("json", "$.error", '{"error": null}', False),
        ("json", "$.error", '{"error": []}', False),
        ("json", "$.error", PAGE, False),
    ],
)
def test_a_marker_and_its_opposite_disagree(key, value, body, present):
    assert bool(match({key: value}, body)) == present
    assert bool(match({f"no_{key}": value}, body)) != present


def test_a_match_is_reported_as_the_user_wrote_it():
    assert match({"json": "$.é"}, '{"é": 1}') == '{"json": "$.é"}'


def test_a_redirect_or_a_binary_file_is_not_blamed_for_what_it_lacks():
    assert not match({"no_text": "welcome"}, "", status=302)
    assert not match({"no_text": "welcome"}, None, content_type="application/pdf")
    assert match({"status": 302}, None, status=302)


def test_not_type_looks_at_the_content_type():
    assert match({"not_type": "pdf"}, PAGE)
    assert not match({"not_type": "pdf"}, None, content_type="application/pdf")
