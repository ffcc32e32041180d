"""WARC 1.1 records, one gzip member each.

A body is stored with its content and transfer codings undone, and the headers that described them are renamed, so
that the record's digest is the index's `sha256` and any reader replays it.
"""

import hashlib
import os
import re
import time
import zlib
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain

from isal import isal_zlib

from longline_core import VERSION
from longline_core.errors import StoreError

_GZIP = 31
_END = b"\r\n\r\n"
_CHUNK = 1024**2
_SECRET = re.compile(rb"(?i)\n(set-cookie2?|(?:proxy-)?authentication-info|authorization)[ \t]*:[^\r\n]*")
_CODING = re.compile(rb"(?i)\n(?=(?:content-encoding|transfer-encoding|content-length)[ \t]*:)")
_VERSION = re.compile(rb"(?i)\AHTTP/[\d.]+ +(\d+) *")


def _record_id() -> bytes:
    digits = os.urandom(16).hex()
    return f"<urn:uuid:{digits[:8]}-{digits[8:12]}-4{digits[13:16]}-8{digits[17:20]}-{digits[20:]}>".encode()


@lru_cache(maxsize=4)
def _date(second: int) -> bytes:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(second)).encode()


def _whole(kind: bytes, at: float, fields: bytes, block: bytes) -> bytes:
    record = (
        b"WARC/1.1\r\nWARC-Type: %b\r\nWARC-Record-ID: %b\r\nWARC-Date: %b\r\n%b"
        b"WARC-Block-Digest: sha256:%b\r\nContent-Length: %d\r\n\r\n%b\r\n\r\n"
    ) % (kind, _record_id(), _date(int(at)), fields, hashlib.sha256(block).hexdigest().encode(), len(block), block)
    return isal_zlib.compress(record, 1, _GZIP)


def info(run: str) -> bytes:
    """The record that a part begins with."""
    block = f"software: longline/{VERSION}\r\nformat: WARC File Format 1.1\r\nisPartOf: {run}\r\n".encode()
    return _whole(b"warcinfo", time.time(), b"Content-Type: application/warc-fields\r\n", block)


def first_length(records: bytes) -> int:
    """Of the first record, as it is stored."""
    unpacker = zlib.decompressobj(_GZIP)
    unpacker.decompress(records)
    return len(records) - len(unpacker.unused_data)


def stored_head(lines: Iterable[bytes], size: int, recoded: bool) -> bytes:
    """A response's status line and headers as the archive keeps them. `recoded`: they misdescribe the stored body."""
    head = b"".join(lines)
    if head.count(b"\n") != head.count(b"\r\n"):
        head = re.sub(rb"\r?\n", b"\r\n", head)
    if not head.startswith(b"HTTP/1."):
        head = _VERSION.sub(rb"HTTP/1.1 \1 ", head)
    head = _SECRET.sub(rb"\n\1: ***", head)
    if recoded:
        head = _CODING.sub(b"\nX-Archive-Orig-", head) + b"Content-Length: %d\r\n" % size
    return head + b"\r\n"


class Exchange:
    """The two records of one request and its response."""

    __slots__ = ("_at", "_id", "_target")

    def __init__(self, url: str, at: float) -> None:
        self._target, self._at, self._id = url.encode(), at, _record_id()

    def request(self, sent: bytes) -> bytes:
        fields = b"WARC-Target-URI: %b\r\nWARC-Concurrent-To: %b\r\nContent-Type: application/http; msgtype=request\r\n"
        return _whole(b"request", self._at, fields % (self._target, self._id), sent)

    def response(self, head: bytes, body: Iterable[bytes], size: int, sha256: str) -> Iterator[bytes]:
        """The record, in pieces."""
        fields = (
            b"WARC/1.1\r\nWARC-Type: response\r\nWARC-Record-ID: %b\r\nWARC-Date: %b\r\nWARC-Target-URI: %b\r\n"
            b"WARC-Payload-Digest: sha256:%b\r\nContent-Type: application/http; msgtype=response\r\n"
            b"Content-Length: %d\r\n\r\n%b"
        ) % (self._id, _date(int(self._at)), self._target, sha256.encode(), len(head) + size, head)
        # Each call to the compressor starts a block with a code table of its own, so small pieces go in together.
        packer, waiting = isal_zlib.compressobj(1, isal_zlib.DEFLATED, _GZIP), [fields]
        for chunk in body:
            if len(waiting) > 1:
                yield packer.compress(b"".join(waiting))
                waiting = [b""]
            waiting.append(chunk)
        yield packer.compress(b"".join([*waiting, _END])) + packer.flush()


def body(member: Iterable[bytes], size: int) -> Iterator[bytes]:
    """The `size` bytes of body in a response record. Raises StoreError if the record is damaged."""
    pieces, start = _unpacked(member), b""
    for piece in pieces:
        start += piece
        if start.count(_END) >= 2:
            break
    for piece in chain(start.split(_END, 2)[2:], pieces):
        if size > 0:
            yield piece[:size]
        size -= len(piece)
    if size != -len(_END):
        raise StoreError("a WARC record does not have the length that the index gives")


def _unpacked(member: Iterable[bytes]) -> Iterator[bytes]:
    unpacker = isal_zlib.decompressobj(_GZIP)
    try:
        for packed in member:
            while piece := unpacker.decompress(packed, _CHUNK):
                yield piece
                packed = unpacker.unconsumed_tail
    except isal_zlib.error as error:  # type: ignore[misc]
        raise StoreError(f"a WARC record is damaged: {error}") from None
    if not unpacker.eof:
        raise StoreError("a WARC record is cut short")
