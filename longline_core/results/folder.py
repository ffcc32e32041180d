"""A run's place in the store: `COLLECTOR/RUN/`, and `_work/RUN/` until it is sealed."""

import os
import re
import time
from collections.abc import Iterable

import msgspec

from longline_core.errors import LonglineError, StoreError
from longline_core.records import LogLine, Part
from longline_core.results.manifest import FORMAT, Manifest
from longline_core.store import Store

RUN_ID = re.compile(r"\d{8}-\d{6}-\d{3}[0-9a-f]{5}")
LOG = "log.jsonl"
_MANIFEST = "manifest.json"


def unique_name() -> str:
    """For runs and parts. Names sort by the time that they were made, in UTC."""
    second, millisecond = divmod(time.time_ns() // 10**6, 1000)
    return f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime(second))}-{millisecond:03}{os.urandom(3).hex()[:5]}"


class RunFolder:
    """Paths that go in and come out are relative to the run's folder."""

    def __init__(self, store: Store, collector: str, run: str) -> None:
        self.store, self.run = store, run
        self._top = f"{collector}/{run}"
        self._work = f"_work/{run}"

    @classmethod
    def all(cls, store: Store) -> list["RunFolder"]:
        """Sealed or not, newest first."""
        collectors = (name for name in store.folders() if not name.startswith("_") and name != "tasks")
        found = [cls(store, name, run) for name in collectors for run in store.folders(name) if RUN_ID.fullmatch(run)]
        return sorted(found, key=lambda folder: folder.run, reverse=True)

    @property
    def location(self) -> str:
        return self.store.locate(self._top)

    def put(self, path: str, chunks: Iterable[bytes]) -> Part:
        return Part(path, *self.store.put(f"{self._top}/{path}", chunks))

    def add_warc(self, chunks: Iterable[bytes]) -> Part:
        """Under a name that is never used again."""
        return self.put(f"warc/{unique_name()}{os.urandom(4).hex()}.warc.gz", chunks)

    def add_work(self, rows: bytes) -> None:
        self.store.put(f"{self._work}/{unique_name()}{os.urandom(4).hex()}.parquet", [rows])

    def work_files(self) -> list[str]:
        return [path.rpartition("/")[2] for path in self.store.paths(self._work)] if self.store.exists() else []

    def work(self, name: str) -> bytes:
        return self._must_get(f"{self._work}/{name}")

    def get(self, path: str) -> bytes:
        return self._must_get(f"{self._top}/{path}")

    def read(self, path: str, offset: int, length: int) -> Iterable[bytes]:
        return self.store.read(f"{self._top}/{path}", offset, length)

    def _must_get(self, path: str) -> bytes:
        content = self.store.get(path)
        if content is None:
            raise StoreError(f"{self.store.locate(path)} is missing from the store")
        return content

    def manifest(self) -> Manifest | None:
        """None until the run is sealed."""
        stored = self.store.get(f"{self._top}/{_MANIFEST}") if self.store.exists() else None
        if not stored:  # a power cut before the sync can leave it empty
            return None
        try:
            if msgspec.json.decode(stored)["format"] > FORMAT:
                raise LonglineError(f"{self.location} was stored by a later longline; upgrade to read it")
            return msgspec.json.decode(stored, type=Manifest)
        except (msgspec.DecodeError, KeyError, TypeError) as error:
            raise StoreError(f"{self.location}/{_MANIFEST} is damaged: {error}") from None

    def seal(self, manifest: Manifest) -> None:
        """Stores the manifest unless one is there already."""
        path, content = f"{self._top}/{_MANIFEST}", manifest.as_json().encode() + b"\n"
        if not self.store.create(path, content) and self.manifest() is None:
            self.store.put(path, [content])

    def sweep(self) -> bool:
        """If the run is sealed, deletes what its manifest does not list. Whoever may have stored late calls this."""
        manifest = self.manifest()
        if manifest:
            listed = [_MANIFEST, *(part.path for part in manifest.parts)]
            self.store.prune(self._top, keep=[f"{self._top}/{path}" for path in listed])
            self.store.prune(self._work)
        return manifest is not None

    def log(self) -> list[LogLine]:
        """Of a sealed run."""
        return msgspec.json.Decoder(LogLine).decode_lines(self.get(LOG))
