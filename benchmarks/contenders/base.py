"""The job that every contender does, and one checked, measured try at it."""

import gzip
import hashlib
from abc import ABC, abstractmethod
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.sites import Pages, check_pages
from benchmarks.usage import Usage, measure

CONCURRENCY_PER_HOST = 8


class Contender(ABC):
    """A crawler that follows every link on the start hosts, asks no other host, and keeps each body gzipped.

    Making one finds or builds what it needs, so that none of that is timed.
    """

    name: str

    @abstractmethod
    def version(self) -> str: ...

    @abstractmethod
    def command(self, start: list[str], folder: Path) -> list[str]:
        """A command that does the whole job, starts any server that it needs, and writes only into `folder`."""

    @abstractmethod
    def saved(self, folder: Path) -> Pages:
        """What the command left in `folder`, hashed from the stored bytes."""

    def crawl(self, start: list[str], expected: Pages) -> Usage:
        with TemporaryDirectory(prefix="bench-") as name:
            folder = Path(name)
            usage = measure(self.command(start, folder), folder)
            check_pages(self.name, self.saved(folder), expected)
        return usage


class Peer(Contender):
    """Appends to one file, the cheapest way to keep pages: a gzip member for each, of `URL SIZE\\n` and the body."""

    ARCHIVE = "pages.gz"

    def saved(self, folder: Path) -> Pages:
        pages = {}
        with gzip.open(folder / self.ARCHIVE) as archive:
            while heading := archive.readline():
                url, size = heading.decode().rsplit(" ", 1)
                pages[url] = hashlib.sha256(archive.read(int(size))).hexdigest()
        return pages
