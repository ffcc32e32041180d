"""Undoing content codings a piece at a time, so that no piece swells beyond a megabyte.

libcurl can do this itself, but gives up where browsers go on: on a label that is no coding, such as "utf-8", and on
what follows the first gzip member.
"""

import zlib
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import brotli

ACCEPTED = "gzip, deflate, br"
_NOT_ACCEPTED = ("zstd", "compress", "dcb", "dcz")
_MOST_CODINGS = 3
_PIECE = 1024**2
_MOST_PADDING = 32 * 1024**2


class CodingError(Exception):
    pass


class _Inflater:
    def __init__(self, name: str) -> None:
        self._name, self._start = name, b""
        self._stream: Any = None
        self.whole = False

    def feed(self, data: bytes) -> Iterator[bytes]:
        while data:
            if self._stream is None:
                data, self._start = self._start + data, b""
                if len(data) < 2:
                    self._start = data
                    return
                is_gzip = data.startswith(b"\x1f\x8b")
                if self.whole and not is_gzip:
                    self._start = b"--"  # browsers ignore whatever follows the last member
                    return
                is_zlib = data[0] & 0x0F == 8 and int.from_bytes(data[:2]) % 31 == 0
                bits = 31 if is_gzip or self._name == "gzip" else 15 if is_zlib else -15
                self._stream, self.whole = zlib.decompressobj(bits), False
            while not self._stream.eof and (piece := self._stream.decompress(data, _PIECE)):
                yield piece
                data = self._stream.unconsumed_tail
            if not self._stream.eof:
                return
            data, self._stream, self.whole = self._stream.unused_data, None, True


class _Brotli:
    def __init__(self) -> None:
        self._stream = brotli.Decompressor()
        self.whole = False

    def feed(self, data: bytes) -> Iterator[bytes]:
        while piece := self._stream.process(data, output_buffer_limit=_PIECE):
            yield piece
            data = b""
        self.whole = self._stream.is_finished()


class Decoder:
    """Raises CodingError."""

    def __init__(self, content_encoding: str) -> None:
        names = [name.strip().removeprefix("x-") for name in reversed(content_encoding.lower().split(","))]
        if unasked := [name for name in names if name in _NOT_ACCEPTED]:
            raise CodingError(f"the content coding {unasked[0]} was not asked for")
        self._stages = [
            _Brotli() if name == "br" else _Inflater(name) for name in names if name in ACCEPTED.split(", ")
        ]
        if len(self._stages) > _MOST_CODINGS:
            raise CodingError(f"it has more than {_MOST_CODINGS} content codings")
        self._padding = 0
        """How far the bytes between stages exceed what the body so far can account for."""

    def feed(self, data: bytes) -> Iterator[bytes]:
        pieces: Iterable[bytes] = [data]
        for position, stage in enumerate(self._stages):
            pieces = chain.from_iterable(map(stage.feed, map(self._counted, pieces) if position else pieces))
        try:
            for piece in pieces:
                self._padding -= 2 * _MOST_CODINGS * len(piece)
                yield piece
        except (zlib.error, brotli.error):
            raise CodingError("its content coding is damaged") from None

    def _counted(self, piece: bytes) -> bytes:
        """An inner coding can swallow terabytes and give nothing, which no limit on the body's size would notice."""
        self._padding += len(piece)
        if self._padding > _MOST_PADDING:
            raise CodingError("its content codings unpack to padding, as a decompression bomb does")
        return piece

    @property
    def whole(self) -> bool:
        return all(stage.whole for stage in self._stages)
