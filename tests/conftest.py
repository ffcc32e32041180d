import os
import shutil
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
from tests.services.kafka import Kafka
from tests.services.minio import BUCKET, Minio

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


def pytest_configure(config):
    """The first process owns the shared servers' folder. xdist's workers inherit it, and start what they need."""
    if hasattr(config, "workerinput"):
        return
    folder = os.environ["TEST_SERVICES_FOLDER"] = tempfile.mkdtemp(prefix="longline-services-")

    @config.add_cleanup
    def stop():
        for kind in (Kafka, Minio):
            kind(folder).kill()
        shutil.rmtree(folder)


@pytest.fixture(scope="session")
def kafka():
    """The broker that the whole run shares. A test that kills one starts its own."""
    return Kafka(os.environ["TEST_SERVICES_FOLDER"]).start()


@pytest.fixture(scope="session")
def minio():
    return Minio(os.environ["TEST_SERVICES_FOLDER"]).start()


@pytest.fixture
def s3(minio, monkeypatch):
    """An empty `s3://` location in the shared MinIO, with the AWS_* variables set for it and no others."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name, value in minio.settings.items():
        if name.startswith("AWS_"):
            monkeypatch.setenv(name, value)
    return f"s3://{BUCKET}/{os.urandom(6).hex()}"
