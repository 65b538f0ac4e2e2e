# SPDX-License-Identifier: MIT
"""Nothing escapes, on this machine's kernel."""

import os
import subprocess

import pytest

from support.escapes import CASES, FAULTS, assert_touched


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
