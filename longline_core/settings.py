"""The settings that come from the environment, checked once at the start of a command."""

import os
from dataclasses import dataclass
from pathlib import Path

from longline_core.address_guard import AddressGuard
from longline_core.errors import UsageError


@dataclass(frozen=True)
class Settings:
    home: Path
    store: Path
    redis_url: str | None
    """None stands for the private Valkey under the home."""
    allow_networks: tuple[str, ...]

    @classmethod
    def from_environment(cls, home: str | None = None) -> "Settings":
        folder = _path(home or os.environ.get("LONGLINE_HOME") or "longline-data")
        store = os.environ.get("LONGLINE_STORE") or str(folder / "store")
        if "://" in store:
            raise UsageError("LONGLINE_STORE must be a folder: this version has no object storage")
        if os.environ.get("LONGLINE_KAFKA"):
            raise UsageError("LONGLINE_KAFKA is set, but this version has no Kafka bus; unset it to use Redis Streams")
        redis_url = os.environ.get("LONGLINE_REDIS_URL") or None
        if redis_url and not redis_url.startswith(("redis://", "rediss://", "unix://")):
            raise UsageError("LONGLINE_REDIS_URL must begin with redis://, rediss:// or unix://")
        networks = tuple(os.environ.get("LONGLINE_ALLOW_NETWORKS", "").replace(",", " ").split())
        try:
            AddressGuard(networks)
        except ValueError as error:
            raise UsageError(f"LONGLINE_ALLOW_NETWORKS: {error}") from None
        return cls(folder, _path(store), redis_url, networks)


def _path(text: str) -> Path:
    try:
        return Path(text).expanduser().resolve()
    except RuntimeError as error:
        raise UsageError(f"{text} cannot be used as a folder ({error}); write its path in full") from None
