"""The frontier, bus and store that a command works with, and finding a run among them."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property

from crawler_manager.describe import describe
from longline.valkey import PrivateValkey
from longline_core.bus import Bus
from longline_core.bus.streams import StreamBus
from longline_core.connection import Server
from longline_core.errors import RedisUnavailable, StoreError, UsageError
from longline_core.frontier.runs import Runs
from longline_core.results.folder import RunFolder
from longline_core.results.manifest import Manifest
from longline_core.settings import Settings
from longline_core.store import Store


class Services:
    """Redis is started or connected to when it is first needed: a sealed run needs only the store."""

    def __init__(self, settings: Settings, exits: ExitStack) -> None:
        self.settings, self._exits = settings, exits
        self.store = Store(settings.store)
        self._valkey = None if settings.redis_url else PrivateValkey(settings.home)

    @cached_property
    def redis_url(self) -> str:
        return self._exits.enter_context(self._valkey).url if self._valkey else self.settings.redis_url or ""

    @cached_property
    def server(self) -> Server:
        server = Server.at(self.redis_url)
        self._exits.callback(server.close)
        try:
            server.check()
        except RedisUnavailable as error:
            advice = "" if self._valkey else "\nCheck LONGLINE_REDIS_URL, or unset it to use a private Valkey."
            raise RedisUnavailable(f"{error}{advice}") from None
        return server

    @cached_property
    def runs(self) -> Runs:
        return Runs(self.server)

    @cached_property
    def bus(self) -> Bus:
        return StreamBus(self.server)

    def revive(self) -> None:
        """Starts the private Valkey again if it has died."""
        if self._valkey:
            self._valkey.revive()

    def _stored(self) -> list[RunFolder]:
        """A store that is out of order must not keep a paused run from being seen, so it is only mentioned."""
        try:
            return RunFolder.all(self.store)
        except StoreError as error:
            print(error, file=sys.stderr)
            return []

    def folders(self) -> list[RunFolder]:
        """Of every run, sealed or not, newest first."""
        unsealed = self.runs.states() if not self._valkey or self._valkey.has_been_used else []
        found = {state.id: RunFolder(self.store, state.collector, state.id) for state in unsealed}
        found |= {folder.run: folder for folder in self._stored() if folder.run not in found}
        return [found[run] for run in sorted(found, reverse=True)]

    def find(self, run: str) -> tuple[RunFolder, Manifest]:
        """`run` is an id, or "last"."""
        stored = [folder for folder in self._stored() if folder.run == run] if run != "last" else []
        for folder in stored or self.folders():
            if run in ("last", folder.run) and (manifest := self.manifest(folder)):
                return folder, manifest
        what = "no run yet" if run == "last" else f'no run "{run}"'
        raise UsageError(f"there is {what} in {self.settings.home}; check --home, or list runs with: longline status")

    def manifest(self, folder: RunFolder) -> Manifest | None:
        """The stored one, or else the frontier's account, which a store that is out of order does not hide."""
        try:
            if sealed := folder.manifest():
                return sealed
        except StoreError:
            if not self.runs.state(folder.run):
                raise
        state = self.runs.state(folder.run)
        return (state and describe(state, self.runs)) or folder.manifest()


@contextmanager
def services(home: str | None) -> Iterator[Services]:
    with ExitStack() as exits:
        yield Services(Settings.from_environment(home), exits)
