import json
import re
import unicodedata

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from longline_core.errors import UsageError
from longline_core.spec import source
from longline_core.spec.load import load, override

START = "start: https://a.org/\n"
CLEAN = """\
name: licitações
start:
  - https://a.org/?q=1
follow:
  allow: ['/ata/\\d+']
files: {types: [pdf], max_size: 50 MB}
http: {headers: {X-Mood: "😀"}}
"""


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    file = tmp_path_factory.mktemp("collectors") / "town news.yaml"

    def read(content):
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return load(str(file))

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        unicodedata.normalize("NFD", CLEAN),
        f"---\n{CLEAN}---\n",
        CLEAN + "polite:\nlimits: # later\n",
        CLEAN.replace("\n  - https://a.org/?q=1", " [https://a.org/?q=1]"),
        CLEAN.replace("[pdf]", "'*.PDF'").replace("50 MB", "50000000"),
        json.dumps({"$schema": "schema.json", **yaml.safe_load(CLEAN)}, indent="\t"),
        json.dumps(yaml.safe_load(CLEAN), separators=",:").replace("/", "\\/"),
    ],
    ids=["bom", "utf-16", "crlf", "nfd", "dashes", "empty keys", "flow", "spellings", "json with tabs", "compact json"],
)
def test_a_file_reads_the_same_however_it_was_saved(read, content):
    assert read(content) == read(CLEAN)


def test_text_is_never_taken_for_a_number_or_a_boolean(read):
    collector = read("start: {url: https://a.org/, form: {a: no, b: 007, c: 1.10, d: 12:30, json: 1, e: }}")
    assert collector.start[0].as_sent("https://a.org/")[2] == b"a=no&b=007&c=1.10&d=12%3A30&json=1&e="


def test_a_json_body_keeps_its_types(read):
    collector = read("start: [{url: https://a.org/, json: {a: 1, b: '1', c: 007, d: true, e: no, f: null}}]")
    assert collector.start[0].json_ == {"a": 1, "b": "1", "c": "007", "d": True, "e": "no", "f": None}


@pytest.mark.parametrize(("text", "size"), [("1000", 1000), ("50mb", 50 * 10**6), ("1.5 GiB", 3 * 2**29)])
def test_a_size_may_have_a_unit(read, text, size):
    assert read(f"{START}limits:\n  bytes: {text}").limits.bytes == size


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("folow: false", 'unknown key "folow"; did you mean "follow"?'),
        ("Follow: false", 'did you mean "follow"?'),
        ("depth: 1", "belongs under follow"),
        ("\u00a0\u00a0depth: 1", "special space"),
        ("follow: {limits: 1}", "top level"),
        ("follow: {next: a}", '"follow.next" is not available'),
        ("http: {session: run}", '"http.session" is not available'),
        *((f"{key}:", f'"{key}" is not available') for key in ("miss", "extract", "login", "browser")),
        (START, "given twice, also on line 1"),
        ("follow:\n\tdepth: 1", "not tabs"),
        ("follow:\n  within: #main", '"#main" is read as a comment'),
        ("follow:\n  patterns:\n    - #more", '"#more" is read as a comment'),
        ('follow: {allow: "\\d+"}', "single quotes"),
        ('follow: {allow: "\\bata"}', "single quotes"),
        ("follow: {allow: '*.pdf'}", "follow.allow: "),
        ("follow: {allow: \u2018/a/\u2019}", "curly quotes"),
        ("follow:\n  allow: /a/, /b/", "write a list"),
        ("polite: {rate: 0,5}", "a comma ends a value"),
        ("```", "remove the lines"),
        ("follow: {within: 'a['}", "not a CSS selector"),
        ("follow: {hosts: https://b.org}", "no scheme"),
        ("follow: depth:1", "space after its colon"),
        ("follow: {depth: -1}", "at least 0"),
        ("files:\n  types: pdf, doc", "write a list such as"),
        *(
            (f"limits:\n  bytes: {size}", "limits.bytes: must be a size")
            for size in ("1,5 GB", "1.000.000", "5 parsecs")
        ),
        ("limits:\n  bytes: 0", "more than 0"),
        ("limits:\n  pages: 10.000", "digits alone"),
        ("limits:\n  pages: 10,000", "digits alone"),
        ("polite:\n  rate: 0,5", "such as 2 or 0.5"),
        ("polite:\n  rate: 0.00001", "polite.rate: the lowest"),
        ("polite: {robots: maybe}", "true or false"),
        ("blocked: {text: ' '}", "not empty"),
        ("blocked: {text: a, css: b}", "exactly one"),
        ("blocked: {json: error}", "not a JSONPath"),
        ('http: {headers: {A: "1\\r\\nB: 2"}}', "one line"),
        ("http: {headers: {A: '{{ secrets.A }}'}}", "template"),
        ("name: ../up", "letters, digits"),
        ("name: !!python/name:os.system", "tags are not read"),
        ("name: \x01", "control character"),
        ("name: " + "[" * 10_000, "nest"),
        (f"---\n{START}", "one collector"),
    ],
    ids=lambda text: text[:30],
)
def test_a_mistake_is_told_with_file_line_and_fix(read, text, said):
    line = 2 + text.rstrip().count("\n")
    with pytest.raises(UsageError, match=rf"town news\.yaml:{line}: .*{re.escape(said)}"):
        read(START + text)


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("", ':1: "start" is missing'),
        ("https://a.org/\nhttps://b.org/", "list several URLs under start"),
        (f"name:\u00a0a\n{START}", "no-break space"),
        ('{\n// why\n"start": "https://a.org/"}', "a comment begins with"),
        ('// why\n{\n"start": "https://a.org/"}', "a comment begins with"),
        ("start: []", ":1: start: give at least one"),
        (f"{START}name: ação".encode("cp1252"), ":2: this line is not UTF-8"),
        ('{"start": "\\ud83z\\udc0z"}', ":1: not valid"),
        ("start: {url: https://a.org/, json: {q: '{{ q }}'}}", "template"),
        ("start: {url: https://a.org/, json: 1, body: a}", "only one of"),
        ("start:\n" + "- a\n" * 25, "and 15 more"),
    ],
)
def test_a_wrong_file_names_the_cause(read, content, said):
    with pytest.raises(UsageError, match=re.escape(said)):
        read(content)


