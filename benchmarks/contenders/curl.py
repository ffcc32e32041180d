"""The least that keeping a file takes: fetch it, write it and hash it, in one pass."""

import subprocess
from pathlib import Path
from urllib.parse import urljoin

from benchmarks.contenders.base import Contender
from benchmarks.programs import system_program
from benchmarks.sites import Pages

# openssl, because Debian 12's sha256sum does not use the processor's SHA instructions.
SCRIPT = """
set -euo pipefail
for url; do
    curl --disable --fail --silent --show-error "$url" | tee "${url##*/}" | openssl dgst -sha256 -r | cut -d ' ' -f 1
    echo "$url"
done > digests
"""


class Curl(Contender):
    """It follows no links and compresses nothing: it fetches the start page and the file named here."""

    name = "curl"

    def __init__(self, file: str) -> None:
        self.file = file
        self.programs = [system_program(name, package=name) for name in ("curl", "openssl")]

    def version(self) -> str:
        curl, openssl = self.programs
        banners = (subprocess.check_output(ask, text=True) for ask in ([curl, "--version"], [openssl, "version"]))
        return " | tee | ".join(" ".join(banner.split()[:2]) for banner in banners)

    def command(self, start: list[str], folder: Path) -> list[str]:
        (page,) = start
        return ["bash", "-c", SCRIPT, self.name, page, urljoin(page, self.file)]

    def saved(self, folder: Path) -> Pages:
        lines = (folder / "digests").read_text().split()
        return dict(zip(lines[1::2], lines[::2], strict=True))
