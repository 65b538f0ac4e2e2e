# SPDX-License-Identifier: MIT
"""A real Prometheus that scrapes two daemons; the shipped rules and dashboard."""

import contextlib
import json
import math
import os
import re
import socket
import urllib.parse
import urllib.request

import pytest
from support import paths
from support.cgroups import Cgroups
from support.processes import Processes, wait_for
from support.serve import Daemon, tell_drops

RULES = paths.ROOT / "packaging/prometheus/coretally.rules.yml"
DASHBOARD = json.loads((paths.ROOT / "packaging/grafana/coretally.json").read_text())
VARIABLES = {"$instance": ".*", "$core_type": ".*", "$event": "page-faults", "$per": "task-clock",
             "$__rate_interval": "5m"}

pytestmark = pytest.mark.matrix


class Fleet:
    def __init__(self, processes, cgroups, folder):
        self.cpus = sorted(os.sched_getaffinity(0))[:2]
        self.job = cgroups.make("job")
        config = (f"events = page-faults,task-clock\ncore-type = big={self.cpus[0]}\n"
                  f"core-type = small={self.cpus[1]}\n")
        self.daemons = [
            Daemon(processes, folder / "lean", config=config),
            Daemon(processes, folder / "full", history=True,
                   config=f"{config}[group job]\ncgroup = {self.job.name}"),
        ]
        self.instances = [f"127.0.0.1:{daemon.port}" for daemon in self.daemons]
        (folder / "prometheus.yml").write_text(json.dumps({
            "global": {"scrape_interval": "2s", "evaluation_interval": "1s"},
            "rule_files": [str(RULES)],
            "scrape_configs": [{"job_name": "coretally",
                                "static_configs": [{"targets": self.instances}]}],
        }))
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.address = f"127.0.0.1:{free.getsockname()[1]}"
        processes.start("prometheus", f"--config.file={folder}/prometheus.yml",
                        f"--storage.tsdb.path={folder}/data",
                        f"--web.listen-address={self.address}").wait_for_text("ready to receive")
        wait_for(lambda: len(self.query("up == 1")) == 2, "a scrape of both")
        self.work(processes, self.job)

    def work(self, processes, cgroup):
        processes.run("pages", f"{self.cpus[0]}:9000", f"{self.cpus[1]}:3000",
                      preexec_fn=cgroup.enter)
        for daemon in self.daemons:
            tell_drops(processes, daemon.scrape())

    def api(self, path, **parameters):
        url = f"http://{self.address}/api/v1/{path}?{urllib.parse.urlencode(parameters)}"
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(url, timeout=60) as response:
            return json.load(response)["data"]

    def query(self, expression):
        return self.api("query", query=expression)["result"]


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    with contextlib.ExitStack() as stack:
        cgroups = stack.enter_context(Cgroups())
        processes = stack.enter_context(Processes(tmp_path_factory.mktemp("output")))
        yield Fleet(processes, cgroups, tmp_path_factory.mktemp("fleet"))


def substitute(text):
    return re.sub(r"\$\w+", lambda match: VARIABLES[match[0]], text)


def test_promql_gives_a_known_workload_by_core_type(fleet, processes, cgroups):
    job = cgroups.make("known")
    fleet.work(processes, job)
    counts = (f'sum by (instance, core_type) (coretally_cgroup_events_total'
              f'{{cgroup="{job.name}",event="page-faults"}})')
    wait_for(lambda: len(fleet.query(f"sum by (instance) ({counts}) >= 12000")) == 2
             and len(fleet.query(f"{counts} >= 3000")) == 4, "the workload's counts")
    found = {(item["metric"]["instance"], item["metric"]["core_type"]): int(item["value"][1])
             for item in fleet.query(counts)}
    for instance in fleet.instances:
        assert 9000 <= found[instance, "big"] < 9400
        assert 3000 <= found[instance, "small"] < 3400


def test_every_query_of_the_dashboard_has_an_answer(fleet):
    expressions = [target["expr"] for panel in DASHBOARD["panels"] for target in panel["targets"]]
    assert len(expressions) >= 12
    for expression in map(substitute, expressions):
        answer = wait_for(lambda: fleet.query(expression), expression)
        assert all(math.isfinite(float(item["value"][1])) for item in answer), expression


def test_every_variable_of_the_dashboard_has_values(fleet):
    variables = [item for item in DASHBOARD["templating"]["list"] if item["type"] == "query"]
    assert len(variables) == 4
    for variable in variables:
        selector, label = re.fullmatch(r"label_values\((.*), (\w+)\)", variable["query"]).groups()
        assert len(fleet.api(f"label/{label}/values", **{"match[]": substitute(selector)})) >= 2


def test_the_rules_read_metrics_that_exist(fleet):
    for name in set(re.findall(r"(?<![:\w])coretally_\w+", RULES.read_text())):
        assert fleet.query(name), name
    busy = wait_for(lambda: fleet.query("core_type:coretally_busy:ratio_rate5m"), "a rule")
    assert 0 < max(float(item["value"][1]) for item in busy) <= 1.01
    assert not fleet.query('ALERTS{alertstate="firing"}')


def test_the_rules_pass_their_own_tests(processes):
    processes.run("promtool", "check", "rules", "--lint-fatal", RULES)
    processes.run("promtool", "test", "rules", paths.ROOT / "tests/e2e/serve_rules_test.yml")
