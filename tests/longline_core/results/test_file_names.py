import re
import unicodedata
from pathlib import PurePosixPath
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from longline_core import urls
from longline_core.results.file_names import FileNames

PIECES = [*'/\\.: *?"<|\0\n\u202eaAßé', "e\u0301", "..", "con", "NUL", "com1", ".pdf", " (2)", "漢" * 40, "x" * 70]
names = st.lists(st.sampled_from(PIECES), max_size=4).map("".join) | st.text(max_size=8)
bodies = st.tuples(
    st.lists(names, max_size=5).map(lambda parts: urls.fetchable("https://a.org:81/" + "/".join(map(quote, parts)))),
    st.none() | names,
    st.sampled_from(["page", "file"]),
    st.sampled_from(["", "application/pdf"]),
)


@given(st.lists(bodies, max_size=6))
def test_any_names_give_distinct_paths_that_windows_takes(some):
    chooser = FileNames()
    paths = [chooser.path(*body) for body in some * 2]
    folded = {PurePosixPath(unicodedata.normalize("NFD", path).casefold()) for path in paths}
    assert len(folded) == len(paths)
    assert not folded & {folder for path in folded for folder in path.parents}
    for path in paths:
        assert path.startswith("a.org_81/")
        assert len(path.encode()) < 240
        for part in path.split("/"):
            assert re.fullmatch(r'[^\x00-\x1f\\:*?"<>|\u202e]*[^\x00-\x1f\\:*?"<>|\u202e. ]', part)
            assert part.partition(".")[0].strip().upper() not in ("CON", "NUL", "COM1")


@pytest.mark.parametrize(
    ("path", "filename", "kind", "content_type", "expected"),
    [
        ("", None, "page", "text/html", "index.html"),
        ("atas/list.php?p=2", None, "page", "text/html", "atas/list.php_p=2.html"),
        ("get?id=1", "../../Licitação.pdf", "file", "", "Licitação.pdf"),
        ("get?id=1", "get", "file", "application/pdf", "get_id=1.pdf"),
        ("feed", "feed", "file", "text/xml", "feed.xml"),
        ("get", "x" * 300 + ".tar.gz", "file", "", "x" * 93 + ".tar.gz"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_name_is_readable_and_opens_in_the_right_program(path, filename, kind, content_type, expected):
    assert FileNames().path(f"https://a.org/{path}", filename, kind, content_type) == f"a.org/{expected}"


def test_a_host_cannot_take_a_reserved_name():
    chooser = FileNames()
    chooser.reserve("files.jsonl")
    assert chooser.path("https://files.jsonl/a.pdf", None, "file", "") == "files.jsonl (2)/a.pdf"
