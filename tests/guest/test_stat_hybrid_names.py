# SPDX-License-Identifier: MIT
"""The names in stat's reports on a hybrid machine: of events, and of the parts of the machine."""

import pytest

from support.perf_stat import csv_rows
from test_stat_hybrid import LOOP, TABLES, report

pytestmark = pytest.mark.matrix

# Whatever has a name of its own in a report: terms, modifiers, groups, libpfm4, defaults, metrics.
NAMED = {"typed": "-e 'instructions:u,cycles/period=9/u,r8:u,{cycles:k,inst_retired:k},faults:u'",
         "pfm": "--pfm-events INST_RETIRED:u", "defaults": "-ddd",
         "metrics": "--tables /tmp/t -M Pace"}
# CPUs 0 and 1 are the threads of one core.
TOPOLOGY = {"topology/physical_package_id": "0 0 0 1", "topology/die_id": "0 0 1 0",
            "topology/cluster_id": "0 0 8 16", "topology/core_id": "0 0 4 0",
            "cache/index0/level": "2 2 2 2", "cache/index0/shared_cpu_list": "0-1 0-1 2 3",
            "cache/index1/level": "3 3 3 3", "cache/index1/shared_cpu_list": "0-1 0-1 2-3 2-3"}
NODES = "0 0 1 1"
PAGES = [2000, 4000, 8000, 16000]
PARTS = {"--per-core": {"S0-D0-C0": [0, 1], "S0-D1-C4": [2], "S1-D0-C0": [3]},
         "--per-cluster": {"S0-D0-CLS0": [0, 1], "S0-D1-CLS8": [2], "S1-D0-CLS16": [3]},
         "--per-cache": {"S0-D0-L3-ID0": [0, 1], "S0-D1-L3-ID2": [2], "S1-D0-L3-ID2": [3]},
         "--per-cache=l2": {"S0-D0-L2-ID0": [0, 1], "S0-D1-L2-ID2": [2], "S1-D0-L2-ID3": [3]},
         "--per-die": {"S0-D0": [0, 1], "S0-D1": [2], "S1-D0": [3]},
         "--per-socket": {"S0": [0, 1, 2], "S1": [3]},
         "--per-node": {"N0": [0, 1], "N1": [2, 3]}}
THREADS = {"-A": {"S0-D0-C0": [0, 1], "S0-D1-C4": [2], "S1-D0-C0": [3]},
           "-A --percore-show-thread": {"CPU0": [0, 1], "CPU1": [0, 1], "CPU2": [2], "CPU3": [3]}}


def made_up_topology():
    """Shell that lays TOPOLOGY and NODES over the CPUs' folders, for the rest of the boot."""
    lines = []
    for cpu, node in enumerate(NODES.split()):
        lines += [f"cd /sys/devices/system/cpu; mount -t tmpfs none cpu{cpu}; cd cpu{cpu}",
                  f"mkdir -p node{node} topology cache/index0 cache/index1"]
        lines += [f"echo {texts.split()[cpu]} >{path}" for path, texts in TOPOLOGY.items()]
    return "; ".join(lines)


@pytest.fixture(scope="module")
def ran(guest):
    commands = {"tables": TABLES}
    for key, flags in NAMED.items():
        commands["named", key] = (
            f"coretally stat -x';' {flags} -o /tmp/first {LOOP} && cat /tmp/first && "
            f"coretally stat -x';' $(awk -F';' '$3 {{ print \"-e\", $3 }}' /tmp/first) {LOOP}")
    commands["topology"] = made_up_topology()
    for flags in (*PARTS, *THREADS):
        commands[flags] = (f"coretally stat -x';' -a {flags} -e faults/percore=1/ pages " +
                           " ".join(f"{cpu}:{pages}" for cpu, pages in enumerate(PAGES)))
    return guest.run(commands, kernel="6.12.121")


@pytest.mark.parametrize("key", NAMED)
def test_the_names_that_it_prints_count_the_same(ran, key):
    first, again = ([row for row in csv_rows(text, separator=";") if row["event"]]
                    for text in (ran["named", key].stdout, report(ran, ("named", key))))
    assert [row["event"] for row in again] == [row["event"] for row in first] != []
    for before, after in zip(first, again):
        if before["value"] == "<not supported>":
            assert after["value"] == before["value"]
        elif before["event"].startswith("armv8") and key in ("typed", "pfm"):
            is_kernel = "k" in before["event"].split("/", 1)[1]
            assert (int(after["value"]) < 25e6) == is_kernel
            assert is_kernel or int(after["value"]) == pytest.approx(int(before["value"]), 0.03)


def assert_pages(rows, parts):
    assert [row["place"] for row in rows] == list(parts)
    for row, cpus in zip(rows, parts.values()):
        assert 0 <= int(row["value"]) - sum(PAGES[cpu] for cpu in cpus) < 1000


@pytest.mark.parametrize("flag", PARTS)
def test_each_part_of_the_machine_sums_its_cpus(ran, flag):
    rows = csv_rows(report(ran, flag), ["place", "cpus"], separator=";")
    assert_pages(rows, PARTS[flag])
    assert [int(row["cpus"]) for row in rows] == [len(cpus) for cpus in PARTS[flag].values()]


@pytest.mark.parametrize("flags", THREADS)
def test_percore_sums_the_threads_of_a_core(ran, flags):
    assert_pages(csv_rows(report(ran, flags), ["place"], separator=";"), THREADS[flags])
