# SPDX-License-Identifier: MIT
"""Kernels that are too old, locked down or without a PMU driver, and odd sets of PMUs."""

import json

import pytest

from support import paths
from support.guest import A53, A72, assert_loop
from support.perf_stat import values

CORETALLY = paths.build_for("arm64") / "coretally"
LOOP = "loop 0:10000000 2:30000000"
STAT = "coretally stat -x, -e instructions:u"
ATTACHED = (f"mkfifo /tmp/go; sh -c 'read go </tmp/go; exec {LOOP}' & "
            "start stat -x, -e instructions:u -o /tmp/attached -p $!; "
            "echo >/tmp/go; wait $counting && cat /tmp/attached >&2")
PARANOIA = "/proc/sys/kernel/perf_event_paranoid"
EMPTY_ATOM = """
    P=/tmp/pmus/devices; mkdir -p $P/cpu_atom; echo 99 >$P/cpu_atom/type; echo >$P/cpu_atom/cpus
    for pmu in /sys/bus/event_source/devices/*; do ln -s $(realpath $pmu) $P; done
    mount --bind /tmp/pmus /sys/bus/event_source
    coretally info --json; umount /sys/bus/event_source"""


def assert_stat_counts(result):
    counts = values(result.expect(0).stderr)
    assert_loop(counts[f"{A72}/instructions:u/"], 30_000_000)
    assert_loop(counts[f"{A53}/instructions:u/"], 10_000_000)


@pytest.fixture(scope="module")
def ran(guest):
    return guest.run({
        "empty atom": EMPTY_ATOM,
        "paranoia 3": f"nobody -c {CORETALLY} watch -n 1",
        "paranoia 2": f"echo 2 >{PARANOIA}; nobody {CORETALLY} stat -a true",
        "namespace": "unshare -r coretally stat -a true",
        "lockdown": "mount -t securityfs none /sys/kernel/security; "
                    "echo confidentiality >/sys/kernel/security/lockdown; coretally watch -n 1",
        "stat in lockdown": ATTACHED,
    })


def test_a_pmu_without_cpus_makes_no_core_type(ran):
    types = json.loads(ran["empty atom"].expect(0).stdout)["core_types"]
    assert [core_type["name"] for core_type in types] == [A72, A53]


@pytest.mark.parametrize("case, cause, remedy", [
    ("paranoia 3", "perf_event_paranoid is 3, which needs CAP_SYS_ADMIN", "paranoid=2"),
    ("paranoia 2", "perf_event_paranoid is 2", "0 whole CPUs"),
    ("namespace", "privileges in a user namespace do not count", "on the host"),
    ("lockdown", "lockdown (confidentiality)", "lockdown=integrity"),
])
def test_a_refusal_names_its_cause_and_the_remedy(ran, case, cause, remedy):
    message, hint = ran[case].expect(1).stderr.split("hint: ")
    assert cause in message and remedy in hint


def test_stat_counts_in_lockdown(ran):
    assert_stat_counts(ran["stat in lockdown"])


@pytest.mark.matrix
def test_unlike_cores_are_told_apart_without_a_pmu_driver(guest):
    report = guest.run(f"coretally watch --json -- {LOOP}",
                       append="initcall_blacklist=armv8_pmu_driver_init").report
    cpus = {name: books["cpus"] for name, books in report.summaries[0]["core_types"].items()}
    runtime = {cpus[row["core_type"]]: row["runtime_ns"] for row in report.select(comm="loop")}
    # An instruction takes 2 ns. The kernel adds the program's start and exit.
    assert_loop(runtime["0-1"], 20_000_000, extra=3_000_000)
    assert_loop(runtime["2-3"], 60_000_000, extra=3_000_000)


@pytest.fixture(scope="module")
def old(guest):
    return guest.run({
        "watch": "coretally watch -n 1",
        "info": "coretally info --json",
        "command": f"{STAT} {LOOP}",
        "cpus": f"{STAT} -a {LOOP}",
        "no inherit": f"{STAT} -i {LOOP}",
        "attached": ATTACHED,
    }, kernel="5.10")


@pytest.mark.matrix
def test_linux_5_10_is_told_what_it_lacks(old):
    said = old["watch"].expect(1).stderr
    assert "this kernel lacks" in said and "task storage" in said and "6.1" not in said
    features = json.loads(old["info"].expect(0).stdout)["features"]
    assert "task storage" in features["bpf"]["detail"]
    assert features["perf"]["works"] and features["hardware_events"]["works"]


@pytest.mark.matrix
@pytest.mark.parametrize("case", ["command", "cpus", "no inherit", "attached"])
def test_stat_counts_on_linux_5_10(old, case):
    assert_stat_counts(old[case])
