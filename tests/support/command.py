"""Drives the installed `longline` command, and reads what it stores with independent readers."""

import hashlib
import io
import itertools
import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import psutil
import pyarrow.parquet as pq
from warcio.archiveiterator import ArchiveIterator

PROGRAM = Path(sys.executable).with_name("longline")
QUICK = {"polite": {"rate": 0, "adaptive": False}, "retry": {"times": 0, "backoff": 0.01}}


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never came to pass"
        time.sleep(0.02)
    return found


@dataclass
class Ended:
    status: int
    out: str
    err: str
    store: Path

    @cached_property
    def manifest(self):
        assert self.out, self.err
        return json.loads(self.out)

    @property
    def counts(self):
        return {outcome: count for outcome, count in self.manifest["counts"].items() if count}

    @property
    def folder(self):
        return self.store / self.manifest["collector"] / self.manifest["run"]

    @cached_property
    def index(self):
        return pq.read_table(self.folder / "index").to_pylist()

    def rows(self, site):
        """By path. Each URL must have just one."""
        rows = [row for row in self.index if row["url"].startswith(f"{site.url}/")]
        by_path = {row["url"].removeprefix(site.url): row for row in rows}
        assert len(by_path) == len(rows)
        return by_path

    def outcomes(self, site):
        return {path: (row["outcome"], row["reason"]) for path, row in self.rows(site).items()}

    def body(self, row):
        with (self.folder / row["warc"]).open("rb") as part:
            part.seek(row["offset"])
            record = next(ArchiveIterator(io.BytesIO(part.read(row["length"]))))
            assert record.rec_headers["WARC-Target-URI"] == row["url"]
            return record.content_stream().read()

    def verify(self):
        """The folder is what its manifest lists, every record's digests hold, and every row finds its body."""
        listed = {part["path"]: part for part in self.manifest["parts"]}
        stored = {str(path.relative_to(self.folder)): path for path in self.folder.rglob("*") if path.is_file()}
        assert stored.keys() == {"manifest.json", *listed}
        for name, part in listed.items():
            content = stored[name].read_bytes()
            assert (len(content), hashlib.sha256(content).hexdigest()) == (part["size"], part["sha256"])
            for record in ArchiveIterator(io.BytesIO(content), check_digests=True) if ".warc" in name else ():
                record.content_stream().read()
                assert record.digest_checker.passed or record.rec_type == "warcinfo", record.digest_checker.problems
        for row in self.index:
            if row["outcome"] == "saved":
                assert hashlib.sha256(self.body(row)).hexdigest() == row["sha256"]


class Running:
    def __init__(self, command, folder, environment, store, stem):
        self._out, self._err, self._store = stem.with_suffix(".out"), stem.with_suffix(".err"), store
        with self._out.open("wb") as out, self._err.open("wb") as err:
            self.process = psutil.Popen(
                command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=out, stderr=err, process_group=0
            )

    @property
    def out(self):
        return self._out.read_text()

    @property
    def err(self):
        return self._err.read_text()

    def spiders(self):
        return [child for child in self.process.children() if "spider_manager.worker" in _words(child)]

    def valkey(self):
        return next(child for child in self.process.children() if child.name().endswith("-server"))

    def end(self):
        status = int(self.process.wait(150))
        assert "Traceback" not in self.err, self.err
        return Ended(status, self.out, self.err, self._store)


class Longline:
    """A user at a shell in `folder`."""

    def __init__(self, folder):
        self.folder, self.home = folder, folder / "longline-data"
        self.program = [PROGRAM]
        self.environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("LONGLINE_") and not name.lower().endswith("_proxy")
        }
        self._numbers = itertools.count()
        self._started = []

    @property
    def store(self):
        return Path(self.environment.get("LONGLINE_STORE") or self.home / "store")

    def start(self, *words):
        environment = {**self.environment, "LONGLINE_HOME": str(self.home)}
        stem = self.folder / f"command-{next(self._numbers)}"
        self._started.append(Running([*self.program, *map(str, words)], self.folder, environment, self.store, stem))
        return self._started[-1]

    def __call__(self, *words):
        return self.start(*words).end()

    def collector(self, start, **sections):
        """Writes one that neither waits nor retries, unless `sections` say so."""
        merged = {name: {**QUICK[name], **sections.get(name, {})} for name in QUICK}
        path = self.folder / f"collector-{next(self._numbers)}.json"
        path.write_text(json.dumps({"name": "test", "start": start, **sections, **merged}))
        return path

    def begin(self, start, workers=1, **sections):
        return self.start("crawl", self.collector(start, **sections), "--json", "--workers", workers)

    def crawl(self, start, workers=1, **sections):
        return self.begin(start, workers, **sections).end()

    def patch(self, code):
        """Runs `code` in each later command before it begins."""
        self.program = [sys.executable, "-P", "-c", f"{code}\nfrom longline.cli import main\nraise SystemExit(main())"]

    def left_running(self):
        """Spiders work in the user's folder and Valkey in the home, so those are the commands' own processes."""
        found = psutil.process_iter(["cwd"])
        return [one for one in found if one.info["cwd"] and Path(one.info["cwd"]).is_relative_to(self.folder)]

    def close(self):
        for process in self.left_running():
            with suppress(psutil.NoSuchProcess):
                process.kill()
        for running in self._started:
            running.process.wait()


def _words(process):
    with suppress(psutil.Error):
        return process.cmdline()
    return []
