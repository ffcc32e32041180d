"""What the site holds. Each page has one way in, so a link that is lost takes a page with it."""

import hashlib
import math
from dataclasses import dataclass

_MB = 1024**2
_FILE_SIZES = 2 * _MB, 12 * _MB, 3 * _MB, 2 * _MB
"""Each is too large for the bus, and one needs a multipart upload."""


@dataclass(frozen=True)
class Pages:
    """Pages are numbered from 0. The first three fifths are start requests, and every fifth page links to two more."""

    seed: int
    count: int

    @property
    def starts(self) -> int:
        return math.ceil(self.count * 3 / 5)

    def children(self, number: int) -> range:
        first = self.starts + number // 5 * 2
        return range(0) if number % 5 else range(first, min(first + 2, self.count))

    def file_size(self, number: int) -> int:
        """0 for an HTML page. A file is never a page that has links."""
        position, rest = divmod(number, max(self.count // 20, 1) * 5)
        return _FILE_SIZES[position % len(_FILE_SIZES)] if rest == 1 else 0

    def body(self, number: int) -> bytes:
        noise = hashlib.shake_128(f"{self.seed} {number}".encode())
        if size := self.file_size(number):
            return noise.digest(size)
        links = "".join(f'<a href="/{child}">{child}</a>' for child in self.children(number))
        return f"<!doctype html><title>{number}</title>{links}<p>{noise.hexdigest(500 + number % 1000)}".encode()
