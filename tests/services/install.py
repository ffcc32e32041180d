"""Programs and jars, fetched once into the user's cache. Nothing here needs root."""

import fcntl
import hashlib
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

CACHE = platformdirs.user_cache_path("longline") / "test-services"


class ServiceError(Exception):
    """A server could not be installed or started."""


@contextmanager
def locked(path: Path) -> Iterator[None]:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def run(*command: str | Path, env: dict[str, str] | None = None) -> None:
    done = subprocess.run(command, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=900)
    if done.returncode:
        raise ServiceError(f"{' '.join(map(str, command))} failed:\n{(done.stdout + done.stderr)[-3000:]}")


def _installed(name: str, wanted: str, install: Callable[[Path], None]) -> Path:
    folder = CACHE / f"{name}-{hashlib.sha256(wanted.encode()).hexdigest()[:8]}"
    with locked(CACHE / f"{name}.lock"):
        if not (folder / "installed").exists():
            print(f"Fetching {name}; this happens once.", file=sys.stderr)
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            install(folder)
            (folder / "installed").touch()
    return folder


def conda_program(package: str, program: str = "") -> Path:
    """A program of a conda-forge package, as in `conda_program("openjdk >=17", "java")`."""
    name = package.split()[0]
    fetch = Path(__file__).with_name("fetch_conda.py")
    prefix = _installed(name, package, lambda folder: run(sys.executable, "-P", fetch, package, folder))
    for folder in ("bin", "libexec/docker/cli-plugins", "lib/jvm/bin"):
        if (found := prefix / folder / (program or name)).exists():
            return found
    raise ServiceError(f"conda-forge's {name} has no program named {program or name}")


def java() -> Path:
    if found := shutil.which("java"):
        said = subprocess.run([found, "-version"], capture_output=True, text=True, timeout=60).stderr
        if (version := re.search(r'version "(\d+)', said)) and int(version[1]) >= 17:
            return Path(found)
    return conda_program("openjdk >=17,<22", "java")


def maven_classpath(name: str, *artifacts: str) -> str:
    """The jars of each `group:artifact:version` and of all that they need."""
    dependency = "<dependency><groupId>{}</groupId><artifactId>{}</artifactId><version>{}</version></dependency>"
    dependencies = "".join(dependency.format(*artifact.split(":")) for artifact in artifacts)

    def install(folder: Path) -> None:
        (folder / "pom.xml").write_text(
            "<project><modelVersion>4.0.0</modelVersion><groupId>longline</groupId><artifactId>jars</artifactId>"
            f"<version>1</version><packaging>pom</packaging><dependencies>{dependencies}</dependencies></project>"
        )
        maven = shutil.which("mvn") or conda_program("maven", "mvn")
        environment = {**os.environ, "PATH": f"{java().parent}{os.pathsep}{os.environ.get('PATH', os.defpath)}"}
        environment.pop("JAVA_HOME", None)
        goal = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"
        places = f"-Dmaven.repo.local={folder / 'repository'}", f"-DoutputDirectory={folder / 'jars'}"
        run(maven, "--batch-mode", "--quiet", "--file", folder / "pom.xml", *places, goal, env=environment)
        shutil.rmtree(folder / "repository")

    return str(_installed(name, dependencies, install) / "jars" / "*")
