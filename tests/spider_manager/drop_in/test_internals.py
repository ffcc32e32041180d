"""What `drop_in/internals.py` takes for granted. The crawls in the other files test the hooks at work."""

import inspect
from types import SimpleNamespace

import pytest
from scrapy import Request
from scrapy.core.downloader import Slot, _start_delay_countdown
from scrapy.core.engine import ExecutionEngine

from spider_manager.drop_in import internals


def test_the_engine_passes_each_request_through_the_hooked_methods_in_order():
    source = inspect.getsource(ExecutionEngine._start_scheduled_request)
    places = [source.index(f"self.{name}") for name in ("_download(", "_handle_downloader_output", "_remove_request")]
    assert places == sorted(places)


def test_a_requests_own_delay_is_read():
    request = Request("http://site.test/", meta={"delay": 3600})
    _start_delay_countdown(request)
    assert 0 < internals.delay_left(request) <= 3600
    assert internals.delay_left(Request("http://site.test/")) <= 0


@pytest.mark.parametrize(
    ("delay", "arrivals", "then"),
    [
        (100, ["page", "page"], 80),
        (100, ["page", "media"], 100),
        (100, ["media", "page"], 100),
        (500, ["page"], 500),
    ],
)
def test_only_a_request_that_had_its_turn_is_spared_the_downloaders_delay(monkeypatch, delay, arrivals, then):
    monkeypatch.setattr(internals, "is_asyncio_available", lambda: True)
    monkeypatch.setattr(internals.asyncio, "get_event_loop", lambda: SimpleNamespace(call_soon_threadsafe=None))
    slot = Slot(1, delay, 0)
    downloader = SimpleNamespace(slots={"site.test": slot})
    engine = internals.Engine(SimpleNamespace(engine=SimpleNamespace(downloader=downloader)))
    for kind in arrivals:
        request = Request(f"http://site.test/{kind}", meta={"download_slot": "site.test"})
        engine.pace(request, 100, had_turn=lambda request: request.url.endswith("page"))
        slot.queue.append((request, None))
    assert slot.download_delay() == then
