import hashlib
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st
from warcio.archiveiterator import ArchiveIterator

from longline_core.errors import StoreError
from longline_core.results import warc

URL = "https://a.org/"
HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\n\r\n"
chunks = st.lists(st.binary() | st.sampled_from([b"\r\n\r\n", b"WARC/1.1\r\n"]), max_size=5)


def response(pieces, exchange=None):
    body, exchange = b"".join(pieces), exchange or warc.Exchange(URL, 0)
    return b"".join(exchange.response(HEAD, pieces, len(body), hashlib.sha256(body).hexdigest()))


@given(chunks)
def test_warcio_reads_and_verifies_every_record(pieces):
    exchange = warc.Exchange(URL, 0)
    part = warc.info("run") + response(pieces, exchange) + exchange.request(b"GET / HTTP/1.1\r\nHost: a.org\r\n\r\n")
    read = [
        (record.rec_type, record.content_stream().read(), record.digest_checker.passed, record.rec_headers)
        for record in ArchiveIterator(io.BytesIO(part), check_digests="raise")
    ]
    assert [one[0] for one in read] == ["warcinfo", "response", "request"]
    assert read[1][1] == b"".join(pieces)
    assert False not in [one[2] for one in read]
    assert read[2][3]["WARC-Concurrent-To"] == read[1][3]["WARC-Record-ID"]


@given(chunks, st.integers(1, 500))
def test_a_body_comes_back_however_its_record_is_read(pieces, step):
    member, body = response(pieces), b"".join(pieces)
    assert b"".join(warc.body([member[at : at + step] for at in range(0, len(member), step)], len(body))) == body


def test_a_body_that_swells_comes_back_in_small_pieces():
    pieces = list(warc.body([response([bytes(5_000_000)])], 5_000_000))
    assert b"".join(pieces) == bytes(5_000_000)
    assert max(map(len, pieces)) <= 1024**2


def test_a_cut_damaged_or_misindexed_record_is_an_error():
    member = response([b"body"])
    damaged = member[:-8] + bytes(byte ^ 1 for byte in member[-8:])
    for packed, size in [(member, 3), (member, 5), (damaged, 4), *((member[:end], 4) for end in range(len(member)))]:
        with pytest.raises(StoreError):
            list(warc.body([packed], size))


def test_a_stored_head_describes_the_stored_body_and_holds_no_cookie():
    lines = [b"HTTP/2 200 \r\n", b"set-cookie: id=secret\n", b"content-encoding: br\r\n", b"content-length: 3\r\n"]
    assert warc.stored_head(lines, 9, recoded=True) == (
        b"HTTP/1.1 200 \r\nset-cookie: ***\r\nX-Archive-Orig-content-encoding: br\r\n"
        b"X-Archive-Orig-content-length: 3\r\nContent-Length: 9\r\n\r\n"
    )
