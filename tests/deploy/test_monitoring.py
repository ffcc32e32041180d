"""A real Prometheus scrapes real roles, two managers among them, in the middle of a run."""

import http.client
import json
import math
import re
from contextlib import closing, suppress
from urllib.parse import urlencode

import yaml

from tests.services.install import conda_program
from tests.services.service import HOST, Service
from tests.support.command import Longline, eventually
from tests.support.site import Gate, Site, page

PAGES = 20


class Prometheus(Service):
    """As deploy/ configures it, but quicker, and told its targets in place of Docker's DNS."""

    settings = {}

    def __init__(self, folder, source, targets):
        super().__init__(folder)
        self._source, self._targets = source, targets

    def _prepare(self):
        config = yaml.safe_load((self._source / "prometheus.yml").read_text())
        config["global"] = {"scrape_interval": "500ms", "evaluation_interval": "500ms"}
        config["rule_files"] = [str(self._source / name) for name in config["rule_files"]]
        [job] = config["scrape_configs"]
        del job["dns_sd_configs"]
        job["static_configs"] = [{"targets": self._targets}]
        (self.folder / "prometheus.yml").write_text(yaml.safe_dump(config))
        return [conda_program("prometheus"), f"--web.listen-address={HOST}:{self.port}"]

    def _answers(self):
        with suppress(OSError):
            return self._get("/-/ready")[0] == 200
        return False

    def _get(self, path):
        with closing(http.client.HTTPConnection(HOST, self.port, timeout=10)) as connection:
            connection.request("GET", path)
            response = connection.getresponse()
            return response.status, response.read()

    def api(self, path, **arguments):
        status, body = self._get(f"/api/v1/{path}?{urlencode(arguments)}")
        assert status == 200, body
        return json.loads(body)["data"]

    def values(self, query):
        found = self.api("query", query=query.replace("$__rate_interval", "1m"))["result"]
        return [value for one in found if math.isfinite(value := float(one["value"][1]))]


def metrics_address(role):
    return eventually(lambda: re.search(r"metrics at http://(\S+)/metrics", role.err))[1]


def test_every_panel_and_rule_has_data_and_nothing_is_counted_twice(deploy, valkey, tmp_path):
    dashboard = json.loads((deploy / "grafana/dashboards/longline.json").read_text())
    panels = {panel["title"]: [target["expr"] for target in panel["targets"]] for panel in dashboard["panels"]}
    valkey.server.call("CONFIG", "SET", "maxmemory", "1gb")
    gate = Gate(page())
    routes = {"/": page("/held", *(f"/{n}" for n in range(PAGES - 1))), "/held": gate, "*": page()}
    with closing(Site(routes)) as site, closing(Longline(tmp_path / "user")) as longline:
        longline.folder.mkdir()
        longline.environment |= {"LONGLINE_REDIS_URL": valkey.url, "LONGLINE_ALLOW_NETWORKS": site.host}
        commands = "manager", "manager", "generator", "writer", "spiders --workers 1"
        roles = [longline.start(*command.split()) for command in commands]
        with Prometheus(tmp_path, deploy / "prometheus", list(map(metrics_address, roles))) as prometheus:
            run = longline.start("submit", longline.collector([site.url], http={"timeout": 150}), "--wait", "--json")
            eventually(lambda: prometheus.values("longline_run_remaining") == [1, 1])
            eventually(lambda: prometheus.values('longline_pages_total{role=~"spiders?"}') == [PAGES, PAGES])
            eventually(lambda: prometheus.values("run:longline_run_requests:sum") == [PAGES])
            eventually(lambda: prometheus.values("min(count_over_time(longline_run_leased[1m])) > 2"))

            rules = [rule for group in prometheus.api("rules")["groups"] for rule in group["rules"]]
            named = {name for rule in rules for name in re.findall(r"[\w:]*longline_[\w:]+", rule["query"])}
            queries = [*named, *(query for queries in panels.values() for query in queries)]
            assert named
            assert [query for query in queries if not prometheus.values(query)] == []
            assert {rule["health"] for rule in rules} == {"ok"}
            assert prometheus.values('ALERTS{alertstate="firing"}') == []

            def shown(title):
                return sorted(prometheus.values(panels[title][0]))

            assert shown("Runs") == shown("Requests remaining") == shown("Requests under way") == [1]
            assert shown("Living workers") == [1, 1, 1, 1, 2]
            assert shown("Dead workers") == [0]
            # The counters behind the rate, since a rate over so short a run is not exact.
            assert prometheus.values(re.sub(r"rate\((.+)\[.+\]\)", r"\1", panels["Pages a second"][0])) == [PAGES]

            gate.open()
            assert run.end().counts == {"saved": PAGES + 1}
            eventually(lambda: shown("Runs") == [0])
