# SPDX-License-Identifier: MIT
"""The same flags, given to Debian's perf and to coretally."""

import os
import shutil

import pytest

from support import paths
from support.perf_stat import csv_shape, human_shape, json_shape, values

EVENTS = ["-e", "task-clock,page-faults,cycles"]
CPU_EVENTS = ["-e", "cpu-clock,page-faults"]
FORMATS = {"-x,": csv_shape, "-j": json_shape, "--scale": human_shape}
CASES = {
    "default events": ["true"],
    "detailed": ["-ddd", "true"],
    "typed events": ["-e", "cs,cycles:u", "-e", "{minor-faults:u,faults:u}", "true"],
    "named event": ["-e", "software/config=2,name=mine/", "true"],
    "repeat": [*EVENTS, "-r", "3", "true"],
    "no inherit": [*EVENTS, "-i", "true"],
    "no scale": [*EVENTS, "--no-scale", "true"],
    "wall clock": ["-e", "duration_time,page-faults", "true"],
    "machine": ["-a", "true"],
    "one cpu": ["-C", "0", *CPU_EVENTS, "true"],
    "per cpu": ["-a", "-A", *CPU_EVENTS, "true"],
    "per core": ["-a", "--per-core", *CPU_EVENTS, "true"],
    "per socket": ["-a", "--per-socket", *CPU_EVENTS, "true"],
    "per die": ["-a", "--per-die", *CPU_EVENTS, "true"],
    "per node": ["-a", "--per-node", *CPU_EVENTS, "true"],
    "all user": ["--all-user", *EVENTS, "true"],
    "timeout": ["--timeout", "100", *CPU_EVENTS],
    "intervals": ["-I", "100", "--interval-count", "2", *CPU_EVENTS],
    "summary": ["-I", "100", "--interval-count", "2", "--summary", *CPU_EVENTS],
    "delay": ["-a", "-D", "50", *CPU_EVENTS, "--timeout", "100"],
}


@pytest.fixture
def both(processes, coretally):
    def run(*args, status=0):
        return (coretally.run("stat", *args, status=status),
                processes.run("perf", "stat", *args, status=status))
    return run


def assert_same_shape(both, flag, *args):
    ours, perfs = both(flag, *args)
    shape = FORMATS[flag]
    assert ours.stdout == ""
    assert shape(ours.stderr) == shape(perfs.stderr) != []


@pytest.mark.parametrize("flag", FORMATS)
@pytest.mark.parametrize("case", CASES)
def test_same_shape(both, case, flag):
    assert_same_shape(both, flag, *CASES[case])


@pytest.mark.parametrize("flag", ["-x,", "-j"])
@pytest.mark.parametrize("split", ["-A", "--per-core", "--per-socket"])
def test_time_comes_before_the_place(both, flag, split):
    assert_same_shape(both, flag, "-a", split, *CASES["intervals"])


@pytest.mark.parametrize("flag", FORMATS)
@pytest.mark.parametrize("target", [["-p"], ["-t"], ["--per-thread", "-p"]], ids=" ".join)
def test_same_shape_when_attached(both, processes, flag, target):
    spin = processes.start("spin")
    spin.wait_for_facts()
    assert_same_shape(both, flag, *target, spin.pid, *EVENTS, "sleep", "0.5")


def test_sleeping_threads_are_listed_as_not_counted(both, processes):
    threads = processes.start("threads", "-w", 3)
    threads.wait_for_facts()
    processes.run("sh", "-c", f"while grep -q 'State:.R' /proc/{threads.pid}/task/*/status; "
                  "do sleep 0.01; done")
    ours, perfs = both("-x,", "--per-thread", "-p", threads.pid, "-e", "faults", "true")
    assert sorted(ours.stderr.splitlines()) == sorted(perfs.stderr.splitlines())
    assert ours.stderr.count("<not counted>") == 4


@pytest.mark.parametrize("flag", ["-x,", "-j"])
@pytest.mark.parametrize("option", ["-G", "--for-each-cgroup"])
def test_same_shape_for_cgroups(both, processes, cgroups, flag, option):
    made = [cgroups.make(name) for name in "ab"]
    for cgroup in made:
        processes.start("spin", preexec_fn=cgroup.enter).wait_for_facts()
    names = ",".join(cgroup.name[1:] for cgroup in made)
    assert_same_shape(both, flag, "-a", *CPU_EVENTS, option, names, "sleep", "0.5")


@pytest.mark.parametrize("flags", [[], ["-i"], ["-r", "2"]], ids=" ".join)
@pytest.mark.parametrize("command", [["pages", 20000], ["sh", "-c", "pages 9000; exec pages 9000"]],
                         ids=str)
def test_user_page_faults_agree(both, flags, command):
    ours, perfs = both("-x,", "-e", "page-faults:u", *flags, *command)
    layout = {"after_event": ["spread"]} if "-r" in flags else {}
    expected = values(perfs.stderr, **layout)["page-faults:u"]
    assert values(ours.stderr, **layout)["page-faults:u"] == pytest.approx(expected, 0.01, 20)


# The commands linger because perf reports 0 for one that ends before perf has begun to wait.
@pytest.mark.parametrize("command, status", [
    (["sh", "-c", "sleep 0.5; exit 7"], 7),
    (["-r", "2", "sh", "-c", "sleep 0.5; exit 1"], 1),
    (["no-such-program"], 255),
    (["--timeout", "100", "sleep", "100"], 0),
])
def test_same_exit_status(both, command, status):
    both("-e", "faults", *command, status=status)


def test_same_file(processes, coretally, tmp_path):
    def written(run, path):
        for flags in ([], ["--append"]):
            assert run("stat", "-x,", "-o", path, *flags, *EVENTS, "true").stderr == ""
        return path.read_text()
    ours = written(coretally.run, tmp_path / "ours")
    perfs = written(lambda *args: processes.run("perf", *args), tmp_path / "perfs")
    assert csv_shape(ours) == csv_shape(perfs)
    assert [line[:13] for line in ours.splitlines() if line[:1] in ("#", "")] == \
        ["# started on ", ""] * 2


def test_same_names_without_privileges(processes):
    args = ["stat", "-x,", *EVENTS, "true"]
    ours = processes.run("nobody", paths.CORETALLY, *args)
    perfs = processes.run("nobody", shutil.which("perf"), *args)
    assert csv_shape(ours.stderr) == csv_shape(perfs.stderr)


def test_the_machines_clock_agrees(both):
    for result in both("-x,", "-a", "-e", "cpu-clock,duration_time", "sleep", "1"):
        seen = values(result.stderr)
        assert seen["cpu-clock"] * 1e6 / seen["duration_time"] == pytest.approx(os.cpu_count(), 0.2)
