"""The settings that come from the environment, checked once at the start of a command."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from longline_core.address_guard import AddressGuard
from longline_core.bus.brokers import parse_brokers
from longline_core.errors import UsageError


@dataclass(frozen=True)
class Settings:
    """Where one is empty, the cluster's holds if there is one, and otherwise the default."""

    home: Path
    redis_url: str
    kafka: str
    store: str
    allow_networks: tuple[str, ...]

    @classmethod
    def from_environment(cls, home: str | None = None, redis_url: str | None = None) -> "Settings":
        store = os.environ.get("LONGLINE_STORE", "").strip()
        if "://" in store and not re.fullmatch(r"s3://[\w.-]+(/[^?#@]*)?", store):
            raise UsageError("LONGLINE_STORE must be a folder or s3://bucket/prefix; credentials go in AWS_* variables")
        redis_url = redis_url or os.environ.get("LONGLINE_REDIS_URL", "")
        if redis_url and not redis_url.startswith(("redis://", "rediss://", "unix://")):
            raise UsageError("--redis or LONGLINE_REDIS_URL must begin with redis://, rediss:// or unix://")
        if kafka := os.environ.get("LONGLINE_KAFKA", "").strip():
            parse_brokers(kafka)
        networks = tuple(os.environ.get("LONGLINE_ALLOW_NETWORKS", "").replace(",", " ").split())
        try:
            AddressGuard(networks)
        except ValueError as error:
            raise UsageError(f"LONGLINE_ALLOW_NETWORKS: {error}") from None
        return cls(
            home=_path(home or os.environ.get("LONGLINE_HOME") or "longline-data"),
            redis_url=redis_url,
            kafka=kafka,
            store=store.rstrip("/") if "://" in store or not store else str(_path(store)),
            allow_networks=networks,
        )

    @property
    def default_store(self) -> str:
        return str(self.home / "store")


def _path(text: str) -> Path:
    try:
        return Path(text).expanduser().resolve()
    except RuntimeError as error:
        raise UsageError(f"{text} cannot be used as a folder ({error}); write its path in full") from None
