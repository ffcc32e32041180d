"""What a store in a folder needs beyond obstore."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from obstore.exceptions import BaseError
from obstore.store import LocalStore

from longline_core.errors import StoreError


class Folder:
    def __init__(self, top: Path) -> None:
        self._top = top

    def locate(self, path: str) -> str:
        return str(self._top / path)

    def exists(self) -> bool:
        return os.path.exists(self._top)  # noqa: PTH110 (Path.exists raises where a folder is forbidden)

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, BaseError) as error:
            cause = re.search(r"[^:\n]+(?= \(os error)", str(error))
            said = cause[0].strip() if cause else getattr(error, "strerror", None) or str(error).partition("\n")[0]
            raise StoreError(f"the store at {self._top} cannot be used: {said}") from error

    def objects(self) -> LocalStore:
        return LocalStore(self._top)

    def for_writing(self, large: bool) -> LocalStore:
        self._top.mkdir(parents=True, exist_ok=True)
        return self.objects()

    def sync(self, path: str) -> None:
        """obstore leaves this to the system, and a power cut would lose what the bus has let go of."""
        for place in [Path(path), *Path(path).parents]:
            descriptor = os.open(self._top / place, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)

    def prune(self, prefix: str, keep: set[str]) -> None:
        """obstore would not list what a killed upload left."""
        kept, top = {self._top / path for path in keep}, self._top / prefix
        if not kept:
            shutil.rmtree(top, ignore_errors=True)
            return
        for place in sorted(top.rglob("*"), reverse=True):
            if place.is_file() and place not in kept:
                place.unlink(missing_ok=True)
            elif place.is_dir():
                with suppress(OSError):
                    place.rmdir()
