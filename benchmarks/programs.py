"""Finds the programs that the benchmarks run."""

import os
import shutil

from benchmarks.errors import BenchmarkError
from longline.valkey import server_program


def system_program(name: str, package: str) -> str:
    # Debian puts nginx in /usr/sbin, which an ordinary user's PATH lacks.
    if path := shutil.which(name) or shutil.which(name, path="/usr/sbin"):
        return os.path.abspath(path)
    raise BenchmarkError(f"{name} is not installed; run: sudo apt-get install {package}")


def valkey_program() -> str:
    """The server that longline itself uses, so that scrapy-redis gets the same one."""
    return server_program()
