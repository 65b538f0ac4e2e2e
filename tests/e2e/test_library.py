# SPDX-License-Identifier: MIT
"""libcoretally on this machine: the same tests over both backends, then what each has alone."""

import os
import re
import resource
import time
from pathlib import Path

import pytest

from support.library import (BACKENDS, BY_CGROUP, BY_COMM, BY_CPU, BY_PROCESS, BY_THREAD, NOBODY,
                             Counted, scenarios)

FIRST, LAST = min(os.sched_getaffinity(0)), max(os.sched_getaffinity(0))
SPLIT = ["pages", f"{FIRST}:1000", f"{LAST}:3000"]
both = pytest.mark.parametrize("backend", BACKENDS)


@pytest.fixture
def count(processes):
    return lambda backend, *args, events="page-faults", **options: Counted(
        processes.run("libcount", "-b", backend, "-e", events, *args, **options))


@both
@pytest.mark.parametrize("program, scenario", scenarios())
def test_scenario(processes, backend, program, scenario):
    processes.run(program, backend, scenario)


@both
@pytest.mark.matrix
@pytest.mark.timeout(900)
def test_a_thousand_rounds_leak_nothing(processes, backend):
    # glibc counts the blocks in a thread's cache as in use.
    no_cache = {**os.environ, "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0"}
    left = processes.run("librounds", backend, 1000, env=no_cache).facts[0]
    assert left["heap_growth"] < 1000, "a leak takes 32 bytes or more each round"
    assert (left["bpf_objects"] >= 1000) == (backend == "bpf")


def test_a_thousand_threads_take_no_more_descriptors_than_one(processes, count):
    def descriptors(threads):
        pid = processes.start("threads", "-w", threads).wait_for_facts()["pid"]
        return count("auto", "-p", pid, "true").state["descriptors"]
    assert descriptors(1000) == descriptors(1)


def test_running_out_of_descriptors_is_explained(processes):
    pid = processes.start("threads", "-w", 100).wait_for_facts()["pid"]
    result = processes.run("libcount", "-b", "perf", "-e", "page-faults", "-p", pid, "true",
                           status=1,
                           preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64)))
    assert "ulimit" in result.stderr


@both
def test_a_move_between_types_is_not_scaled(count, backend):
    counted = count(backend, "-T", f"last={LAST}", "taskset", "-c", FIRST, *SPLIT,
                    events="page-faults,task-clock")
    faults, clock = counted.by_type("page-faults"), counted.by_type("task-clock")
    assert 3000 <= faults["last"]["value"] < 3300
    assert 4000 <= counted.total("page-faults") < 4500
    for name, entry in faults.items():
        assert (entry["status"], entry["value"]) == ("counted", entry["raw"])
        assert clock[name]["raw"] == pytest.approx(entry["runtime"], rel=0.1, abs=500_000)
        assert clock[name]["value"] == pytest.approx(clock[name]["raw"] / 1e6, abs=1e-5)
        assert clock[name]["unit"] == "msec"


@both
def test_rows_by_cpu(count, backend):
    rows = {row["cpu"]: row["raw"] for row in count(backend, "-k", BY_CPU, *SPLIT).rows}
    assert 1000 <= rows[FIRST] < 1300 and 3000 <= rows[LAST] < 3300


@both
def test_chosen_cpus(count, backend):
    counted = count(backend, "-C", LAST, *SPLIT)
    assert 3000 <= counted.total("page-faults") < 3300
    assert {entry["status"] for entry in counted.entries} == {"counted"}


@both
def test_user_faults_agree_with_perf(processes, count, backend):
    theirs = processes.run("perf", "stat", "-x,", "-e", "page-faults:u", "pages", 5000).stderr
    expected = int(re.search(r"^(\d+),,page-faults", theirs, re.M)[1])
    ours = count(backend, "pages", 5000, events="page-faults:u").total("page-faults:u")
    assert ours == pytest.approx(expected, abs=10)


@both
def test_switches_are_counted(count, backend):
    counted = count(backend, "sh", "-c", "for i in 1 2 3 4 5 6 7 8 9 10; do sleep 0.001; done")
    assert sum(row["switches"] for row in counted.rows) >= 10


@both
def test_a_whole_cpu_includes_idle(count, backend):
    began = time.monotonic()
    clock = count(backend, "-a", "-C", LAST, "sleep", 0.3, events="cpu-clock").total("cpu-clock")
    assert 300 <= clock <= (time.monotonic() - began) * 1000


@both
def test_a_cgroup_and_those_below_it(count, cgroups, backend):
    inner = cgroups.make("outer/inner")
    counted = count(backend, "-G", f"{cgroups.top.name}/outer", "sh", "-c",
                    f"pages 5000; echo 0 >{inner.path}/cgroup.procs; exec pages 2000")
    assert 2000 <= counted.total("page-faults") < 2300


def test_print(count):
    printed = count("perf", "-P", "-T", f"last={LAST}", *SPLIT, events="page-faults,task-clock")
    assert re.search(r"^ +3\d\d\d +page-faults +last +\(100\.00%\)$", printed.result.stdout, re.M)
    assert re.search(r"^ +\d+(\.\d\d)? msec task-clock +last ", printed.result.stdout, re.M)


def test_auto_takes_bpf_and_says_so(count):
    counted = count("auto", "true")
    assert counted.state["backend"] == "bpf" and "BPF" in counted.result.stderr


def test_without_privileges_it_does_what_the_kernel_allows_and_says_so(processes):
    paranoia = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
    result = processes.run("libcount", "-u", NOBODY, "-e", "page-faults", "/bin/true", status=None)
    if result.status:
        assert paranoia > 2 and "perf_event_paranoid" in result.stderr
        return
    counted = Counted(result)
    assert counted.state["backend"] == "perf" and "perf events" in result.stderr
    assert counted.total("page-faults") > 0
    assert counted.entries[0]["user_only"] == (paranoia >= 2) == ("user space" in result.stderr)


@pytest.mark.parametrize("args, cause", [
    (["-k", BY_PROCESS], "descendants"),
    (["-k", BY_THREAD, "-p", os.getpid()], "threads that it starts"),
    (["-k", BY_COMM], "changes of name"),
    (["-k", BY_CGROUP, "-G", "/"], "cgroups below"),
    (["-k", BY_PROCESS, "-a"], "on a CPU"),
])
def test_perf_events_refuse_rows_that_they_cannot_tell_apart(processes, cgroups, args, cause):
    result = processes.run("libcount", "-b", "perf", "-e", "page-faults", *args, "true", status=1)
    assert cause in result.stderr and "run as root" in result.stderr
