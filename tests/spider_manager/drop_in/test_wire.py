import json
from collections import Counter, OrderedDict, defaultdict, deque
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple
from uuid import UUID
from zoneinfo import ZoneInfo

import attrs
import pytest
from pydantic import BaseModel
from scrapy import Field, Item, Request, Spider
from scrapy.http import Headers
from scrapy.link import Link

from spider_manager.drop_in import wire
from spider_manager.drop_in.errors import CannotTravel

SPIDER, URL = Spider("any"), "http://site.test/"


class Book(Item):
    title = Field()


class Colour(StrEnum):
    RED = "red"


class Point(NamedTuple):
    x: int


class Model(BaseModel):
    at: date


@attrs.define
class Defined:
    _hidden: int


@dataclass(frozen=True, slots=True)
class Price:
    amount: Decimal
    tags: set = field(default_factory=set)


@pytest.mark.parametrize(
    "value",
    [
        [None, True, 2**80, float("inf"), "\ud800é", b"\0\xff", bytearray(b"x"), ""],
        {1: (2,), (3, 4): frozenset({5}), None: {6}},
        {"$": ["bytes", "AA=="]},
        [OrderedDict(a=1), Counter("aab"), defaultdict(list, a=[1]), deque([1], 3), Headers({"A": ["1", "2"]})],
        [datetime(2020, 10, 25, 2, 30, fold=1, tzinfo=ZoneInfo("Europe/Paris")), datetime.min],  # noqa: DTZ901
        [date(2020, 1, 2), time(3, 4), timedelta(-1, 2, 3), Decimal("1.10"), UUID(int=1), Path("a/b")],
        [Book(title=Price(Decimal(1), {"a"})), Colour.RED, Point(1), Model(at=date.min), Defined(1), Link(URL, "x")],
    ],
)
def test_a_value_arrives_as_it_was_sent(value):
    arrived = wire.decode(wire.encode(Request(URL, meta={"value": value}), SPIDER), SPIDER).meta["value"]
    assert (arrived, repr(arrived)) == (value, repr(value))


def test_every_attribute_of_a_request_arrives():
    options = {"method": "PUT", "body": b"\xff", "headers": {"A": [b"\xe9", b"2"], "B": None}, "cookies": {"c": 1}}
    request = Request(URL, encoding="latin-1", priority=-3, dont_filter=True, flags=["f"], **options)
    assert wire.decode(wire.encode(request, SPIDER), SPIDER).to_dict() == request.to_dict()


def test_what_cannot_travel_is_named():
    @dataclass
    class Local:
        pass

    loop = []
    loop.append(loop)
    for value, said in [(object(), r"cb_kwargs\['a'\] is a builtins.object"), (Local(), "top of"), (loop, "themsel")]:
        with pytest.raises(CannotTravel, match=said):
            wire.encode(Request(URL, cb_kwargs={"a": value}), SPIDER)


@pytest.mark.parametrize(
    "fields",
    [
        {"callback": "renamed"},
        {"_class": "builtins.dict"},
        {"meta": {"$": ["record", "builtins:object", []]}},
        {"meta": {"$": ["record", "gone:Book", []]}},
    ],
)
def test_what_cannot_be_rebuilt_names_its_url(fields):
    with pytest.raises(CannotTravel, match=URL):
        wire.decode(json.dumps({"url": URL, "headers": {}, **fields}), SPIDER)


@pytest.mark.parametrize(
    ("url", "host"),
    [("https://me:x@Site.test:443/a", "site.test"), ("http://site.test:81", "site.test:81"), ("data:,x", "")],
)
def test_a_host_is_spelt_as_collectors_spell_it(url, host):
    assert wire.host_of(Request(url)) == host
