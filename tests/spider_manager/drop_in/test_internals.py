"""What `drop_in/internals.py` takes for granted. The crawls in the other files test the hooks at work."""

import inspect
import time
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
    ("delay", "since", "waived"),
    [(100, 90, True), (500, 90, False), (100, 1, False)],
    ids=["had its turn", "autothrottle wants longer", "let go together"],
)
def test_the_delay_is_not_served_twice(monkeypatch, delay, since, waived):
    monkeypatch.setattr(internals, "is_asyncio_available", lambda: True)
    monkeypatch.setattr(internals.asyncio, "get_event_loop", lambda: SimpleNamespace(call_soon_threadsafe=None))
    slot = Slot(1, delay, 0)
    slot.lastseen = time.monotonic() - since
    crawler = SimpleNamespace(engine=SimpleNamespace(downloader=SimpleNamespace(slots={"site.test": slot})))
    internals.Engine(crawler).waive_delay(Request("http://site.test/", meta={"download_slot": "site.test"}), gap=100)
    assert (slot.lastseen == 0) is waived
