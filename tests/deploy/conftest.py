import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
import yaml

from tests.services.install import CACHE, conda_program, locked, run


def promtool():
    """From PATH, or else unpacked from the system's own package, without root: conda-forge has only the server."""
    if found := shutil.which("promtool"):
        return found
    kept = CACHE / "promtool"
    with locked(CACHE / "promtool.lock"):
        if not kept.exists():
            assert shutil.which("apt-get"), "these tests need promtool, which comes with Prometheus, on PATH"
            with tempfile.TemporaryDirectory(dir=CACHE) as folder:
                apt = "-o", f"Dir::State::Lists={folder}", "-o", f"Dir::Cache={folder}"
                run("apt-get", *apt, "update")
                # Later releases give it a package of its own.
                listed = subprocess.check_output(["apt-cache", *apt, "pkgnames", "promtool"], text=True).split()
                package = "promtool" if "promtool" in listed else "prometheus"
                subprocess.run(["apt-get", *apt, "download", package], cwd=folder, check=True)
                run("dpkg-deb", "--extract", *Path(folder).glob("*.deb"), folder)
                Path(folder, "usr/bin/promtool").rename(kept)
    return kept


@pytest.fixture(scope="session")
def deploy():
    return Path(__file__).parents[2] / "deploy"


@pytest.fixture(scope="session")
def tool():
    """Runs a program, with none of the caller's settings, and returns what it prints."""

    def output(program, *words):
        command = [promtool() if program == "promtool" else conda_program(program), *words]
        environment = {"PATH": os.environ.get("PATH", os.defpath), "HOME": str(Path.home())}
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return output


@pytest.fixture(scope="session")
def env_file(deploy, tmp_path_factory):
    script = Path(shutil.copy(deploy / "make-env.sh", tmp_path_factory.mktemp("env")))
    subprocess.run([script], check=True)
    return script.with_name(".env")


@pytest.fixture(scope="session")
def compose(deploy, tool, env_file):
    """The services, as Compose understands them."""
    options = "--file", deploy / "compose.yaml", "--env-file", env_file, "--profile", "cli"
    return json.loads(tool("docker-compose", *options, "config", "--format", "json"))["services"]


@pytest.fixture(scope="session")
def pods(deploy, tool):
    """Each role's pod template, as kustomize makes it."""
    made = yaml.safe_load_all(tool("kustomize", "build", deploy / "kubernetes"))
    templates = [one["spec"]["template"] for one in made if one["kind"] == "Deployment"]
    return {one["metadata"]["labels"]["app.kubernetes.io/component"]: one for one in templates}
