import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from longline_core.spec import source
from longline_core.spec.model import Collector, Start, json_schema

SCHEMA = Draft202012Validator(json_schema())
URL = "https://a.org/"


def of(*values):
    return st.sampled_from(values)


def many(member):
    return member | st.lists(member, min_size=1, max_size=2)


def section(**keys):
    return st.fixed_dictionaries({}, optional={key: st.none() | values for key, values in keys.items()})


text = of("no", "007", "é😀", "null", 7, 1.5, True)
pairs = st.dictionaries(of("A", "json"), text, max_size=2)
hosts, regexes, sizes = many(of("B.org:443", "[::1]:81")), many(of(r"\d+", 2024)), of(1000, "50 MB", "1.5GiB")
bodies = section(form=pairs) | section(body=text) | section(json=of({"a": [None, 1]}, {}, [], 0, False, ""))
entries = st.builds(lambda a, b: {"url": URL, **a, **b}, bodies, section(method=of("put", "GET"), headers=pairs))
switch = st.booleans()
files = st.builds(
    lambda start, rest: {"start": start, **rest},
    many(of(URL, "HTTP://b.org/é#x") | entries),
    section(
        name=of("a", 2024),
        follow=switch | section(depth=of(0, 3), allow=regexes, hosts=hosts, patterns=many(of("a", {"json": "$.a"}))),
        files=switch | section(types=many(of(".PDF", "image/*")), deny=regexes, max_size=sizes),
        blocked=many(of({"status": 403}, {"text": 404}, {"no_json": "$.a"}, {"not_type": ["pdf"]})),
        polite=section(rate=of(0, 0.5), concurrency=of(1), robots=switch),
        retry=section(times=of(0), statuses=of([], 404)),
        http=section(headers=pairs, cookies=pairs, user_agents=many(text), proxies=many(of("socks5://u:p@p.org:1"))),
        limits=section(pages=of(1), bytes=sizes, minutes=of(0.1)),
    ),
)


@given(files)
def test_the_schema_accepts_a_good_file_and_its_data_reads_back_the_same(data):
    collector = Collector.model_validate(source.parse(json.dumps(data))[0])
    written = json.loads(json.dumps(collector.as_data()))
    assert Collector.model_validate(written) == collector
    assert SCHEMA.is_valid(data)
    assert SCHEMA.is_valid(written)


def test_the_schema_is_one_and_a_file_may_name_it():
    Draft202012Validator.check_schema(json_schema())
    assert SCHEMA.is_valid({"$schema": "schema.json", "start": URL})


@pytest.mark.parametrize(
    "keys", [{"folow": False}, {"extract": []}, {"follow": {"depth": -1}}, {"polite": {"rate": -1}}, {"start": []}]
)
def test_the_schema_flags_mistakes(keys):
    assert not SCHEMA.is_valid({"start": URL, **keys})


def test_masked_data_holds_no_header_cookie_or_proxy_password():
    http = {"headers": {"A": "secret"}, "cookies": {"b": "secret"}, "proxies": "http://secret:a@secret@p.org:1"}
    collector = Collector.model_validate({"start": {"url": URL, "headers": {"C": "secret"}}, "http": http})
    assert "secret" not in json.dumps(collector.masked())
    assert collector.masked()["http"]["proxies"] == ["http://***@p.org:1"]
    assert collector.http.headers == {"A": "secret"}


def test_named_hosts_are_all_that_the_file_spells_out():
    keys = {"follow": {"hosts": "b"}, "files": {"hosts": "c:81"}, "http": {"proxies": "http://u:p@d:82"}}
    assert Collector.model_validate({"start": URL, **keys}).named_hosts() == {"a.org", "b", "c:81", "d:82"}


@pytest.mark.parametrize(
    ("keys", "sent"),
    [
        ({}, ("GET", URL, b"")),
        ({"form": {"a": ["1", "é"]}}, ("POST", URL, b"a=1&a=%C3%A9")),
        ({"form": {"a": "1"}, "method": "get"}, ("GET", f"{URL}?a=1", b"")),
        ({"json": {}}, ("POST", URL, b"{}")),
        ({"body": "x", "method": "PUT"}, ("PUT", URL, b"x")),
    ],
)
def test_a_body_implies_post(keys, sent):
    assert Start.model_validate({"url": URL, **keys}).as_sent(URL) == sent
