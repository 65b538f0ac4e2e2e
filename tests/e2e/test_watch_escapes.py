# SPDX-License-Identifier: MIT
"""Nothing escapes, on this machine's kernel."""

import os
import signal
import subprocess
from collections import Counter

import pytest

from support.escapes import CASES, FAULTS, assert_touched, processes_in


@pytest.mark.parametrize("name", CASES)
def test_case(processes, cgroups, name):
    env = {**os.environ, "CGROUP": str(cgroups.top.path)}
    ran = processes.run("sh", "-c", CASES[name].command, env=env)
    CASES[name].check(ran)
    assert ran.report.lost == 0


def test_threads_born_after_attaching_are_counted(coretally, processes):
    target = processes.start("sh", "-c", "read go; exec threads -p 500 4", stdin=subprocess.PIPE)
    watch = coretally.start("watch", "--json", "-e", FAULTS, "--by", "thread", "-p", target.pid)
    target.popen.stdin.close()
    assert_touched(watch.wait().report.select(pid=target.pid, comm="worker"), 2000)


def test_a_spinner_shows_in_every_interval(coretally, processes):
    pid = processes.start("spin").wait_for_facts()["pid"]
    report = coretally.json("watch", "-I", 200, "-n", 6)
    assert len(report.intervals) == 6
    for rows, summary in report.intervals:
        runtime = sum(row["runtime_ns"] for row in rows if row["pid"] == pid)
        assert 0 < runtime < 1.25 * summary["interval_ns"]


def assert_each_child_appears_once(report, parent):
    # So many children can use a pid twice.
    rows = report.select(ppid=parent["pid"], comm="storm-child")
    assert Counter(pid for pid, _ in processes_in(rows)) == Counter(parent["children"])
    assert len(rows) == len({(row["pid"], row["start_ns"], row["core_type"]) for row in rows})
    assert all(row["exited"] for row in rows)
    assert report.lost == 0
    assert report.books(FAULTS, "unattributed") == 0


def test_a_storm_of_20000_processes_loses_none(coretally):
    ran = coretally.run("watch", "--json", "-e", FAULTS, "-a", "--", "storm", 20000)
    assert_each_child_appears_once(ran.report, ran.facts[0])


@pytest.mark.timeout(600)
def test_nor_does_it_among_10000_runnable_threads(coretally, processes):
    watch = coretally.start("watch", "--json", "-e", FAULTS, "-I", 3_600_000)
    crowd = processes.start("threads", "-y", 10**9, 10000)
    crowd.wait_for_facts()
    # With an equal share of the CPUs, the storm would take many minutes.
    storm = processes.run("nice", "-n", -20, "storm", "-j", 2000, 20000)
    crowd.stop(signal.SIGKILL)
    report = watch.stop().report
    assert_each_child_appears_once(report, storm.facts[0])
    assert sum(row["switches"] for row in report.select(pid=crowd.pid)) > 20000
