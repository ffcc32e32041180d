import re
import subprocess
import tomllib
from pathlib import Path

import pytest
import yaml

from longline.cli import parser

ROLES = ["manager", "generator", "writer", "spiders"]


@pytest.mark.parametrize("role", ROLES)
def test_prometheus_finds_every_replica_where_its_command_listens(role, compose, deploy):
    options = parser().parse_args(compose[role]["command"])
    [job] = yaml.safe_load((deploy / "prometheus/prometheus.yml").read_text())["scrape_configs"]
    [lookup] = job["dns_sd_configs"]
    assert (options.command, options.metrics) == (role, f"0.0.0.0:{lookup['port']}")
    assert role in lookup["names"]
    assert not {"ports", "container_name", "hostname"} & compose[role].keys()


@pytest.mark.parametrize("role", ROLES)
def test_a_pod_is_probed_and_scraped_where_its_command_listens(role, pods):
    [container] = pods[role]["spec"]["containers"]
    options = parser().parse_args(container["args"])
    port = pods[role]["metadata"]["annotations"]["prometheus.io/port"]
    assert (options.command, options.metrics) == (role, f"0.0.0.0:{port}")
    assert container["ports"] == [{"name": "metrics", "containerPort": int(port)}]
    assert {"livenessProbe", "readinessProbe", "resources", "envFrom"} <= container.keys()


def test_pods_run_as_the_images_user_and_have_time_to_hand_work_back(pods, deploy):
    user = int(re.search(r"^USER (\d+)", (deploy / "Dockerfile").read_text(), re.MULTILINE)[1])
    for pod in pods.values():
        assert pod["spec"]["securityContext"]["runAsUser"] == user != 0
        assert pod["spec"]["terminationGracePeriodSeconds"] >= 20


def test_compose_refuses_to_start_without_passwords(deploy, tool):
    with pytest.raises(AssertionError, match=r"run deploy/make-env\.sh"):
        tool("docker-compose", "--file", deploy / "compose.yaml", "--env-file", "/dev/null", "config")


def test_passwords_are_private_distinct_and_never_overwritten(env_file):
    before = env_file.read_text()
    subprocess.run([env_file.with_name("make-env.sh")], check=True)
    assert env_file.read_text() == before
    assert len(set(re.findall(r"=([0-9a-f]{48})\n", before))) == 4
    assert env_file.stat().st_mode & 0o077 == 0


def test_services_are_pinned_checked_and_published_on_loopback_only(compose):
    for name, service in compose.items():
        assert re.fullmatch(r"longline:local|.+:\D*\d+\.\d.*|.+:RELEASE\.\d.*", service["image"])
        assert "healthcheck" in service or name == "cli"
        assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", []))
        assert all(Path(one["source"]).exists() for one in service["volumes"] if one["type"] == "bind")


def test_the_build_context_holds_every_package(deploy):
    project = tomllib.loads((deploy.parent / "pyproject.toml").read_text())
    kept = {line[1:] for line in (deploy.parent / ".dockerignore").read_text().splitlines() if line.startswith("!")}
    assert {*project["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"], project["project"]["readme"]} <= kept


def test_promtool_accepts_the_configuration_and_its_rules(deploy, tool):
    assert "rules found" in tool("promtool", "check", "config", deploy / "prometheus/prometheus.yml")


def test_every_alert_fires_when_it_should_and_only_then(deploy, tool):
    cases = Path(__file__).with_name("alerts.yml")
    tool("promtool", "test", "rules", cases)
    alerts = re.findall(r"alert: (\w+)", (deploy / "prometheus/rules.yml").read_text())
    assert set(re.findall(r"alertname: (\w+)", cases.read_text())) == set(alerts)
