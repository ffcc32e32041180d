"""A connection to Redis for code that has no event loop."""

from typing import Any

import redis
from redis.backoff import NoBackoff
from redis.exceptions import NoScriptError, RedisError
from redis.retry import Retry

from longline_core.connection import Argument, Script
from longline_core.errors import RedisUnavailable


class Line:
    """One blocking connection, set up as `client` is, for one thread.

    It never reconnects unnoticed: the call that finds it broken raises RedisUnavailable, and the next one connects.
    Replies are bytes even if the client decodes its own.
    """

    def __init__(self, client: redis.Redis) -> None:
        pool = client.connection_pool
        self._connection: Any = pool.connection_class(**pool.connection_kwargs)
        self._connection.retry = Retry(NoBackoff(), 0)

    def call(self, *command: Argument) -> Any:
        try:
            self._connection.send_command(*command, check_health=False)
            return self._connection.read_response(disable_decoding=True)
        except (RedisError, OSError) as error:
            raise RedisUnavailable(f"Redis: {error}") from error

    def run(self, script: Script, *arguments: Argument) -> Any:
        try:
            return self.call("EVALSHA", script.sha, 0, *arguments)
        except RedisUnavailable as error:
            if not isinstance(error.__cause__, NoScriptError):
                raise
        return self.call("EVAL", script.source, 0, *arguments)

    def close(self) -> None:
        self._connection.disconnect()
