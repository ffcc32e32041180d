"""Colly. The crawler itself is peers/colly/main.go."""

import re
import subprocess
from pathlib import Path

from benchmarks.contenders.base import CONCURRENCY_PER_HOST, Peer
from benchmarks.errors import BenchmarkError
from benchmarks.programs import system_program

SOURCE = Path(__file__).parents[1] / "peers" / "colly"
PROGRAM = Path(__file__).parents[1] / ".build" / "colly"


class Colly(Peer):
    name = "colly"

    def __init__(self) -> None:
        self.go = system_program("go", package="golang-go (Colly needs Go 1.25 or later)")
        command = [self.go, "build", "-buildvcs=false", "-o", str(PROGRAM), "."]
        build = subprocess.run(command, cwd=SOURCE, capture_output=True, text=True, check=False)
        if build.returncode:
            raise BenchmarkError(f"Colly did not build; it needs Go 1.25 or later:\n{build.stderr}")

    def version(self) -> str:
        build = subprocess.check_output([self.go, "version", "-m", PROGRAM], text=True)
        (colly,), (go,) = re.findall(r"gocolly/colly/v2\sv(\S+)", build), re.findall(r": go(\S+)", build)
        return f"Colly {colly} (Go {go}, GOMAXPROCS=1)"

    def command(self, start: list[str], folder: Path) -> list[str]:
        options = [f"-archive={folder / self.ARCHIVE}", f"-per-host={CONCURRENCY_PER_HOST}"]
        # One thread is Colly's best for each CPU-second.
        return ["env", "GOMAXPROCS=1", str(PROGRAM), *options, *start]
