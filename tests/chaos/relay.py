"""A TCP relay in front of a server, whose connections can be cut."""

import asyncio
import socket
import threading
import time
from contextlib import suppress

import uvloop

from tests.services.service import HOST

_DEAF_FOR = 0.3


class Relay:
    def __init__(self) -> None:
        self.target = 0
        """The server's port."""
        listener = socket.create_server((HOST, 0))
        self.port = listener.getsockname()[1]
        self._open: set[asyncio.StreamWriter] = set()
        self._deaf = self._down = False
        self._loop, self._closed = uvloop.new_event_loop(), asyncio.Event()
        self._thread = threading.Thread(target=self._loop.run_until_complete, args=[self._serve(listener)], daemon=True)
        self._thread.start()

    def cut(self, seconds: float) -> None:
        """Replies are lost first, so that clients cannot tell what the server has done."""
        self._deaf = True
        time.sleep(_DEAF_FOR)
        self._down = True
        self._loop.call_soon_threadsafe(self._abort_all)
        time.sleep(seconds)
        self._deaf = self._down = False

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._closed.set)
        self._thread.join()
        self._loop.close()

    def _abort_all(self) -> None:
        for end in self._open:
            end.transport.abort()

    async def _serve(self, listener: socket.socket) -> None:
        server = await asyncio.start_server(self._join, sock=listener)
        await self._closed.wait()
        server.close()
        self._down = True
        self._abort_all()
        await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()})

    async def _join(self, from_client: asyncio.StreamReader, client: asyncio.StreamWriter) -> None:
        try:
            from_server, server = await asyncio.open_connection(HOST, self.target)
        except OSError:
            client.transport.abort()
            return
        self._open |= {client, server}
        if self._down:
            self._abort_all()
        await asyncio.gather(self._pass(from_client, server, False), self._pass(from_server, client, True))
        self._open -= {client, server}

    async def _pass(self, source: asyncio.StreamReader, sink: asyncio.StreamWriter, replies: bool) -> None:
        with suppress(OSError):
            while (data := await source.read(1024**2)) and not sink.is_closing():
                if not (replies and self._deaf):
                    sink.write(data)
                    await sink.drain()
        sink.close()
