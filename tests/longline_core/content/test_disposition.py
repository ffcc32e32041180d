import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from longline_core.content.disposition import declared_name

# Invalid, but with one meaning: an unquoted name, a spare ";", no type, a quoted `filename*`.
READ_ANYWAY = [f"disposition-type-attachment-{n}" for n in (14, 15, 16, 17, 29, 30, 31, 32, 33, 36)] + [
    "rfc-2231-5987-encoding-character-sets-10"
]
# The suite wants "?" for a byte that ISO-8859-1 lacks; browsers read that label as windows-1252.
AS_BROWSERS_DO = ["rfc-2231-5987-encoding-character-sets-5"]


def test_76_of_the_88_public_cases(conformance):
    cases = json.loads((conformance / "content-disposition/cases.json").read_bytes())
    assert len(cases) == 88
    missed = {case["id"] for case in cases if declared_name(case["header"]) != case["filename"]}
    assert missed == {*READ_ANYWAY, *AS_BROWSERS_DO}


@pytest.mark.parametrize(
    ("header", "name"),
    [
        ("attachment; filename=Edital 01.pdf", "Edital 01.pdf"),
        ("attachment;filename=licitação.pdf;", "licitação.pdf"),
        ("filename=ata (1), final.pdf", "ata (1), final.pdf"),
        ("attachment; filename=a.pdf; filename*=UTF-8''%C3%A7.pdf", "ç.pdf"),
        ("attachment; filename=a.pdf; filename*=nonsense''%C3%A7.pdf", "a.pdf"),
        ('attachment; note="filename=a.exe"; filename=a.pdf', "a.pdf"),
        ('attachment; filename=""', None),
        ("; " * 1000 + '"', None),
    ],
    ids=lambda value: str(value)[:50],
)
def test_what_real_servers_send_is_named(header, name):
    assert declared_name(header) == name


@given(st.text(st.characters(codec="utf-8", exclude_characters="\n"), min_size=1))
def test_any_quoted_name_comes_back(name):
    quoted = name.replace("\\", "\\\\").replace('"', '\\"')
    assert declared_name(f'attachment; filename="{quoted}"; size=1') == name
