import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import settings

from longline.valkey import server_program
from longline_core.connection import Server
from longline_core.errors import RedisUnavailable
from tests.pipeline import Pipeline

ROOT = Path(__file__).parent.parent

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=100)
settings.load_profile("seeded")


class Valkey:
    """A real server, set up as `deploy/redis.conf` advises."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.url = f"unix://{folder}/socket"
        self.server = Server.at(self.url)
        self.start()

    def start(self):
        command = [server_program(), ROOT / "deploy/redis.conf", "--port", "0", "--unixsocket", "socket"]
        self.process = subprocess.Popen(command, cwd=self.folder, stdout=subprocess.DEVNULL)
        while self.process.poll() is None:
            with suppress(RedisUnavailable):
                if not self.server.info()["loading"]:
                    return
            time.sleep(0.005)
        pytest.fail("Valkey did not start")

    def kill(self):
        self.process.kill()
        self.process.wait()


@pytest.fixture
def valkey():
    with tempfile.TemporaryDirectory(prefix="valkey-") as folder:
        started = Valkey(folder)
        yield started
        started.server.close()
        started.kill()


@pytest.fixture
def pipeline(valkey, tmp_path):
    made = Pipeline(valkey, tmp_path / "store")
    yield made
    made.close()


@pytest.fixture(scope="session")
def conformance():
    folder = ROOT.parent / "shared" / "conformance"
    if not folder.is_dir():
        pytest.skip("the public conformance data is not beside the checkout, in ../shared/conformance")
    return folder
