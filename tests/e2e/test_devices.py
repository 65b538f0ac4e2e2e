# SPDX-License-Identifier: MIT
"""Counts that no task owns. The kernel's clock stands in for a package that draws two watts."""

import csv
import io
import os
import re

import pytest

from support.screen import Terminal
from support.trees import Tree

ENERGY = "power/energy-pkg/"
CPU = min(os.sched_getaffinity(0))
ONCE = ("-e", f"page-faults,{ENERGY}", "-I", 300, "-n", 1)
SOFTWARE = 1
PACKAGES = min(2, len(os.sched_getaffinity(0)))
MEMORY = ("-M", "Memory", "-a", "--", "sleep", 0.3)


@pytest.fixture
def tool(coretally, tmp_path):
    """The start of a command line for a coretally that sees the package."""
    tree = Tree(coretally, tmp_path).pmu("software", SOFTWARE, {}).pmu(
        "power", SOFTWARE, {"event": "config:0-7"}, cpumask=CPU,
        events={"energy-pkg": "event=0", "energy-pkg.scale": "2e-9", "energy-pkg.unit": "Joules"})
    return ("unshare", "-m", "sh", "-c", 'mount --bind "$0" /sys/bus/event_source && exec "$@"',
            tree.root / "sys/bus/event_source", "coretally")


@pytest.fixture
def server(coretally, tmp_path):
    """The same for two packages with two memory controllers each, and metrics of them. Each of
    the four controllers reads a line of 64 bytes in a nanosecond."""
    tree = Tree(coretally, tmp_path).x86(0x8f).pmu("software", SOFTWARE, {})
    for unit in range(2):
        tree.pmu(f"uncore_imc_{unit}", SOFTWARE, {"event": "config:0-7"},
                 cpumask=",".join(map(str, sorted(os.sched_getaffinity(0))[:2])))
    tree.mapfile("GenuineIntel-6-8F,v1,model,core")
    tree.table("model/all.json", [
        {"EventName": "UNC_M_READS", "EventCode": "0", "Unit": "iMC"},
        {"MetricName": "bandwidth", "MetricGroup": "Memory", "ScaleUnit": "1GB/s",
         "MetricExpr": "UNC_M_READS * 64 / 1e9 / duration_time"},
        {"MetricName": "per_unit", "MetricGroup": "Memory", "Unit": "iMC",
         "MetricExpr": "UNC_M_READS / source_count(UNC_M_READS) / 1e9 / duration_time"},
        {"MetricName": "reads_per_fault", "MetricGroup": "Memory",
         "MetricExpr": "UNC_M_READS / faults"},
        {"MetricName": "twice", "MetricGroup": "Memory", "MetricExpr": "2 * faults"}])
    return ("unshare", "-m", "sh", "-c", 'mount --bind "$0/proc/cpuinfo" /proc/cpuinfo && '
            'mount --bind "$0/sys/bus/event_source" /sys/bus/event_source && exec "$@"',
            tree.root, "env", f"CORETALLY_TABLES={tree.tables}", "coretally")


def test_json_has_a_line_for_the_machine(processes, tool):
    lines = processes.run(*tool, "watch", "--json", *ONCE).objects
    line, = (line for line in lines if line["kind"] == "machine")
    assert line.items() >= {"event": ENERGY, "pmu": "power", "cpu": CPU, "snapshot": False,
                            "status": "counted", "unit": "Joules"}.items()
    assert line["value"] == pytest.approx(2e-9 * line["raw"]) and "scale" not in line
    assert line["raw"] == pytest.approx(line["enabled_ns"], rel=0.3)
    assert {key for row in lines if row["kind"] == "row" for key in row["events"]} <= \
        {"page-faults"}


def test_csv_and_the_table_have_one_too(processes, tool):
    rows = list(csv.DictReader(io.StringIO(processes.run(*tool, "watch", "--csv", *ONCE).stdout)))
    assert all(None not in row and None not in row.values() for row in rows)
    assert [(row["machine.event"], row["machine.unit"], row["pid"]) for row in rows
            if row["kind"] == "machine"] == [(ENERGY, "Joules", "")]
    assert float(rows[-1]["machine.value"]) > 0.3
    assert re.search(rf"^machine: +[\d.]+ Joules +{ENERGY}",
                     processes.run(*tool, "watch", *ONCE).stdout, re.M)


def test_trace_takes_it_only_where_it_would_show(processes, tool):
    assert "--summary" in processes.run(*tool, "trace", *ONCE, status=2).stderr
    lines = processes.run(*tool, "trace", "--json", "--summary", *ONCE).objects
    assert [line["event"] for line in lines if line["kind"] == "machine"] == [ENERGY]


def test_top_adds_package_power_by_itself(tool):
    with Terminal() as terminal:
        terminal.start(*tool, "top", "-I", 200, "-e", "page-faults")
        terminal.until(lambda now: 1.9 < float(now.line("package power").split()[2]) < 2.1)


@pytest.mark.parametrize("typed", [(), ("-e", "unc_m_reads,unc_m_reads")])
def test_a_metric_sums_every_unit_and_package_once(processes, server, typed):
    result = processes.run(*server, "watch", "--json", *typed, *MEMORY)
    machine = [line for line in result.objects if line["kind"] == "machine"]
    metrics = {line["metric"]: line for line in machine if "metric" in line}
    units = [line["raw"] for line in machine if "event" in line][-2 * PACKAGES:]
    assert metrics.keys() == {"bandwidth", "per_unit", "reads_per_fault"}
    assert metrics["bandwidth"].items() >= {"status": "counted", "unit": "GB/s"}.items()
    assert metrics["bandwidth"]["value"] == pytest.approx(64 * 2 * PACKAGES, rel=0.1)
    assert metrics["per_unit"]["value"] == pytest.approx(PACKAGES, rel=0.1)
    assert metrics["reads_per_fault"]["value"] == \
        pytest.approx(sum(units) / result.report.books("faults", "total"))
    assert {name for row in result.report.rows for name in row["metrics"]} == {"twice"}


def test_csv_and_the_table_show_metrics_of_the_machine(processes, server):
    output = processes.run(*server, "watch", "--csv", *MEMORY).stdout
    row, = (row for row in csv.DictReader(io.StringIO(output))
            if row["machine.metric"] == "bandwidth")
    assert (row["kind"], row["machine.unit"], row["machine.event"]) == ("machine", "GB/s", "")
    assert float(row["machine.value"]) == pytest.approx(64 * 2 * PACKAGES, rel=0.1)
    table = processes.run(*server, "watch", *MEMORY).stdout
    value, = re.findall(r"^machine: +(\d+) GB/s +bandwidth$", table, re.M)
    assert int(value) == pytest.approx(64 * 2 * PACKAGES, rel=0.1)
    assert "UNC_M_READS" not in table


@pytest.mark.parametrize("part", [("--", "true"), ("-C", CPU, "-n", 1)])
def test_part_of_the_machine_has_no_such_metric(processes, server, part):
    refusal = processes.run(*server, "watch", "-M", "bandwidth", *part, status=2).stderr
    assert "UNC_M_READS" in refusal and "use -a" in refusal


def test_top_shows_metrics_of_the_machine_above_the_tasks(server):
    with Terminal() as terminal:
        terminal.start(*server, "top", "-I", 200, "-M", "bandwidth")
        terminal.until(lambda now: float(now.line("bandwidth").split()[1])
                       == pytest.approx(64 * 2 * PACKAGES, rel=0.1))
