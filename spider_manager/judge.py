"""What an answer means for its request. Pure decisions."""

import http
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from urllib.parse import quote

from longline_core import urls
from longline_core.content import markers, media
from longline_core.content.document import Document
from longline_core.frontier.leases import Signal
from longline_core.records import Outcome, Purpose, Request
from longline_core.scope import MAX_HOPS, NOT_A_FILE, Scope
from longline_core.spec.model import Collector
from spider_manager.http.answer import Answer, Fault, TooLarge

REDIRECTS = (301, 302, 303, 307, 308)
LONGEST_BACKOFF = 300
_RETURNS = 2
"""How often a chain may ask for the same URL: a cookie gate comes back once."""
_ASCII = bytes(range(128))
_PHRASES = {status.value: status.phrase for status in http.HTTPStatus}
_SIGNALS: dict[int, Signal] = {429: "throttled", 502: "down", 503: "down", 504: "down"}


@dataclass(slots=True)
class Verdict:
    outcome: Outcome
    reason: str | None = None
    retry: bool = False
    """The outcome stands only if no retry is left."""
    signal: Signal | None = "fine"
    redirect: Request | None = None


def judge(request: Request, answer: Answer, document: Document | None, collector: Collector, scope: Scope) -> Verdict:
    """`document` is the body, if it is text and the collector has `blocked` markers."""
    status, fault = answer.status, answer.fault
    # An error or a redirect means the same however large its body is.
    if isinstance(fault, Fault) and not (isinstance(fault, TooLarge) and status >= 300):
        return Verdict(fault.outcome, fault.reason, fault.retry, fault.signal)
    if collector.blocked and (
        marker := markers.first_match(collector.blocked, status, answer.header(b"content-type"), document)
    ):
        return Verdict("blocked", f"it matches the blocked rule {marker}", retry=True, signal="throttled")
    if status in REDIRECTS:
        return _redirect(request, answer, scope)
    if status >= 300:
        outcome: Outcome = "missing" if status in (404, 410) else "blocked" if status in (401, 403) else "failed"
        signal = _SIGNALS.get(status, "erred" if status >= 500 else "fine")
        return Verdict(outcome, status_reason(status), status in collector.retry.statuses, signal)
    if status in collector.retry.statuses:
        return Verdict("failed", status_reason(status), retry=True)
    if status == 206 and not _is_whole_range(answer):
        return Verdict("failed", "HTTP 206: the site sent only a part of it", retry=True, signal="erred")
    if answer.is_html and request.purpose is Purpose.FILE:
        return Verdict("failed", NOT_A_FILE)
    filename = "" if answer.is_html else media.filename(request.url, answer.header(b"content-disposition")) or ""
    unwanted = scope.unwanted(request, answer.is_html, answer.header(b"content-type"), filename)
    return Verdict("refused", unwanted) if unwanted else Verdict("saved")


def _redirect(request: Request, answer: Answer, scope: Scope) -> Verdict:
    url = location(answer, request.url)
    if url is None:
        return Verdict("failed", f"HTTP {answer.status} with no http(s) Location")
    target = scope.redirect(request, url, answer.status)
    if target.chain.count(target.id) >= _RETURNS:
        return Verdict("failed", "redirect loop")
    if len(target.chain) > MAX_HOPS:
        return Verdict("failed", f"more than {MAX_HOPS} redirects in a row")
    return Verdict("redirected", redirect=target)


def _is_whole_range(answer: Answer) -> bool:
    return answer.header(b"content-range") == f"bytes 0-{answer.body.size - 1}/{answer.body.size}"


def location(answer: Answer, base: str) -> str | None:
    """Bytes beyond ASCII are escaped as they stand, as browsers do."""
    value = answer.headers.get(b"location")
    return urls.fetchable(quote(value, safe=_ASCII), base) if value else None


def status_reason(status: int) -> str:
    return f"HTTP {status} {_PHRASES.get(status, '')}".rstrip()


def backoff(first: float, attempts: int, chance: float) -> float:
    """Seconds to wait after that many tries. `chance`, from 0 to 1, adds up to a tenth, to spread retries out."""
    return float(min(first * 2 ** (attempts - 1), max(first, LONGEST_BACKOFF)) * (1 + chance / 10))


def retry_after(value: str, sent_at: str, now: datetime) -> float:
    """Seconds. A date is measured from the response's own, since the site's clock may differ from ours."""
    if value.isascii() and value.replace(".", "", 1).isdigit():
        return min(float(value), 1e7)
    until = _date(value)
    return min(max((until - (_date(sent_at) or now)).total_seconds(), 0), 1e7) if until else 0


def _date(text: str) -> datetime | None:
    try:
        date = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return None
    return date if date.tzinfo else date.replace(tzinfo=UTC)
