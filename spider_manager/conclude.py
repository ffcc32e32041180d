"""From a visit and its answer to what is published and settled."""

import asyncio
import random
from contextlib import nullcontext, suppress
from datetime import UTC, datetime

from msgspec.structs import replace
from selectolax.lexbor import SelectolaxError

from longline_core.content import media
from longline_core.content.document import Document
from longline_core.content.links import TooManyLinks
from longline_core.content.sitemaps import NotASitemap
from longline_core.errors import RedisUnavailable, StoreError
from longline_core.frontier.leases import LONGEST_WAIT, Report
from longline_core.frontier.scripts import offer, to_json
from longline_core.records import ROBOTS_REASON, Level, LogLine, Purpose, printable
from spider_manager import discover
from spider_manager.archive import archive, row_for
from spider_manager.deadline import Deadline, TookTooLong, bounded_memory
from spider_manager.http.answer import Answer, HandBack
from spider_manager.judge import Verdict, backoff, judge, retry_after
from spider_manager.served_run import COOKIE_FACT, MAX_PAGE_SIZE
from spider_manager.visit import Conclusion, Visit


async def conclude(visit: Visit, answer: Answer) -> Conclusion:
    try:
        if isinstance(answer.fault, HandBack):
            raise answer.fault
        return await _conclude(visit, answer)
    except HandBack as back:
        wait, trouble = back.wait, back.trouble
    except StoreError as error:
        wait, trouble = 5, str(error)
    except OSError as error:
        wait, trouble = 5, f"a large body cannot be read back from disk: {error.strerror}"
    if trouble:
        with suppress(RedisUnavailable):
            await asyncio.to_thread(visit.run.trouble, trouble)
    conclusion = hand_back(visit, wait)
    conclusion.report.signal = "fine" if answer.sent else None
    return conclusion


def hand_back(visit: Visit, wait: float = 0) -> Conclusion:
    return Conclusion(visit.run, Report(visit.lease.token, again=to_json(visit.request), wait=wait * 1000))


async def _conclude(visit: Visit, answer: Answer) -> Conclusion:
    run, request = visit.run, visit.request
    conclusion, verdict = _read(visit, answer)
    report, attempts = conclusion.report, request.attempts + (verdict.signal is not None)
    report.signal, report.retried = verdict.signal, request.attempts > 0
    if verdict.signal == "fine":
        report.latency = answer.latency * 1000 or None
    elif verdict.signal:
        report.cause = printable(verdict.reason or "")
    if answer.cookies:
        report.facts = {**(report.facts or {}), **{COOKIE_FACT + key: line for key, line in answer.cookies.items()}}
    if verdict.outcome in ("failed", "blocked") and (asked := answer.header(b"retry-after")):
        wait = retry_after(asked, answer.header(b"date"), datetime.now(UTC))
        report.retry_after = wait * 1000 or None
        if wait > LONGEST_WAIT:
            verdict.retry, verdict.reason = False, f"{verdict.reason}, with a Retry-After of more than an hour"

    if verdict.retry and attempts <= run.collector.retry.times:
        report.again = to_json(replace(request, attempts=attempts, turn=visit.turn + 1))
        report.wait = backoff(run.collector.retry.backoff, attempts, random.random()) * 1000
        conclusion.line = LogLine.now("info", run.worker, f"will retry {request.url}: {verdict.reason}")
        return conclusion

    report.outcome = verdict.outcome
    if verdict.redirect:
        report.redirect = offer(request)[0], offer(verdict.redirect)
    if verdict.reason:
        conclusion.line = _line(visit, verdict)
    if request.purpose is Purpose.SITEMAP:
        if verdict.outcome in ("failed", "blocked", "refused") and verdict.reason != ROBOTS_REASON:
            report.alert = printable(f"The sitemap {request.url[:300]} was not read: {verdict.reason}.")
        return conclusion
    conclusion.row = row = row_for(visit, answer, verdict, attempts)
    if answer.fault is None and verdict.outcome != "refused":
        conclusion.records = await archive(visit, answer, row)
        report.size, report.published = answer.body.size * (verdict.outcome == "saved"), len(conclusion.records)
    return conclusion


def _read(visit: Visit, answer: Answer) -> tuple[Conclusion, Verdict]:
    """Everything whose cost a site decides. If it goes wrong, the page fails and none of its links count."""
    conclusion = Conclusion(visit.run, Report(visit.lease.token))
    try:
        with Deadline(), bounded_memory() if visit.run.builds_trees else nullcontext():
            return conclusion, _judge_and_discover(visit, answer, conclusion)
    except (TookTooLong, TooManyLinks, NotASitemap) as error:
        reason = str(error)
    except (MemoryError, SelectolaxError, RecursionError):
        reason = "reading it took too much memory, or it is nested too deep"
    except BaseException as error:  # a panic in a Rust parser is no Exception
        reason = f"longline could not read it: {error!r}"[:300]
    return Conclusion(visit.run, Report(visit.lease.token)), Verdict("failed", reason)


def _judge_and_discover(visit: Visit, answer: Answer, conclusion: Conclusion) -> Verdict:
    run, request, follow = visit.run, visit.request, visit.run.collector.follow
    content_type, document = answer.header(b"content-type"), None
    readable = answer.fault is None and answer.body.size <= MAX_PAGE_SIZE
    has_links = run.scope.wants_links and (answer.is_html or bool(follow and follow.patterns))
    if readable and (has_links or run.collector.blocked) and (answer.is_html or _is_text(content_type, answer)):
        document = Document(request.url, content_type, answer.body.read(), answer.is_html)
    verdict = judge(request, answer, document, run.collector, run.scope)
    saved = verdict.outcome == "saved"
    if request.purpose is Purpose.START and not request.refusal:
        discover.from_start(visit, saved, conclusion)
        if saved and readable and not answer.is_html and follow and follow.sitemaps:
            discover.from_start_file(visit, answer.body.read(), conclusion)
    elif follow and follow.sitemaps and request.purpose is Purpose.LINK:
        discover.from_robots(visit, conclusion)
    if saved and request.purpose is Purpose.SITEMAP:
        discover.from_sitemap(visit, answer.body.read(), conclusion)
    elif saved and document and has_links:
        discover.from_page(visit, document, conclusion)
    return verdict


def _is_text(content_type: str, answer: Answer) -> bool:
    return media.is_text(content_type) if content_type else media.begins_like_text(answer.body.read())


def _line(visit: Visit, verdict: Verdict) -> LogLine:
    went_wrong = verdict.outcome in ("failed", "blocked") and verdict.reason != ROBOTS_REASON
    level: Level = "warning" if went_wrong else "info"
    return LogLine.now(level, visit.run.worker, f"{verdict.outcome} {visit.request.url}: {verdict.reason}")
