"""A response's body: in memory while it is small, and in a nameless file beyond that."""

import hashlib
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from typing import IO, ClassVar

IN_MEMORY = 4 * 1024**2
ALL_IN_MEMORY = 64 * 1024**2
_CHUNK = 1024**2


class Body:
    __slots__ = ("_chunks", "_file", "size")
    _held: ClassVar[list[int]] = [0]
    """Bytes in the memory of all bodies. A list, since setting a class's attribute empties its method cache."""

    def __init__(self) -> None:
        self._chunks: list[bytes] = []
        self._file: IO[bytes] | None = None
        self.size = 0

    def add(self, chunk: bytes) -> None:
        """Raises OSError if the disk will not take it."""
        if self._file is None and (self.size + len(chunk) > IN_MEMORY or self._held[0] > ALL_IN_MEMORY):
            self._file = tempfile.TemporaryFile()  # noqa: SIM115
            self._held[0] -= self.size
            chunks, self._chunks = self._chunks, []
            self._file.writelines(chunks)
        self.size += len(chunk)
        if self._file is None:
            self._held[0] += len(chunk)
            self._chunks.append(chunk)
        else:
            self._file.write(chunk)
            self._file.flush()

    def read(self) -> bytes:
        if self._file:
            self._file.seek(0)
            return self._file.read()
        self._chunks = [b"".join(self._chunks)]
        return self._chunks[0]

    def chunks(self) -> Iterable[bytes]:
        if self._file is None:
            return [self.read()]
        self._file.seek(0)
        return iter(partial(self._file.read, _CHUNK), b"")

    def sha256(self) -> str:
        digest = hashlib.sha256()
        for chunk in self.chunks():
            digest.update(chunk)
        return digest.hexdigest()

    def close(self) -> None:
        if self._file:
            with suppress(OSError):
                self._file.close()
        else:
            self._held[0] -= self.size
        self._chunks, self._file, self.size = [], None, 0
