"""What `spider_manager/engine.py` takes for granted about Scrapy's private parts."""

import inspect

import pytest
from scrapy.core.engine import ExecutionEngine
from scrapy.crawler import Crawler

ADVICE = "Scrapy has changed: bring spider_manager/engine.py into line, or keep the version in pyproject.toml"


@pytest.mark.parametrize(
    ("owner", "name", "parameters"),
    [
        (ExecutionEngine, "_start_scheduled_requests", ["self"]),
        (ExecutionEngine, "_start_scheduled_request", ["self"]),
        (Crawler, "_create_spider", ["self", "args", "kwargs"]),
        (Crawler, "_apply_settings", ["self"]),
    ],
)
def test_private_methods_are_still_there_and_synchronous(owner, name, parameters):
    method = getattr(owner, name, None)

    assert method, ADVICE
    assert not inspect.iscoroutinefunction(method), ADVICE
    assert list(inspect.signature(method).parameters) == parameters, ADVICE


@pytest.mark.parametrize(
    ("owner", "name", "step"),
    [
        (ExecutionEngine, "_start_scheduled_requests", "if not self._start_scheduled_request():"),
        (ExecutionEngine, "_start_scheduled_request", "self._slot.scheduler.next_request()"),
        (Crawler, "crawl_async", "self._create_spider("),
        (Crawler, "crawl_async", "self._apply_settings()"),
    ],
)
def test_scrapy_still_takes_the_steps_that_the_lean_engine_stands_in_for(owner, name, step):
    assert step in inspect.getsource(getattr(owner, name)), ADVICE


def test_the_lean_engines_own_names_shadow_none_of_scrapys():
    source = inspect.getsource(ExecutionEngine)

    for name in ("wake", "watch", "crashed", "_tasks", "_handle", "_ended"):
        assert not hasattr(ExecutionEngine, name), ADVICE
        assert f"self.{name} " not in source, ADVICE
