"""The folders that are served, and what a whole crawl of one must save."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urldefrag, urljoin

import lxml.html

from benchmarks.errors import BenchmarkError

Pages = dict[str, str]
"""The SHA-256 of each body, in hex, by URL."""

START_PATH = "/index.html"
LINKS = "//a/@href | //area/@href | //frame/@src | //iframe/@src | //embed/@src | //object/@data"


@dataclass(frozen=True)
class DebianSite:
    package: str
    root: Path

    def require(self) -> None:
        if not (self.root / "index.html").is_file():
            raise BenchmarkError(f"{self.root} is missing; run: sudo apt-get install {self.package}")


SITES = {
    "small": DebianSite("postgresql-doc-15", Path("/usr/share/doc/postgresql-doc-15/html")),
    "large": DebianSite("python3.11-doc", Path("/usr/share/doc/python3.11/html")),
}


def write_page(path: Path, links: Iterable[str] = ()) -> None:
    anchors = "".join(f'<p><a href="{link}">{link}</a>' for link in links)
    path.write_text(f"<!doctype html><title>{path.stem}</title><h1>{path.stem}</h1>{anchors}")


def write_five_pages(root: Path) -> None:
    names = [f"page-{number}.html" for number in range(2, 6)]
    write_page(root / "index.html", names)
    for name in names:
        write_page(root / name, ["index.html"])


def start_urls(origins: list[str]) -> list[str]:
    return [origin + START_PATH for origin in origins]


def expected_pages(root: Path, origins: list[str]) -> Pages:
    """Follow the links from file to file on disk, so that no contender is the judge of another."""
    origin = origins[0]
    digests = {}
    seen = {origin + START_PATH}
    waiting = list(seen)
    while waiting:
        url = waiting.pop()
        path = url.removeprefix(origin)
        file = root / unquote(path).lstrip("/")
        if not file.is_file():
            continue
        with file.open("rb") as body:
            digests[path] = hashlib.file_digest(body, "sha256").hexdigest()
        if file.suffix == ".html":
            hrefs = {urldefrag(href.strip()).url for href in lxml.html.parse(file).xpath(LINKS)}
            found = {link for href in hrefs if (link := urljoin(url, href)).startswith(origin + "/")} - seen
            seen |= found
            waiting += found
    return {host + path: digest for host in origins for path, digest in digests.items()}


def check_pages(contender: str, saved: Pages, expected: Pages) -> None:
    differences = {
        "not saved": expected.keys() - saved.keys(),
        "saved but not expected": saved.keys() - expected.keys(),
        "saved with other bytes": {url for url in saved.keys() & expected.keys() if saved[url] != expected[url]},
    }
    lines = [f"  {len(urls)} {kind}, such as {min(urls)}" for kind, urls in differences.items() if urls]
    if lines:
        raise BenchmarkError("\n".join([f"{contender} did not save the {len(expected)} pages on disk:", *lines]))
