"""A server that lives in a folder. Any process that names the folder finds the same ports, data and process.

The server itself holds a file lock, so a pid is trusted only while its process lives.
"""

import fcntl
import os
import random
import signal
import socket
import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

from tests.services.install import ServiceError, locked

HOST = "127.0.0.1"
_PATIENCE = 120


def _free_port() -> int:
    """Below the range that the system gives to clients, so none of them takes it while the server is down."""
    while True:
        port = random.SystemRandom().randrange(15_000, 32_000)
        with socket.socket() as probe, suppress(OSError):
            probe.bind((HOST, port))
            return port


class Service(ABC):
    def __init__(self, folder: Path | str) -> None:
        """Keeps its files in a folder of its own below `folder`."""
        self.name = type(self).__name__.lower()
        self.folder = Path(folder).absolute() / self.name
        self._child: subprocess.Popen[bytes] | None = None

    @property
    @abstractmethod
    def settings(self) -> dict[str, str]:
        """The environment variables that point longline at it."""

    @abstractmethod
    def _prepare(self) -> Sequence[str | Path]:
        """Writes the files that the server needs, and returns its command."""

    @abstractmethod
    def _answers(self) -> bool: ...

    def _environment(self) -> dict[str, str]:
        return dict(os.environ)

    def _remembered(self, name: str, make: Callable[[], object]) -> str:
        with locked(self.folder / "remembering"):
            if not (path := self.folder / name).exists():
                path.write_text(str(make()))
            return path.read_text()

    def _port(self, name: str) -> int:
        return int(self._remembered(f"{name}.port", _free_port))

    @property
    def port(self) -> int:
        return self._port("main")

    @property
    def pid(self) -> int | None:
        """None unless it is running."""
        try:
            with (self.folder / "pid").open() as file:
                try:
                    fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
                except BlockingIOError:
                    return int(file.read() or 0) or None
        except FileNotFoundError:
            pass
        return None

    def start(self) -> Self:
        """Starts it unless it is running, and returns once it answers."""
        with locked(self.folder / "door"):
            if not self.pid:
                self._launch()
            deadline = time.monotonic() + _PATIENCE
            while not self._answers():
                if not self.pid or time.monotonic() > deadline:
                    self.kill()
                    said = (self.folder / "log").read_text(errors="replace")[-3000:]
                    raise ServiceError(f"{self.name} did not start in {self.folder}:\n{said}")
                time.sleep(0.05)
        return self

    def _launch(self) -> None:
        command, environment = self._prepare(), self._environment()
        with (self.folder / "pid").open("w") as lock, (self.folder / "log").open("ab") as log:
            fcntl.flock(lock, fcntl.LOCK_EX)
            self._child = subprocess.Popen(
                command,
                cwd=self.folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[lock.fileno()],
                start_new_session=True,
            )
            lock.write(str(self._child.pid))

    def kill(self) -> None:
        """SIGKILL. Returns once it is gone; its data stays."""
        if pid := self.pid:
            with suppress(ProcessLookupError):
                os.killpg(pid, signal.SIGKILL)
        while self.pid:
            time.sleep(0.01)
        if self._child:
            self._child.wait()

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_error: object) -> None:
        self.kill()
