from link_generator.generator import BATCH
from link_generator.starts import Starts
from longline_core.records import Request
from longline_core.spec.model import Collector
from tests.pipeline import pages


def test_a_long_list_is_fed_whole_and_its_repeats_once(pipeline):
    state = pipeline.runs.state(pipeline.open(pages(2 * BATCH + 5) + pages(3)))
    assert (state.cursor, state.known, state.total) == (2 * BATCH + 8, 2 * BATCH + 5, 2 * BATCH + 5)


def test_a_generator_with_a_stale_cursor_feeds_nothing(pipeline):
    run = pipeline.open(pages(2))
    assert not pipeline.runs.feed(run, 0, [Request("http://site.test/stale")])
    assert pipeline.runs.state(run).known == 2


def test_each_form_of_start_entry_becomes_its_request():
    url = "http://site.test/?a=1"
    start = [
        {"url": url, "form": {"q": ["ç", "x y"]}},
        {"url": url, "method": "get", "form": {"q": "&"}},
        {"url": url, "method": "put", "json": {"n": 1}},
    ]
    made = Starts(Collector.model_validate({"start": start})).take(0, 9)
    assert [(request.method, request.url, request.body) for request in made] == [
        ("POST", url, b"q=%C3%A7&q=x+y"),
        ("GET", f"{url}&q=%26", b""),
        ("PUT", url, b'{"n":1}'),
    ]
