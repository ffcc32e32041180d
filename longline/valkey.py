"""The private Valkey of a home: started by the first command that needs it, and stopped by the last to leave.

Three file locks keep the order, and the system lets go of each when its holder dies. `door` is held while entering or
leaving. `users` is shared by the commands inside. `server` is held by the server process itself.
"""

import fcntl
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Self
from urllib.parse import quote

from longline_core.connection import Server
from longline_core.errors import LonglineError, RedisUnavailable

_LONGEST_SOCKET_PATH = 100
_QUICK_TO_WRITE = 4 * 1024**2
_FULL_BELOW = 64 * 1024
_OPTIONS = {
    "port": "0",
    "unixsocket": "socket",
    "unixsocketperm": "700",
    "save": "",
    "appendonly": "yes",
    "auto-aof-rewrite-min-size": "512mb",
    "rdbcompression": "no",
    "maxmemory-policy": "noeviction",
    "hz": "100",  # the end of a rewrite is noticed only at a tick, and a command waits for that as it leaves
    "loglevel": "warning",
}


def server_program() -> str:
    """Valkey or Redis 7 from PATH; else conda-forge's Valkey, fetched once into the user's cache."""
    for name in ("valkey-server", "redis-server"):
        if (found := shutil.which(name)) and _is_recent(found):
            return found
    import platformdirs

    prefix = platformdirs.user_cache_path("longline") / "valkey"
    try:
        if not (prefix / "installed").exists():
            prefix.mkdir(parents=True, exist_ok=True)
            with _locked(prefix.with_suffix(".lock"), fcntl.LOCK_EX):
                _fetch(prefix)
    except Exception as error:  # py-rattler's errors have no base of their own
        raise LonglineError(
            f"Valkey is not on PATH, and fetching it from conda-forge into {prefix} failed: {error}\n"
            "Install valkey-server or redis-server (7 or later), or set LONGLINE_REDIS_URL."
        ) from None
    return str(prefix / "bin" / "valkey-server")


def _is_recent(program: str) -> bool:
    try:
        said = subprocess.run([program, "--version"], capture_output=True, text=True, timeout=10, check=False).stdout
    except (OSError, subprocess.TimeoutExpired):
        return False
    version = re.search(r"v=(\d+)", said)
    return version is not None and int(version[1]) >= 7


def _fetch(prefix: Path) -> None:
    if not (prefix / "installed").exists():
        print("Fetching Valkey from conda-forge; this happens once.", file=sys.stderr)
        command = [sys.executable, "-P", "-m", "longline.fetch_valkey", str(prefix)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=600, check=False)
        if not _is_recent(str(prefix / "bin" / "valkey-server")):
            raise LonglineError(done.stderr.strip().rpartition("\n")[2])
        (prefix / "installed").touch()


@contextmanager
def _locked(path: Path, mode: int) -> Iterator[IO[bytes]]:
    with path.open("ab") as file:
        fcntl.flock(file, mode)
        yield file


def _can_lock(file: IO[bytes]) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


class PrivateValkey:
    def __init__(self, home: Path) -> None:
        self._folder = home / "valkey"
        self._exits = ExitStack()
        self._process: subprocess.Popen[bytes] | None = None

    @property
    def has_been_used(self) -> bool:
        return self._folder.is_dir()

    def __enter__(self) -> Self:
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.url = f"unix://{quote(str(self._reachable_folder() / 'socket'))}"
            self._server = Server.at(self.url)
            with _locked(self._folder / "door", fcntl.LOCK_EX):
                self._users = self._exits.enter_context(_locked(self._folder / "users", fcntl.LOCK_SH))
            self._exits.callback(self._leave)
            self.revive()
        except BaseException as error:
            self._exits.close()
            if isinstance(error, OSError):
                raise LonglineError(f"the home {self._folder.parent} cannot be used: {error.strerror}") from None
            raise
        return self

    def __exit__(self, *_error: object) -> None:
        self._exits.close()

    def revive(self) -> None:
        """Starts the server unless it is running, and waits until it has loaded its file."""
        with _locked(self._folder / "door", fcntl.LOCK_EX):
            for last_try in (False, True):
                self._start()
                while self._is_running():
                    with suppress(RedisUnavailable):
                        if not self._server.info()["loading"]:
                            return
                    time.sleep(0.003)
                if last_try:  # the first may have met a server on its way out
                    raise LonglineError(f"Valkey did not start in {self._folder}: {self._why_not()}")

    def _why_not(self) -> str:
        """On a full disk it cannot write its log either."""
        if shutil.disk_usage(self._folder).free < _FULL_BELOW:
            return "the disk is full; make room, or give another --home"
        said = (self._folder / "log").read_text(errors="replace").strip().splitlines()[-3:]
        return "".join(f"\n{line}" for line in said) or "it gave no reason"

    def _reachable_folder(self) -> Path:
        """A socket's path must be short, so a long one is reached through a link."""
        if len(os.fsencode(self._folder / "socket")) <= _LONGEST_SOCKET_PATH:
            return self._folder
        link = Path(self._exits.enter_context(tempfile.TemporaryDirectory(prefix="longline-", dir="/tmp"))) / "home"
        link.symlink_to(self._folder)
        return link

    def _is_running(self) -> bool:
        with (self._folder / "server").open("ab") as lock:
            return not _can_lock(lock)

    def _start(self) -> None:
        with (self._folder / "server").open("ab") as lock:
            if not _can_lock(lock):
                return
            options = [word for name, value in _OPTIONS.items() for word in (f"--{name}", value)]
            with (self._folder / "log").open("wb") as log:
                self._process = subprocess.Popen(
                    [server_program(), *options],
                    cwd=self._folder,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    pass_fds=[lock.fileno()],
                    start_new_session=True,
                )

    def _leave(self) -> None:
        with _locked(self._folder / "door", fcntl.LOCK_EX):
            if _can_lock(self._users):
                self._stop()
            self._users.close()
        self._server.close()

    def _stop(self) -> None:
        with suppress(RedisUnavailable):
            self._compact()
        deadline = time.monotonic() + 30
        while self._is_running() and time.monotonic() < deadline:
            with suppress(RedisUnavailable):  # it answers by hanging up; after an early Ctrl-C it may not listen yet
                self._server.call("SHUTDOWN", "NOSAVE", "FORCE")
            time.sleep(0.003)
        if self._process:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(5)

    def _compact(self) -> None:
        """Every page, cookie and password passed through the append-only file. The next command should not have to
        replay them, and those of a sealed run should not stay on disk."""
        info = self._server.info()
        if info["loading"] or "aof_current_size" not in info:
            return
        size, held = info["aof_current_size"], info["used_memory_dataset"]
        if size > info["aof_base_size"] and info["aof_last_write_status"] == "ok":
            if (held < _QUICK_TO_WRITE or size > 2 * held) and not info["aof_rewrite_in_progress"]:
                self._server.call("BGREWRITEAOF")
            while self._server.info()["aof_rewrite_in_progress"]:
                time.sleep(0.003)
