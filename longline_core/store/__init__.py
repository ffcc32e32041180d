"""Where results are kept. An object is there whole or not at all, and stays there once `put` has returned."""

import hashlib
import os
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path

import obstore
from obstore.exceptions import AlreadyExistsError

from longline_core.errors import StoreError, UsageError
from longline_core.store.bucket import Bucket
from longline_core.store.folder import Folder

CHUNK = 4 * 1024**2
PART = 8 * 1024**2
"""S3 wants at least 5 MiB in each part of an upload, and at most 10,000 parts."""
MAX_OBJECT = 10_000 * PART
_SMALL = 256 * 1024


class Store:
    """Paths are relative, with forward slashes. Every fault is a StoreError."""

    def __init__(self, location: str | Path) -> None:
        """A folder, or `s3://bucket/prefix`. Anything else is a UsageError. Nothing is touched yet."""
        self._place: Bucket | Folder
        if str(location).startswith("s3:"):
            self._place = Bucket(str(location))
        elif re.match(r"[A-Za-z][A-Za-z0-9+]*://", str(location)):
            raise UsageError("LONGLINE_STORE must be a folder, or s3://bucket/prefix")
        else:
            self._place = Folder(Path(location))

    def locate(self, path: str = "") -> str:
        """Where a user finds it."""
        return self._place.locate(path)

    def put(self, path: str, chunks: Iterable[bytes]) -> tuple[int, str]:
        """Returns the object's size and SHA-256. If `chunks` raises, the upload is aborted."""
        digest, rest, head = hashlib.sha256(), iter(chunks), bytearray()
        with self._place.explained():
            for chunk in rest:
                if len(head) + len(chunk) > PART:
                    size = self._upload(path, chain([bytes(head), chunk], rest), digest.update)
                    break
                head += chunk
            else:
                size = len(head)
                digest.update(head)
                obstore.put(self._place.for_writing(large=size > _SMALL), path, bytes(head), use_multipart=False)
            self._place.sync(path)
        return size, digest.hexdigest()

    def _upload(self, path: str, chunks: Iterable[bytes], note: Callable[[bytes], None]) -> int:
        size, objects = 0, self._place.for_writing(large=True)
        with obstore.open_writer(objects, path, buffer_size=PART, max_concurrency=2) as stream:
            for chunk in chunks:
                if (size := size + len(chunk)) > MAX_OBJECT:
                    raise StoreError(f"{self.locate(path)} would be larger than {MAX_OBJECT // 1024**3} GiB")
                note(chunk)
                for at in range(0, len(chunk), PART):  # one write starts all of its parts at once
                    stream.write(chunk[at : at + PART])
        return size

    def create(self, path: str, content: bytes) -> bool:
        """Stores it unless something is there already, and says whether it did.

        A try whose answer was lost is repeated, so False may mean that this very content is there.
        """
        with self._place.explained():
            try:
                obstore.put(self._place.for_writing(large=len(content) > _SMALL), path, content, mode="create")
            except AlreadyExistsError:
                return False
            self._place.sync(path)
        return True

    def get(self, path: str) -> bytes | None:
        """None if there is no such object."""
        with self._place.explained():
            objects = self._place.objects()
            try:
                return bytes(obstore.get(objects, path).bytes())
            except FileNotFoundError as error:
                if "<Code>NoSuchBucket<" in str(error):
                    raise
                return None

    def read(self, path: str, offset: int, length: int) -> Iterator[bytes]:
        with self._place.explained():
            objects = self._place.objects()
            for start in range(offset, offset + length, CHUNK):
                yield bytes(obstore.get_range(objects, path, start=start, end=min(start + CHUNK, offset + length)))

    def paths(self, prefix: str) -> list[str]:
        """Every object below `prefix`, sorted."""
        with self._place.explained():
            return sorted(found["path"] for batch in obstore.list(self._place.objects(), prefix) for found in batch)

    def folders(self, prefix: str = "") -> list[str]:
        """The names of the folders just below `prefix`."""
        if not self.exists():
            return []
        with self._place.explained():
            found = obstore.list_with_delimiter(self._place.objects(), prefix or None)["common_prefixes"]
            return sorted(path.rpartition("/")[2] for path in found)

    def exists(self) -> bool:
        """False for a folder that the first `put` will make. Nothing makes a bucket, so a missing one is a fault."""
        return self._place.exists()

    def prune(self, prefix: str, keep: Iterable[str] = ()) -> None:
        """Deletes what is below `prefix`, but for `keep`."""
        with self._place.explained():
            self._place.prune(prefix, set(keep))

    def check(self) -> None:
        """Raises StoreError unless an object can be stored."""
        probe = f"_work/probe-{os.urandom(6).hex()}"
        self.put(f"{probe}/probe", [b"probe"])
        self.prune(probe)
