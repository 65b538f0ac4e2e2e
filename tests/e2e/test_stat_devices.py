# SPDX-License-Identifier: MIT
"""stat on a server with several packages and memory controllers. Each is the kernel's clock."""

import json

import pytest

from support.perf_stat import csv_rows
from test_devices import PACKAGES, server  # noqa: F401

UNITS = 2 * PACKAGES


@pytest.fixture
def stat(processes, server):  # noqa: F811
    return lambda *flags, status=0: processes.run(*server, "stat", *flags, "sleep", 0.3,
                                                  status=status).stderr


def metrics_in(text):
    lines = [json.loads(line) for line in text.splitlines() if line.startswith("{")]
    return {line["metric-unit"].split()[-1]: float(line["metric-value"])
            for line in lines if line["metric-unit"]}


@pytest.mark.parametrize("repeats", [1, 2])
def test_every_unit_and_package_counts_once(stat, repeats):
    *reads, duration = csv_rows(stat("-x,", "-a", "-e", "unc_m_reads," * repeats + "duration_time"))
    assert [int(row["value"]) / int(duration["value"]) for row in reads] == \
        pytest.approx([UNITS] * repeats, rel=0.1)


def test_watch_keeps_a_repeat_apart_too(processes, server):  # noqa: F811
    lines = processes.run(*server, "watch", "--json", "-e", "unc_m_reads,unc_m_reads", "-I", 300,
                          "-n", 1).objects
    assert [line["raw"] / line["interval_ns"] for line in lines if line["kind"] == "machine"] == \
        pytest.approx([1] * 2 * UNITS, rel=0.1)


def test_the_name_of_one_unit_is_taken_back(stat):
    rows = csv_rows(stat("-x,", "-a", "-A", "-e", "unc_m_reads"), ["cpu"])
    names = {row["event"] for row in rows}
    assert names == {f"unc_m_reads [uncore_imc_{unit}]" for unit in range(2)}
    one, duration = csv_rows(stat("-x,", "-a", "-e", f"{min(names)},duration_time"))
    assert int(one["value"]) / int(duration["value"]) == pytest.approx(PACKAGES, rel=0.1)


@pytest.mark.parametrize("flags", [[], ["-r", 2], ["-I", 100, "--summary"]], ids=str)
def test_metrics_of_the_machine(stat, flags):
    text = stat("-j", "-a", "-M", "Memory", *flags)
    counts = {line["event"]: float(line["counter-value"])
              for line in map(json.loads, text.splitlines()) if "event" in line}
    assert metrics_in(text) == {
        "bandwidth": pytest.approx(64 * UNITS, rel=0.1),
        "per_unit": pytest.approx(PACKAGES, rel=0.1),
        "reads_per_fault": pytest.approx(counts["UNC_M_READS"] / counts["faults"]),
        "twice": 2 * counts["faults"]}


def test_a_device_is_not_set_against_one_cpu(stat):
    text = stat("-j", "-v", "-a", "-A", "-M", "bandwidth,reads_per_fault")
    assert metrics_in(text) == {"bandwidth": pytest.approx(64 * 2, rel=0.1)}
    assert "reads_per_fault is left out" in text


def test_a_command_has_no_metric_of_the_machine(stat):
    assert "use -a" in stat("-M", "bandwidth", status=2)
