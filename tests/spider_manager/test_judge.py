from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from longline_core.content.document import Document
from longline_core.records import Purpose, Request
from longline_core.scope import NOT_A_FILE, Scope
from longline_core.spec.model import Collector
from spider_manager.http.answer import Answer, Fault, TooLarge
from spider_manager.judge import LONGEST_BACKOFF, backoff, judge, retry_after

URL = "https://a.org/"
NOW = datetime(2024, 1, 1, tzinfo=UTC)


def verdict(status, headers=None, request=None, fault=None, is_html=True, **keys):
    collector, answer = Collector.model_validate({"start": URL, **keys}), Answer(fault)
    answer.status, answer.headers, answer.is_html = status, headers or {}, is_html
    answer.body.add(b"captcha")
    document = Document(URL, "text/html", answer.body.read(), True)
    try:
        return judge(request or Request(URL), answer, document, collector, Scope(collector))
    finally:
        answer.body.close()


@pytest.mark.parametrize(
    ("status", "outcome", "retry", "signal"),
    [
        (200, "saved", False, "fine"),
        (206, "failed", True, "erred"),
        (302, "failed", False, "fine"),
        (304, "failed", False, "fine"),
        (401, "blocked", False, "fine"),
        (403, "blocked", False, "fine"),
        (404, "missing", False, "fine"),
        (410, "missing", False, "fine"),
        (429, "failed", True, "throttled"),
        (500, "failed", True, "erred"),
        (503, "failed", True, "down"),
        (999, "failed", False, "erred"),
    ],
)
def test_what_a_status_means(status, outcome, retry, signal):
    found = verdict(status)
    assert (found.outcome, found.retry, found.signal) == (outcome, retry, signal)
    assert outcome == "saved" or str(status) in found.reason


def test_a_listed_404_is_retried_and_ends_missing():
    found = verdict(404, retry={"statuses": [404]})
    assert (found.outcome, found.retry) == ("missing", True)


def test_a_range_that_is_the_whole_body_is_saved():
    assert verdict(206, {b"content-range": b"bytes 0-6/7"}).outcome == "saved"


@pytest.mark.parametrize("status", [200, 404, 503])
def test_a_challenge_page_is_retried_like_a_429_whatever_its_status(status):
    found = verdict(status, blocked={"text": "CAPTCHA"})
    assert (found.outcome, found.retry, found.signal) == ("blocked", True, "throttled")


def test_a_body_cut_short_is_never_saved_but_a_huge_404_is_still_missing():
    assert verdict(200, fault=Fault("failed", "cut short", retry=True)).reason == "cut short"
    assert verdict(200, fault=TooLarge("failed", "too large")).outcome == "failed"
    assert verdict(404, fault=TooLarge("failed", "too large")).outcome == "missing"


def test_a_page_in_place_of_a_wanted_file_is_a_failure():
    assert verdict(200, request=Request(URL + "a.pdf", purpose=Purpose.FILE)).reason == NOT_A_FILE


def test_a_file_is_wanted_by_its_declared_name():
    named = {b"content-disposition": "attachment; filename=licitação 1.pdf".encode("latin-1")}
    assert verdict(200, named, is_html=False, files={"types": "pdf"}).outcome == "saved"
    assert verdict(200, named, is_html=False, files={"types": "doc"}).outcome == "refused"


def test_raw_bytes_in_a_location_are_escaped_as_they_stand():
    assert verdict(302, {b"location": b"/\xe7 %41#x"}).redirect.url == URL + "%E7%20%41"
    assert verdict(302, {b"location": b"file:///notes"}).outcome == "failed"


@pytest.mark.parametrize(
    ("locations", "hops", "reason"),
    [(["/gate", "/"] * 9, 3, "redirect loop"), ([f"/{n}" for n in range(30)], 20, "more than 20 redirects in a row")],
)
def test_a_chain_may_pass_a_cookie_gate_but_must_end(locations, hops, reason):
    request = Request(URL)
    for location in locations:
        found = verdict(302, {b"location": location.encode()}, request)
        if found.redirect is None:
            break
        request = found.redirect
    assert (len(request.chain), found.outcome, found.reason) == (hops, "failed", reason)


def test_backoff_doubles():
    assert [backoff(0.5, attempts, 0) for attempts in (1, 2, 3)] == [0.5, 1, 2]


@given(st.floats(0, 3600), st.integers(1, 101), st.floats(0, 1))
def test_backoff_never_shrinks_or_runs_away(first, attempts, chance):
    wait = backoff(first, attempts, chance)
    assert first <= wait <= backoff(first, attempts + 1, chance) <= max(first, LONGEST_BACKOFF) * 1.1


@pytest.mark.parametrize(
    ("value", "sent_at", "seconds"),
    [
        ("120", "", 120),
        ("1.5", "", 1.5),
        ("9" * 400, "", 1e7),
        ("Mon, 01 Jan 2024 00:01:00 GMT", "", 60),
        ("Mon Jan  1 00:01:00 2024", "nonsense", 60),
        ("Mon, 01 Jan 2001 00:00:30 GMT", "Mon, 01 Jan 2001 00:00:00 GMT", 30),
        ("Mon, 01 Jan 2001 00:00:30 GMT", "", 0),
        *((value, "", 0) for value in ("", "-5", "nan", "²", "soon")),
    ],
    ids=lambda value: str(value)[:30],
)
def test_retry_after_goes_by_the_sites_own_clock(value, sent_at, seconds):
    assert retry_after(value, sent_at, NOW) == seconds


dates = st.lists(
    st.sampled_from(["Mon,", "1", "Jan", "9999", "0", "23:59:59", "1.2", ":", ",", "-", "-2359", "+" + "9" * 30, "GMT"])
).map(" ".join)


@given(dates, dates)
def test_any_retry_after_is_a_bounded_wait(value, sent_at):
    assert 0 <= retry_after(value, sent_at, NOW) <= 1e7
