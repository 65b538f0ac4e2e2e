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


@pytest.fixture
def tool(coretally, tmp_path):
    """The start of a command line for a coretally that sees the package."""
    tree = Tree(coretally, tmp_path).pmu("software", SOFTWARE, {}).pmu(
        "power", SOFTWARE, {"event": "config:0-7"}, cpumask=CPU,
        events={"energy-pkg": "event=0", "energy-pkg.scale": "2e-9", "energy-pkg.unit": "Joules"})
    return ("unshare", "-m", "sh", "-c", 'mount --bind "$0" /sys/bus/event_source && exec "$@"',
            tree.root / "sys/bus/event_source", "coretally")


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
