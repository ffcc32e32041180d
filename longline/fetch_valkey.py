"""Installs conda-forge's Valkey in the given folder. A process of its own: py-rattler is large, and keeps threads."""

import asyncio
import sys
from pathlib import Path

import rattler


async def install(prefix: Path) -> None:
    cache = prefix.with_name("conda")
    records = await rattler.solve(
        ["conda-forge"],
        ["valkey-server >=8"],
        gateway=rattler.Gateway(cache_dir=cache),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=cache, show_progress=False)


if __name__ == "__main__":
    asyncio.run(install(Path(sys.argv[1])))
