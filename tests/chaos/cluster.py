"""The servers and role commands of one trial. Roles reach each server through a relay."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil

from tests.chaos.relay import Relay
from tests.services.kafka import Kafka
from tests.services.minio import Minio
from tests.services.service import HOST, Service
from tests.services.valkey import Valkey

PROGRAM = Path(sys.executable).with_name("longline")
ROLES = {"manager": [], "generator": [], "writer": [], "spiders": ["--workers", "2"]}
COPIES = 2


class RelayedKafka(Kafka):
    """Clients go where the broker tells them to, so it has to name the relay."""

    def __init__(self, folder: Path, relay: Relay) -> None:
        super().__init__(folder)
        self._relay = relay

    def _properties(self) -> dict[str, object]:
        return {**super()._properties(), "advertised.listeners": f"PLAINTEXT://{HOST}:{self._relay.port}"}


class Role:
    """One `longline` command, which can be started again."""

    def __init__(self, name: str, copy: int, folder: Path, environment: dict[str, str]) -> None:
        self._command, self._folder, self._environment = [PROGRAM, name, *ROLES[name]], folder, environment
        self.log = folder / f"{name}-{copy}.log"
        self._seen: set[psutil.Process] = set()
        self.start()

    def start(self) -> None:
        with self.log.open("ab") as log:
            self.process = psutil.Popen(
                self._command,
                cwd=self._folder,
                env=self._environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                process_group=0,
            )

    def spiders(self) -> list[psutil.Process]:
        with suppress(psutil.NoSuchProcess):
            found = self.process.children()
            self._seen.update(found)
            return found
        return []

    def kill(self) -> None:
        """Its spiders are left to notice."""
        self.spiders()
        with suppress(psutil.NoSuchProcess):
            self.process.kill()
        self.process.wait()

    def close(self) -> None:
        self.kill()
        for spider in self._seen:
            with suppress(psutil.NoSuchProcess):
                spider.kill()


class Cluster:
    def __init__(self, folder: Path, site: str, bus: str, sabotage: bool, exits: ExitStack) -> None:
        """On Redis Streams the store is still MinIO."""
        self._folder = folder
        self.relays = {name: Relay() for name in ("redis", "minio", *["kafka"] * (bus == "kafka"))}
        self.servers: dict[str, Service] = {"redis": Valkey(folder), "minio": Minio(folder)}
        if bus == "kafka":
            self.servers["kafka"] = RelayedKafka(folder, self.relays["kafka"])
        self._environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("LONGLINE_", "AWS_")) and not name.lower().endswith("_proxy")
        }
        self._environment["LONGLINE_ALLOW_NETWORKS"] = site.removeprefix("http://")
        for name, server in self.servers.items():
            relay = self.relays[name]
            relay.target = server.port
            exits.callback(relay.close)
            exits.callback(server.kill)
            for setting, value in server.settings.items():
                self._environment[setting] = value.replace(f"{HOST}:{server.port}", f"{HOST}:{relay.port}")
        with ThreadPoolExecutor() as threads:
            list(threads.map(Service.start, self.servers.values()))
        self.roles: dict[str, list[Role]] = {name: [] for name in ROLES}
        for name, copies in self.roles.items():
            environment = dict(self._environment)
            if sabotage and name == "spiders":
                paths = str(Path(__file__).with_name("sabotage")), environment.get("PYTHONPATH")
                environment["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
            for copy in range(COPIES):
                copies.append(Role(name, copy, folder, environment))
                exits.callback(copies[-1].close)

    @property
    def commands(self) -> list[Role]:
        return [role for copies in self.roles.values() for role in copies]

    def submit(self, collector: Path) -> str:
        """Returns the run's id."""
        done = subprocess.run(
            [PROGRAM, "submit", collector],
            cwd=self._folder,
            env=self._environment,
            capture_output=True,
            text=True,
            timeout=120,
        )
        if done.returncode:
            raise RuntimeError(f"longline submit failed:\n{done.stderr}")
        return done.stdout.strip()
