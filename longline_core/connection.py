"""The two ways to talk to Redis: `Server` for threads, and `Link` for a spider's event loop."""

import asyncio
import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import hiredis
import redis
import redis.asyncio
from redis.backoff import NoBackoff
from redis.exceptions import NoScriptError, RedisError, ResponseError
from redis.retry import Retry

from longline_core.errors import LonglineError, RedisUnavailable

TIMEOUT = 30
Argument = str | bytes | int | float


class Script:
    def __init__(self, source: str) -> None:
        self.source = source
        self.sha = hashlib.sha1(source.encode(), usedforsecurity=False).hexdigest()


ANYWAY = Script("#!lua flags=allow-oom\nreturn redis.call(unpack(ARGV))")
"""Runs one command, even at `maxmemory`."""


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except RedisError as error:
        raise RedisUnavailable(f"Redis: {error}") from error


class Server:
    """Safe to share between threads. Every fault is a RedisUnavailable, and nothing is retried."""

    def __init__(self, client: redis.Redis) -> None:
        self._client = client

    @classmethod
    def at(cls, url: str) -> "Server":
        try:
            return cls(redis.Redis.from_url(url, **cls.options()))
        except ValueError:
            raise LonglineError("LONGLINE_REDIS_URL is not a Redis URL, such as redis://host:6379/0") from None

    @staticmethod
    def options() -> dict[str, Any]:
        return {"socket_timeout": TIMEOUT, "socket_connect_timeout": 5, "protocol": 2, "retry": Retry(NoBackoff(), 0)}

    def call(self, *command: Argument) -> Any:
        """The reply as Redis sends it."""
        with _explained():
            return self._send(command)

    def run(self, script: Script, *arguments: Argument) -> Any:
        with _explained():
            try:
                return self._send(("EVALSHA", script.sha, 0, *arguments))
            except NoScriptError:
                return self._send(("EVAL", script.source, 0, *arguments))

    def _send(self, command: tuple[Argument, ...]) -> Any:
        pool = self._client.connection_pool
        connection = pool.get_connection()
        try:
            connection.send_command(*command)  # type: ignore[no-untyped-call]
            return connection.read_response()
        finally:
            pool.release(connection)

    def persist(self) -> None:
        """Waits until what this thread has just written is in the append-only file on disk, where Redis can tell."""
        try:
            self.call("WAITAOF", 1, 0, 3000)
        except RedisUnavailable as error:
            if not isinstance(error.__cause__, ResponseError):  # Redis before 7.2, or no such file
                raise

    def info(self) -> dict[str, Any]:
        with _explained():
            return self._client.info()

    def check(self) -> str:
        """The server's name and version. Raises LonglineError if it could lose or refuse what a run needs."""
        info = self.info()
        if int(str(info["redis_version"]).partition(".")[0]) < 7:
            raise LonglineError(f"Redis {info['redis_version']} is too old; use Redis 7 or later, or Valkey")
        if info.get("cluster_enabled"):
            raise LonglineError("Redis runs in cluster mode; use a single server")
        if info["maxmemory_policy"] != "noeviction":
            raise LonglineError("Redis may evict keys, which would lose pages; set maxmemory-policy to noeviction")
        return f"Valkey {info['valkey_version']}" if "valkey_version" in info else f"Redis {info['redis_version']}"

    def close(self) -> None:
        self._client.connection_pool.disconnect()


class Link:
    """One connection that never reconnects unnoticed: a restarted Redis may have lost its last second."""

    def __init__(self, url: str) -> None:
        pool = redis.asyncio.ConnectionPool.from_url(url, protocol=2, socket_timeout=None, socket_connect_timeout=5)
        self._connection = pool.make_connection()  # type: ignore[no-untyped-call]
        self._turn = asyncio.Lock()
        self.breaks = 0
        """How often the connection has been lost."""

    async def call(self, *command: Argument, unbroken_since: int | None = None) -> Any:
        """With `unbroken_since`, an earlier value of `breaks`, nothing is sent if the connection has broken since."""
        async with self._turn:
            if unbroken_since not in (None, self.breaks):
                raise RedisUnavailable("Redis: the connection was lost")
            try:
                async with asyncio.timeout(TIMEOUT):
                    packed = hiredis.pack_command(command)  # type: ignore[arg-type]
                    await self._connection.send_packed_command([packed], check_health=False)
                    return await self._connection.read_response()
            except ResponseError as error:
                raise RedisUnavailable(f"Redis: {error}") from error
            except BaseException as error:
                self.breaks += 1
                await self._connection.disconnect(nowait=True)
                if isinstance(error, RedisError | OSError):
                    raise RedisUnavailable(f"Redis: {str(error) or 'no answer'}") from error
                raise

    async def run(self, script: Script, *arguments: Argument, unbroken_since: int | None = None) -> Any:
        try:
            return await self.call("EVALSHA", script.sha, 0, *arguments, unbroken_since=unbroken_since)
        except RedisUnavailable as error:
            if not isinstance(error.__cause__, NoScriptError):
                raise
        return await self.call("EVAL", script.source, 0, *arguments, unbroken_since=unbroken_since)

    async def memory(self) -> tuple[int, int]:
        """Bytes in use, and `maxmemory`, which is 0 if there is none."""
        fields = dict(line.split(b":", 1) for line in (await self.call("INFO", "memory")).split() if b":" in line)
        return int(fields[b"used_memory"]), int(fields[b"maxmemory"])

    async def close(self) -> None:
        await self._connection.disconnect(nowait=True)