@pytest.mark.parametrize(
    ("first", "repeat", "levels", "said"),
    [
        ("x", "[*, *, *, *, *, *, *, *, *]", 9, "more than 2,000,000 values"),
        ("x" * 100_000, "[*, *, *, *, *, *, *, *, *]", 4, "more than 2,000,000 values"),
        ("x", "[[[[*]]]]", 100, "nested more than"),
    ],
    ids=["many", "long", "deep"],
)
def test_aliases_cannot_make_a_small_file_huge(first, repeat, levels, said):
    text = f"- &a0 {first}\n" + "".join(f"- &a{n + 1} {repeat.replace('*', f'*a{n}')}\n" for n in range(levels))
    with pytest.raises(source.SourceError, match=said):
        source.parse(text)


@pytest.mark.parametrize(
    "proxy", ["u:secret@p:1", "http://u:[secret]@p:1", "http://secret:1/2@p:1x", "http://u:secret@p"]
)
def test_a_wrong_proxy_is_told_without_its_password(read, proxy):
    with pytest.raises(UsageError, match="write a proxy as") as raised:
        read(f"{START}http: {{proxies: '{proxy}'}}")
    assert "secret" not in str(raised.value)


def test_entries_can_share_keys_through_an_anchor(read):
    collector = read("start:\n- &a {url: https://a.org/, body: x}\n- {<<: *a, url: https://b.org/}")
    assert collector.start[1].as_sent(collector.start[1].url) == ("POST", "https://b.org/", b"x")


DAMAGE = [*":-[]{}&*!|>'\"%@#?,\\\t\n\0\x85é ", "<<", "\\u", "~", "1e999", "json: ", "blocked: ", "---\n", "!%C0%80 "]


@settings(max_examples=300)
@given(st.lists(st.tuples(st.integers(0, len(CLEAN)), st.integers(0, 9), st.sampled_from(DAMAGE)), max_size=3))
def test_a_damaged_file_loads_or_is_told_with_its_line(read, edits):
    text = CLEAN
    for at, length, piece in edits:
        text = text[:at] + piece + text[at + length :]
    try:
        told = "" if read(text).start else "no start"
    except UsageError as error:
        told = str(error)
    assert all(re.match(r".*news\.yaml:\d+: \S|and \d+ more", line) for line in told.splitlines())


def test_a_collector_is_named_for_its_file_or_host(read):
    assert [read(START).name, load("http://a.org:81/x").name, load("http://tasks/").name] == [
        "town-news",
        "a.org-81",
        "tasks-collector",
    ]


@pytest.mark.parametrize(
    ("target", "said"),
    [("a.org", "https://a.org"), ("a.org/" + "x" * 300, "https://a.org"), ("no.yaml", "No such"), (".", "directory")],
    ids=lambda text: text[:20],
)
def test_a_target_that_is_neither_file_nor_url(target, said):
    with pytest.raises(UsageError, match=said):
        load(target)


def test_an_option_changes_one_value_and_is_blamed_by_name(read):
    collector = read(START + "polite: {robots: no}")
    polite = override(collector, {"--rate": ("polite", "rate", "0.5")}).polite
    assert (polite.rate, polite.robots) == (0.5, False)
    with pytest.raises(UsageError, match=r"^--rate: "):
        override(collector, {"--concurrency": ("polite", "concurrency", "1"), "--rate": ("polite", "rate", "1e-9")})
