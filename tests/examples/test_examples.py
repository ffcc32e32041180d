import json
import os
import subprocess
import sys
from pathlib import Path

from examples import practice_site
from longline_core.spec.model import json_schema

ROOT = Path(__file__).parents[2]


def run(*words, home):
    environment = {"LONGLINE_HOME": str(home), "HOME": str(Path.home()), "PATH": os.environ["PATH"]}
    done = subprocess.run([sys.executable, "-m", *words], cwd=ROOT, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_make_run_accounts_for_the_whole_practice_site(tmp_path):
    said = run("examples.practice_site", "--collect", "--port", "0", home=tmp_path)
    assert "11 saved, 1 redirected, 1 missing, 1 blocked" in said
    assert "archive.example.org" in said


def test_the_minutes_example_brings_each_pdf(tmp_path):
    server, collector = practice_site.serve(0), tmp_path / "minutes.yaml"
    collector.write_text((ROOT / "examples/minutes.yaml").read_text().replace("8710", str(server.server_port)))
    run("longline", "crawl", collector, home=tmp_path)
    server.shutdown()
    run("longline", "export", "last", "files", "--to", tmp_path / "files", home=tmp_path)
    assert {path.name: path.read_text() for path in tmp_path.rglob("*.pdf")} == {
        path.rpartition("/")[2]: reply.body for path, reply in practice_site.ROUTES.items() if path.endswith(".pdf")
    }


def test_the_published_schema_is_current():
    assert json.loads((ROOT / "docs/collector.schema.json").read_text()) == json_schema(), "run: make schema"
