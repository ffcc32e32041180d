"""Where results are kept. An object is there whole or not at all, and stays there once `put` has returned."""

import hashlib
import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import obstore
from obstore.exceptions import AlreadyExistsError, BaseError
from obstore.store import LocalStore

from longline_core.errors import StoreError

CHUNK = 4 * 1024**2


class Store:
    """Paths are relative, with forward slashes. Every fault is a StoreError."""

    def __init__(self, location: str | Path) -> None:
        self._folder = Path(location)

    def locate(self, path: str = "") -> str:
        """Where a user finds it."""
        return str(self._folder / path)

    @contextmanager
    def _objects(self, create: bool = False) -> Iterator[LocalStore]:
        try:
            if create:
                self._folder.mkdir(parents=True, exist_ok=True)
            yield LocalStore(self._folder)
        except (OSError, BaseError) as error:
            cause = re.search(r"[^:\n]+(?= \(os error)", str(error))
            said = cause[0].strip() if cause else getattr(error, "strerror", None) or str(error).partition("\n")[0]
            raise StoreError(f"the store at {self._folder} cannot be used: {said}") from error

    def put(self, path: str, chunks: Iterable[bytes]) -> tuple[int, str]:
        """Returns the object's size and SHA-256."""
        size, digest = 0, hashlib.sha256()
        with self._objects(create=True) as objects:
            with obstore.open_writer(objects, path, buffer_size=CHUNK, max_concurrency=2) as stream:
                for chunk in chunks:
                    size += len(chunk)
                    digest.update(chunk)
                    stream.write(chunk)
            self._sync(path)
        return size, digest.hexdigest()

    def create(self, path: str, content: bytes) -> bool:
        """Stores it unless something is there already, and says whether it did."""
        with self._objects(create=True) as objects:
            try:
                obstore.put(objects, path, content, mode="create")
            except AlreadyExistsError:
                return False
            self._sync(path)
        return True

    def _sync(self, path: str) -> None:
        """obstore leaves this to the system, and a power cut would lose what the bus has let go of."""
        for place in [Path(path), *Path(path).parents]:
            descriptor = os.open(self._folder / place, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)

    def get(self, path: str) -> bytes | None:
        """None if there is no such object."""
        with self._objects() as objects:
            try:
                return bytes(obstore.get(objects, path).bytes())
            except FileNotFoundError:
                return None

    def read(self, path: str, offset: int, length: int) -> Iterator[bytes]:
        with self._objects() as objects:
            for start in range(offset, offset + length, CHUNK):
                yield bytes(obstore.get_range(objects, path, start=start, end=min(start + CHUNK, offset + length)))

    def paths(self, prefix: str) -> list[str]:
        """Every object below `prefix`, sorted."""
        with self._objects() as objects:
            return sorted(found["path"] for found in obstore.list(objects, prefix).collect())

    def folders(self, prefix: str = "") -> list[str]:
        """The names of the folders just below `prefix`."""
        if not self.exists():
            return []
        with self._objects() as objects:
            found = obstore.list_with_delimiter(objects, prefix or None)["common_prefixes"]
            return sorted(path.rpartition("/")[2] for path in found)

    def exists(self) -> bool:
        return os.path.exists(self._folder)  # noqa: PTH110 (Path.exists raises where a folder is forbidden)

    def prune(self, prefix: str, keep: Iterable[str] = ()) -> None:
        """Deletes what is below `prefix`, but for `keep`. obstore would not list what a killed upload left."""
        kept, top = {self._folder / path for path in keep}, self._folder / prefix
        with self._objects():
            if not kept:
                shutil.rmtree(top, ignore_errors=True)
                return
            for place in sorted(top.rglob("*"), reverse=True):
                if place.is_file() and place not in kept:
                    place.unlink(missing_ok=True)
                elif place.is_dir():
                    with suppress(OSError):
                        place.rmdir()

    def check(self) -> None:
        """Raises StoreError unless an object can be stored."""
        probe = f"_work/probe-{os.urandom(6).hex()}"
        self.put(f"{probe}/probe", [b"probe"])
        self.prune(probe)
