"""What the workers of one Redis know of one another: their version, where the bus and store are, and who is alive."""

import os
from collections.abc import Iterable

import msgspec
from msgspec import Struct

from longline_core import VERSION
from longline_core.connection import Link, Script, Server
from longline_core.errors import StoreError, UsageError
from longline_core.health import Heartbeat
from longline_core.store import Store

PROTOCOL = 1
"""Goes up when workers before and after a change cannot share a queue."""
DEAD_AFTER = 10
FORGOTTEN_AFTER = 600

_JOIN = Script(
    f"""#!lua flags=allow-oom
    local theirs = redis.call('HMGET', 'll:version', 'protocol', 'version')
    if theirs[1] == ARGV[1] then return false end
    local alive = redis.call('ZCOUNT', 'll:heartbeats', redis.call('TIME')[1] - {DEAD_AFTER}, '+inf')
    if theirs[1] and alive + redis.call('SCARD', 'll:runs') > 0 then return theirs[2] end
    redis.call('HSET', 'll:version', 'protocol', ARGV[1], 'version', ARGV[2])"""
)
_PUBLISH = Script(
    """#!lua flags=allow-oom
    local standing = redis.call('GET', 'll:cluster')
    if not standing or (standing == ARGV[2] and redis.call('SCARD', 'll:pool:') == 0) then
      redis.call('SET', 'll:cluster', ARGV[1])
    end
    return redis.call('GET', 'll:cluster')"""
)
_BEAT = Script(
    f"""#!lua flags=allow-oom
    local clock = redis.call('TIME')
    redis.call('HSET', 'll:workers', ARGV[1], ARGV[2])
    redis.call('ZADD', 'll:heartbeats', ARGV[2] == '' and 0 or clock[1] + clock[2] / 1e6, ARGV[1])
    for _, name in ipairs(redis.call('ZRANGEBYSCORE', 'll:heartbeats', '-inf', clock[1] - {FORGOTTEN_AFTER})) do
      redis.call('ZREM', 'll:heartbeats', name)
      redis.call('HDEL', 'll:workers', name)
    end"""
)


class Cluster(Struct, frozen=True):
    """What managers publish. It holds no credential."""

    id: str
    kafka: str
    store: str

    @classmethod
    def new(cls, kafka: str, store: str) -> "Cluster":
        return cls(os.urandom(6).hex(), kafka, store)


class SharedStore(Store):
    """A cluster's store, known by a marker that its first manager left there.

    A folder that loses its mount looks empty and takes writes, so rows would go astray and a seal would find none.
    """

    def __init__(self, location: str, cluster: str) -> None:
        super().__init__(location)
        self._marker = f"_cluster/{cluster}"

    def mark(self) -> None:
        super().create(self._marker, b"Workers look for this, to know that they see the managers' store.\n")

    def verify(self) -> None:
        if not super().exists() or self.get(self._marker) is None:
            raise StoreError(
                f"{self.locate()} on this machine is not the manager's store, as it lacks {self._marker}; "
                "mount it there, or set LONGLINE_STORE to it"
            )

    def exists(self) -> bool:
        self.verify()
        return True

    def put(self, path: str, chunks: Iterable[bytes]) -> tuple[int, str]:
        self.verify()
        stored = super().put(path, chunks)
        self.verify()
        return stored

    def create(self, path: str, content: bytes) -> bool:
        self.verify()
        return super().create(path, content)

    def paths(self, prefix: str) -> list[str]:
        found = super().paths(prefix)
        self.verify()
        return found


class Registry:
    def __init__(self, server: Server) -> None:
        self._server = server

    def join(self) -> None:
        """Raises UsageError if this Redis is in use by a version that cannot share it."""
        if theirs := self._server.run(_JOIN, PROTOCOL, VERSION):
            raise UsageError(
                f"this Redis is in use by longline {theirs.decode()}, and longline {VERSION} cannot share its queue; "
                "install that version here, or end its runs and workers first"
            )

    def cluster(self) -> Cluster | None:
        stored = self._server.call("GET", "ll:cluster")
        return msgspec.json.decode(stored, type=Cluster) if stored else None

    def publish(self, cluster: Cluster, replacing: Cluster | None = None) -> Cluster:
        """Returns the one that stands. One that has runs under way is never replaced."""
        standing = self._server.run(_PUBLISH, msgspec.json.encode(cluster), msgspec.json.encode(replacing))
        return msgspec.json.decode(standing, type=Cluster)

    def beat(self, heartbeat: Heartbeat) -> None:
        self._server.run(_BEAT, heartbeat.name, msgspec.json.encode(heartbeat))

    def leave(self, name: str) -> None:
        self._server.run(_BEAT, name, "")

    def workers(self, names: list[str] | None = None) -> list[Heartbeat]:
        """All, or those with these names, by machine and role."""
        names = self._server.call("HKEYS", "ll:workers") if names is None else names
        if not names:
            return []
        stored = self._server.call("HMGET", "ll:workers", *names)
        times = self._server.call("ZMSCORE", "ll:heartbeats", *names)
        seconds, microseconds = map(int, self._server.call("TIME"))
        found = []
        for encoded, at in zip(stored, times, strict=True):
            if encoded and at:
                worker = msgspec.json.decode(encoded, type=Heartbeat)
                worker.age = round(seconds + microseconds / 1e6 - float(at), 1)
                worker.health = "dead" if worker.age > DEAD_AFTER else "waiting" if worker.problem else "ok"
                found.append(worker)
        return sorted(found, key=lambda worker: (worker.machine, worker.role, worker.name))


async def beat(link: Link, heartbeat: Heartbeat) -> None:
    await link.run(_BEAT, heartbeat.name, msgspec.json.encode(heartbeat))
