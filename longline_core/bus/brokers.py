"""LONGLINE_KAFKA, and the credentials that each process adds to it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from longline_core.errors import UsageError

_PROTOCOLS = "PLAINTEXT", "SSL", "SASL_SSL", "SASL_PLAINTEXT"
_MECHANISMS = "PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"
_SERVER = re.compile(r"(?:[\w.-]+|\[[0-9A-Fa-f:.]+\]):(\d{1,5})", re.ASCII)


@dataclass(frozen=True)
class Brokers:
    protocol: str
    servers: tuple[str, ...]


@dataclass(frozen=True)
class Login:
    mechanism: str
    username: str = field(repr=False)
    password: str = field(repr=False)


def parse_brokers(text: str) -> Brokers:
    """Raises a UsageError that never repeats `text`, which may hold a password by mistake."""
    if "@" in text:
        raise UsageError(
            "LONGLINE_KAFKA is shared with other workers, so it must hold no user or password; "
            "set LONGLINE_KAFKA_USERNAME and LONGLINE_KAFKA_PASSWORD"
        )
    scheme, _, rest = text.strip().rpartition("://")
    brokers = Brokers(scheme.upper() or "PLAINTEXT", tuple(server.strip() for server in rest.split(",")))
    ports = [int(found[1]) if (found := _SERVER.fullmatch(server)) else 0 for server in brokers.servers]
    if brokers.protocol not in _PROTOCOLS or not all(0 < port < 65536 for port in ports):
        raise UsageError(
            "LONGLINE_KAFKA must be host:port,host:port, which ssl://, sasl_ssl:// or sasl_plaintext:// may precede"
        )
    return brokers


def login_for(brokers: Brokers, environment: Mapping[str, str]) -> Login | None:
    """None where the brokers ask for none. Raises UsageError."""
    if not brokers.protocol.startswith("SASL"):
        return None
    mechanism = environment.get("LONGLINE_KAFKA_MECHANISM", "").upper() or "PLAIN"
    if mechanism not in _MECHANISMS:
        raise UsageError(f"LONGLINE_KAFKA_MECHANISM must be one of {', '.join(_MECHANISMS)}")
    username, password = environment.get("LONGLINE_KAFKA_USERNAME"), environment.get("LONGLINE_KAFKA_PASSWORD")
    if not username or not password:
        raise UsageError("Kafka asks for SASL; set LONGLINE_KAFKA_USERNAME and LONGLINE_KAFKA_PASSWORD on this machine")
    return Login(mechanism, username, password)
