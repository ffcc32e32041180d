"""Reading a sealed run."""

import hashlib
from collections.abc import Iterator, Mapping
from typing import Any

import pyarrow as pa

from longline_core.errors import StoreError
from longline_core.results import index, warc
from longline_core.results.folder import RunFolder
from longline_core.results.manifest import Manifest

SCHEMAS = {"index": index.INDEX, "unfetched": index.UNFETCHED}


class SealedRun:
    def __init__(self, folder: RunFolder, manifest: Manifest) -> None:
        self._folder, self.manifest = folder, manifest

    def batches(self, table: str) -> Iterator[pa.RecordBatch]:
        """The rows of one of SCHEMAS."""
        for part in self.manifest.parts:
            if part.path.startswith(f"{table}/"):
                content = self._folder.get(part.path)
                if hashlib.sha256(content).hexdigest() != part.sha256:
                    raise StoreError(f"{self._folder.location}/{part.path} is damaged: it has changed since the seal")
                yield from index.open_file(content).iter_batches(10_000)

    def body(self, row: Mapping[str, Any]) -> Iterator[bytes]:
        """The body of an index row. Raises StoreError, at the latest after its last piece, if it is damaged."""
        try:
            yield from warc.body(self._folder.read(row["warc"], row["offset"], row["length"]), row["size"])
        except StoreError as error:
            raise StoreError(f"the body of {row['url']} cannot be read from {row['warc']}: {error}") from None
