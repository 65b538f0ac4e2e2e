# SPDX-License-Identifier: MIT
"""Vendor names and metrics, counted on two real core PMUs."""

import json
import re

import pytest

from support.guest import A53, A72
from support.trees import write

LOOP = "-- loop 0:10000000 2:30000000"
FREQUENCY = "tma_info_system_core_frequency"
# QEMU gives every CPU an A72's MIDR, so the little cluster's is put in by hand.
A53_MIDR = ("echo 0x00000000410fd034 >/tmp/midr; for cpu in 0 1; do mount --bind /tmp/midr "
            "/sys/devices/system/cpu/cpu$cpu/regs/identification/midr_el1; done")
# The kernel's clock, as a device that counts nanoseconds.
DEVICE = ("cd /tmp; mkdir -p pmus/clock/events; ln -s $(realpath /sys/bus/event_source/devices/*) "
          "pmus; echo 1 >pmus/clock/type; echo 0 >pmus/clock/cpumask; "
          "echo config=0 >pmus/clock/events/ns; mount --bind pmus /sys/bus/event_source/devices")


@pytest.fixture(scope="module")
def ran(guest, tmp_path_factory):
    tables = tmp_path_factory.mktemp("tables")
    write(tables / "mapfile.csv", "0x410fd030,v1,little,core\n0x410fd080,v1,big,core")
    write(tables / "common.json", json.dumps([{"EventName": "RETIRED", "EventCode": "0x08"}]))
    for folder, pmu, weight in (("little", A53, 3), ("big", A72, 5)):
        write(tables / folder / "all.json", json.dumps([
            {"ArchStdEvent": "RETIRED"},
            {"EventName": f"{folder}.ticks", "EventCode": "0x11"},
            {"MetricName": "weighted", "MetricExpr": f"{weight} * RETIRED / {folder}.ticks",
             "ScaleUnit": "100%"},
            {"MetricName": "per_ns", "MetricExpr": f"{weight} * RETIRED:u / clock@ns@"},
            # The task's clock stands in for a TSC of 1 GHz.
            {"MetricName": FREQUENCY,
             "MetricExpr": f"software@config=1,cpu={pmu}@ / 1e9 / duration_time"},
            *({"MetricName": f"{folder}{code}", "MetricGroup": "Wide",
               "MetricExpr": f"{pmu}@event={code}@"} for code in range(0x40, 0x40 + 40))]))
    watch = f"coretally watch --json --tables {tables}"
    return guest.run({
        "midr": A53_MIDR,
        "twins": f"{watch} -e retired:u,instructions:u,big.ticks:u,cycles:u {LOOP}",
        "metric": f"{watch} -e cycles,instructions -M weighted {LOOP}",
        "tracepoint": "mount -t tracefs nodev /sys/kernel/tracing; "
                      "coretally watch --json -e sched:sched_process_fork -- storm 25",
        "libpfm4": "coretally encode --json arm_ac53::INST_RETIRED arm_ac57::INST_RETIRED",
        "frequency": f"{watch} -M {FREQUENCY} {LOOP}",
        "stat": f"coretally stat -x, --tables {tables} -M {FREQUENCY} {LOOP}",
        "big": f"{watch} -C 2-3 -M weighted {LOOP}",
        "wide": f"{watch} -M Wide {LOOP}",
        "device": f"{DEVICE}; {watch} -a -M per_ns {LOOP}",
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


def test_a_metric_needs_no_cpu_of_the_other_type(ran):
    rows = ran["big"].report.rows
    assert {row["core_type"] for row in rows} == {A72}
    assert rows[0]["metrics"]["weighted"]["value"] == pytest.approx(250, rel=0.01)


def test_a_frequency_holds_for_a_task_that_moves_between_types(ran):
    assert {row["core_type"]: row["metrics"][FREQUENCY]["value"]
            for row in ran["frequency"].report.rows} == pytest.approx({A53: 1, A72: 1}, rel=0.05)
    shown = re.findall(rf"([\d.]+),{FREQUENCY}", ran["stat"].expect(0).stderr)
    assert list(map(float, shown)) == pytest.approx([1, 1], rel=0.05)


def test_each_core_type_has_its_own_limit_of_events(ran):
    for row in ran["wide"].report.rows:
        own = {name for name, count in row["events"].items() if count["status"] != "unsupported"}
        assert own == {f"{row['core_type']}/event={code}/" for code in range(0x40, 0x40 + 40)}
    assert {row["core_type"] for row in ran["wide"].report.rows} == {A53, A72}


def test_a_metric_over_a_device_has_a_value_for_each_core_pmu(ran):
    lines = [line for line in ran["device"].objects if line["kind"] == "machine"]
    clock, = (line["raw"] for line in lines if "event" in line)
    summary, = ran["device"].report.summaries
    retired = {pmu: summary["core_types"][pmu]["events"][f"{pmu}/RETIRED/u"]["total"]
               for pmu in (A53, A72)}
    assert 10_000_000 <= retired[A53] < 30_000_000 <= retired[A72]
    assert {line["pmu"]: line["value"] for line in lines if "metric" in line} == \
        pytest.approx({A53: 3 * retired[A53] / clock, A72: 5 * retired[A72] / clock})


def test_libpfm4_has_a_model_for_each_cluster(ran):
    assert [(x["pmu"], x["config"]) for x in ran["libpfm4"].objects] == [(A53, "0x8"), (A72, "0x8")]


def test_a_tracepoint_counts(ran):
    assert ran["tracepoint"].report.raw("sched:sched_process_fork") == 25


@pytest.mark.matrix
def test_tracepoints_under_lockdown_are_refused_for_that(guest):
    result = guest.run("mount -t tracefs nodev /sys/kernel/tracing; "
                       "coretally encode sched:sched_switch", append="lockdown=confidentiality")
    assert "lockdown=integrity" in result.expect(2).stderr
