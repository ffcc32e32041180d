"""The frontier, bus and store that a command works with, and finding a run among them."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property

from msgspec.structs import replace

from crawler_manager.describe import describe
from longline.valkey import PrivateValkey
from longline_core.bus import Bus
from longline_core.bus.address import BusAddress
from longline_core.cluster import Cluster, Registry
from longline_core.connection import Server
from longline_core.errors import RedisUnavailable, StoreError, UsageError
from longline_core.frontier.runs import Runs, RunState
from longline_core.results.folder import RunFolder
from longline_core.results.manifest import Manifest
from longline_core.settings import Settings
from longline_core.store import Store


class Services:
    """Redis is started or connected to when it is first needed: a sealed run needs only the store."""

    def __init__(self, settings: Settings, exits: ExitStack) -> None:
        self.settings, self._exits = settings, exits
        self._valkey = None if settings.redis_url else PrivateValkey(settings.home)
        self._buses: dict[BusAddress, Bus] = {}

    @property
    def has_redis(self) -> bool:
        """False for a home whose Valkey has never run, and so has nothing to tell."""
        return not self._valkey or self._valkey.has_been_used

    @cached_property
    def redis_url(self) -> str:
        return self._exits.enter_context(self._valkey).url if self._valkey else self.settings.redis_url

    @cached_property
    def server(self) -> Server:
        server = Server.at(self.redis_url)
        try:
            server.check()
            Registry(server).join()
        except RedisUnavailable as error:
            server.close()
            advice = "" if self._valkey else "; check --redis or LONGLINE_REDIS_URL"
            raise RedisUnavailable(f"{str(error).rstrip('.')}{advice}") from None
        self._exits.callback(server.close)
        return server

    @cached_property
    def runs(self) -> Runs:
        return Runs(self.server)

    @cached_property
    def registry(self) -> Registry:
        return Registry(self.server)

    @cached_property
    def cluster(self) -> Cluster | None:
        """What a manager has published in this Redis."""
        return None if self._valkey else self.registry.cluster()

    @cached_property
    def store_location(self) -> str:
        return self.settings.store or (self.cluster.store if self.cluster else self.settings.default_store)

    @cached_property
    def store(self) -> Store:
        return Store(self.store_location)

    def reach(self, address: BusAddress) -> BusAddress:
        """This machine may know the brokers by other names."""
        return replace(address, kafka=self.settings.kafka) if address.kafka and self.settings.kafka else address

    def bus(self, address: BusAddress) -> Bus:
        if address not in self._buses:
            self._buses[address] = self.reach(address).bus(self.server)
            self._exits.callback(self._buses[address].close)
        return self._buses[address]

    def own_bus(self, run: str) -> BusAddress:
        """For a run that this command fetches and writes alone."""
        return BusAddress(self.settings.kafka, "own", run) if self.settings.kafka else BusAddress()

    def folder(self, state: RunState) -> RunFolder:
        """A run goes on in the store that it began in, unless LONGLINE_STORE says that it has moved."""
        return RunFolder(
            Store(state.store) if state.store and not self.settings.store else self.store, state.collector, state.id
        )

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
        unsealed = self.runs.states() if self.has_redis else []
        found = {state.id: self.folder(state) for state in unsealed}
        found |= {folder.run: folder for folder in self._stored() if folder.run not in found}
        return [found[run] for run in sorted(found, reverse=True)]

    def find(self, run: str) -> tuple[RunFolder, Manifest]:
        """`run` is an id, or "last"."""
        stored = [folder for folder in self._stored() if folder.run == run] if run != "last" else []
        for folder in stored or self.folders():
            if run in ("last", folder.run) and (manifest := self.manifest(folder)):
                return folder, manifest
        what = "no run yet" if run == "last" else f'no run "{run}"'
        raise UsageError(f"there is {what} in {self.store_location}; check --home, or list runs with: longline status")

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
def services(options: Namespace) -> Iterator[Services]:
    with ExitStack() as exits:
        yield Services(Settings.from_environment(options.home, options.redis), exits)
