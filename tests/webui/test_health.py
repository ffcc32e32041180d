import json
import subprocess
import sys
from pathlib import Path

from longline_core import VERSION

MANAGE = Path(__file__).parents[2] / "manage.py"


def manage(*words):
    """In a process of its own, so that Django's settings stay out of the other tests."""
    return subprocess.run([sys.executable, MANAGE, *words], capture_output=True, text=True, check=True).stdout


def test_the_project_passes_djangos_checks():
    assert "no issues" in manage("check", "--fail-level", "WARNING")


def test_healthz_needs_no_login_and_only_known_hosts_get_it():
    code = """
from django.test import Client
answers = [Client().get("/healthz", HTTP_HOST=host) for host in ("localhost", "other.example")]
print([answer.status_code for answer in answers], answers[0].text, sep="\\n")
"""
    statuses, body = map(json.loads, manage("shell", "--no-imports", "-v", "0", "-c", code).splitlines())

    assert (statuses, body) == ([200, 400], {"status": "ok", "version": VERSION})
