"""longline, through its command, with every guarantee on."""

import hashlib
import json
import sys
from importlib.metadata import version
from pathlib import Path

import pyarrow.parquet
from warcio.archiveiterator import ArchiveIterator

from benchmarks.contenders.base import CONCURRENCY_PER_HOST, Contender
from benchmarks.errors import BenchmarkError
from benchmarks.programs import valkey_program
from benchmarks.sites import Pages


class Longline(Contender):
    name = "longline"

    def __init__(self) -> None:
        self.program = Path(sys.executable).with_name("longline")
        if not self.program.exists():
            raise BenchmarkError(f"{self.program} is missing; run the benchmarks with: make bench")
        valkey_program()  # The first call may download it.

    def version(self) -> str:
        return f"longline {version('longline')}"

    def command(self, start: list[str], folder: Path) -> list[str]:
        collector = folder / "bench.json"
        collector.write_text(json.dumps({"start": start, "polite": {"rate": 0, "concurrency": CONCURRENCY_PER_HOST}}))
        return self.crawl_command(folder, str(collector), "--workers", "1")

    def crawl_command(self, folder: Path, *arguments: str) -> list[str]:
        return [str(self.program), "crawl", *arguments, "--json", "--home", str(folder / "home")]

    def saved(self, folder: Path) -> Pages:
        store = folder / "home" / "store"
        indexed, archived = _indexed(store), _archived(store)
        if wrong := [url for url, digest in indexed.items() if archived.get(url) != digest]:
            raise BenchmarkError(f"longline's WARCs disagree with {len(wrong)} rows of its index, such as {wrong[0]}")
        return indexed


class BareLongline(Longline):
    """`longline crawl URL`, as a new user types it: all defaults but the given options."""

    def __init__(self, *options: str) -> None:
        super().__init__()
        self.options = options
        self.name = " ".join([self.name, *options])

    def command(self, start: list[str], folder: Path) -> list[str]:
        (url,) = start
        return self.crawl_command(folder, url, *self.options)


def _indexed(store: Path) -> Pages:
    return {
        row["url"]: row["sha256"]
        for part in store.glob("*/*/index/*.parquet")
        for row in pyarrow.parquet.read_table(part, columns=["url", "sha256", "outcome"]).to_pylist()
        if row["outcome"] == "saved"
    }


def _archived(store: Path) -> Pages:
    pages = {}
    for part in store.glob("*/*/warc/*.warc.gz"):
        with part.open("rb") as file:
            for record in ArchiveIterator(file, check_digests=True):
                if record.rec_type == "response":
                    body, digest = record.content_stream(), hashlib.sha256()
                    while block := body.read(1 << 20):
                        digest.update(block)
                    pages[record.rec_headers["WARC-Target-URI"]] = digest.hexdigest()
                record.content_stream().read()
                if not record.digest_checker.passed:
                    raise BenchmarkError(f"warcio cannot verify a record of {part}: {record.digest_checker.problems}")
    return pages
