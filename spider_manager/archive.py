"""A response's row in the index, and its records in the archive."""

import asyncio
import itertools
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from longline_core.bus import MAX_RECORDS
from longline_core.content import media
from longline_core.errors import RedisUnavailable
from longline_core.records import Row, printable
from longline_core.results import warc
from spider_manager.http.answer import Answer, HandBack
from spider_manager.judge import Verdict
from spider_manager.visit import Visit

# The fastest gzip makes data that does not compress a little larger, and the heads take room too.
INLINE = MAX_RECORDS * 7 // 8


def row_for(visit: Visit, answer: Answer, verdict: Verdict, attempts: int) -> Row:
    request = visit.request
    row = Row(
        url=request.url,
        method=request.method,
        params=request.params or "{}",
        parent=request.parent or None,
        depth=request.depth,
        outcome=verdict.outcome,
        reason=verdict.reason and printable(verdict.reason),
        status=answer.status or None,
        attempts=attempts,
        fetched_at=int((answer.began or time.time()) * 1e6),
        worker=visit.run.worker,
        request=request.id,
        token=int(visit.lease.token),
        seconds=round(answer.seconds, 6) if answer.sent else None,
    )
    if answer.status:
        row.content_type = answer.header(b"content-type") or None
        row.etag, row.last_modified = answer.header(b"etag") or None, answer.header(b"last-modified") or None
    if verdict.outcome == "saved":
        row.kind = "page" if answer.is_html else "file"
        row.filename = media.filename(request.url, answer.header(b"content-disposition"))
    return row


async def archive(visit: Visit, answer: Answer, row: Row) -> bytes:
    """Completes the row, and returns the records to send with it: none if they were stored as a part of their own.

    Raises StoreError, OSError or HandBack.
    """
    row.warc_run, row.size = visit.run.id, answer.body.size
    if row.size + len(answer.sent) + sum(map(len, answer.head)) > INLINE:
        await asyncio.to_thread(_store_apart, visit, answer, row)
        return b""
    request, response = _records(answer, row, answer.body.chunks)
    records = b"".join([request, *response])
    row.offset, row.length = len(request), len(records) - len(request)
    return records


def _records(answer: Answer, row: Row, chunks: Callable[[], Iterable[bytes]]) -> tuple[bytes, Iterator[bytes]]:
    row.sha256, size = answer.body.sha256(), answer.body.size
    recoded = b"content-encoding" in answer.headers or b"transfer-encoding" in answer.headers
    exchange = warc.Exchange(row.url, answer.began)
    head = warc.stored_head(answer.head, size, recoded)
    return exchange.request(answer.sent), exchange.response(head, chunks(), size, row.sha256)


def _store_apart(visit: Visit, answer: Answer, row: Row) -> None:
    def chunks() -> Iterator[bytes]:
        for chunk in answer.body.chunks():
            if visit.abandoned:
                raise HandBack
            yield chunk

    request, response = _records(answer, row, chunks)
    opening, folder = warc.info(visit.run.id) + request, visit.run.folder
    part = folder.add_warc(itertools.chain([opening], response))
    row.warc, row.part_size, row.part_sha256 = part.path, part.size, part.sha256
    row.offset, row.length = len(opening), part.size - len(opening)
    folder.sweep()
    with suppress(RedisUnavailable):
        visit.run.trouble("")
