# SPDX-License-Identifier: MIT
"""Vendor names and metrics, counted on two real core PMUs."""

import json

import pytest

from support.guest import A53, A72
from support.trees import write

LOOP = "-- loop 0:10000000 2:30000000"
# QEMU gives every CPU an A72's MIDR, so the little cluster's is put in by hand.
A53_MIDR = ("echo 0x00000000410fd034 >/tmp/midr; for cpu in 0 1; do mount --bind /tmp/midr "
            "/sys/devices/system/cpu/cpu$cpu/regs/identification/midr_el1; done")


@pytest.fixture(scope="module")
def ran(guest, tmp_path_factory):
    tables = tmp_path_factory.mktemp("tables")
    write(tables / "mapfile.csv", "0x410fd030,v1,little,core\n0x410fd080,v1,big,core")
    write(tables / "common.json", json.dumps([{"EventName": "RETIRED", "EventCode": "0x08"}]))
    for folder, weight in (("little", 3), ("big", 5)):
        write(tables / folder / "all.json", json.dumps([
            {"ArchStdEvent": "RETIRED"},
            {"EventName": f"{folder}.ticks", "EventCode": "0x11"},
            {"MetricName": "weighted", "MetricExpr": f"{weight} * RETIRED / {folder}.ticks",
             "ScaleUnit": "100%"}]))
    watch = f"coretally watch --json --tables {tables}"
    return guest.run({
        "midr": A53_MIDR,
        "twins": f"{watch} -e retired:u,instructions:u,big.ticks:u,cycles:u {LOOP}",
        "metric": f"{watch} -e cycles,instructions -M weighted {LOOP}",
        "tracepoint": "mount -t tracefs nodev /sys/kernel/tracing; "
                      "coretally watch --json -e sched:sched_process_fork -- storm 25",
        "libpfm4": "coretally encode --json arm_ac53::INST_RETIRED arm_ac57::INST_RETIRED",
    }, add=[tables])


def test_a_vendor_name_counts_as_its_generic_twin(ran):
    report = ran["twins"].report
    counted = report.by_type("retired:u")
    assert counted == report.by_type("instructions:u")
    assert counted[A53] >= 10_000_000 and counted[A72] >= 30_000_000


def test_an_event_of_one_cluster_is_absent_on_the_other(ran):
    rows = {row["core_type"]: row["events"] for row in ran["twins"].report.rows}
    assert rows[A72]["big.ticks:u"]["raw"] == rows[A72]["cycles:u"]["raw"] > 0
    assert rows[A53]["big.ticks:u"]["status"] == "unsupported"


def test_a_metric_is_the_arithmetic_on_its_events(ran):
    rows = ran["metric"].report.rows
    assert {row["core_type"] for row in rows} == {A53, A72}
    for row in rows:
        pmu, counts = row["core_type"], {k: v["value"] for k, v in row["events"].items()}
        folder, weight = ("big", 5) if pmu == A72 else ("little", 3)
        metrics = {name: metric["value"] for name, metric in row["metrics"].items()}
        assert metrics["weighted"] == pytest.approx(
            100 * weight * counts[f"{pmu}/RETIRED/"] / counts[f"{pmu}/{folder}.ticks/"])
        assert metrics["ipc"] == pytest.approx(counts["instructions"] / counts["cycles"])
        assert metrics["ghz"] == pytest.approx(counts["cycles"] / row["runtime_ns"])


def test_libpfm4_has_a_model_for_each_cluster(ran):
    assert [(x["pmu"], x["config"]) for x in ran["libpfm4"].objects] == [(A53, "0x8"), (A72, "0x8")]


def test_a_tracepoint_counts(ran):
    assert ran["tracepoint"].report.raw("sched:sched_process_fork") == 25
