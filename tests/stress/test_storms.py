# SPDX-License-Identifier: MIT
"""Overload, and a loader that cannot keep up. Making a Report checks every interval's books."""

import os
import signal
import subprocess
import time

import pytest

from support import paths
from support.report import Report

pytestmark = pytest.mark.timeout(900)
WATCH = ("watch", "--json", "-e", "page-faults")
STALL_SECONDS = 60


def children_seen(report):
    return {(row["pid"], row["start_ns"]) for row in report.select(comm="storm-child")}


def test_a_fork_storm_with_every_cpu_saturated_loses_nobody(coretally, processes):
    for _ in range(8 * os.cpu_count()):
        processes.start("spin")
    watch = coretally.start(*WATCH)
    storms = [processes.start("storm", "-j", 64, "-p", 10, 15_000) for _ in range(4)]
    for storm in storms:
        storm.wait().expect(0)
    report = watch.stop().expect(0).report
    assert report.lost == 0
    assert len(children_seen(report)) == 60_000


def test_10000_runnable_threads_are_each_counted(coretally, processes):
    watch = coretally.start(*WATCH, "--by", "thread", "-I", 5000)
    pid = processes.run("threads", "-p", 20, "-y", 300, 10_000).facts[0]["pid"]
    report = watch.stop().expect(0).report
    faults = {}
    for row in report.select(pid=pid, comm="worker"):
        faults[row["tid"]] = faults.get(row["tid"], 0) + row["events"]["page-faults"]["raw"]
    assert report.lost == 0
    assert len(faults) == 10_000
    assert min(faults.values()) >= 20


def test_every_cgroup_of_a_churn_has_its_name_and_its_counts(coretally, processes, cgroups):
    watch = coretally.start(*WATCH, "--by", "cgroup")
    names = []
    for number in range(3000):
        cgroup = cgroups.make(f"churn-{number}")
        processes.run("pages", 100, preexec_fn=cgroup.enter)
        cgroup.remove()
        names.append(cgroup.name)
    report = watch.stop().expect(0).report
    faults = dict.fromkeys(names, 0)
    for row in report.rows:
        if row["cgroup"] in faults:
            faults[row["cgroup"]] += row["events"]["page-faults"]["raw"]
    assert report.lost == 0
    assert min(faults.values()) >= 100


def assert_loss_is_shown(report, children):
    """Each child faulted 50 times: in a row of its own, or else in unattributed."""
    missing = children - len(children_seen(report))
    assert missing > 0, "the storm was too small to overflow anything"
    assert report.lost >= missing
    assert report.books("page-faults", "unattributed") >= 50 * missing


def stall_with_a_storm(processes):
    began = time.monotonic()
    processes.run("storm", "-p", 50, 30_000)
    time.sleep(max(0, began + STALL_SECONDS - time.monotonic()))
    return 30_000


def test_a_loader_stopped_for_a_minute_balances_shows_its_loss_and_goes_on(coretally, processes):
    watch = coretally.start(*WATCH)
    watch.popen.send_signal(signal.SIGSTOP)
    children = stall_with_a_storm(processes)
    watch.popen.send_signal(signal.SIGCONT)
    watch.wait_for_intervals(2)
    pid = processes.run("pages", 5000).facts[0]["pid"]
    report = watch.stop().expect(0).report
    assert_loss_is_shown(report, children)
    assert report.raw("page-faults", pid=pid) >= 5000
    longest = max(report.summaries, key=lambda summary: summary["interval_ns"])
    counted = sum(core["runtime_ns"]["total"] for core in longest["core_types"].values())
    assert longest["interval_ns"] >= STALL_SECONDS * 1e9
    assert counted == pytest.approx(longest["interval_ns"] * os.cpu_count(), rel=0.01)


def test_a_pipe_that_nobody_reads_costs_no_balance(processes):
    watch = processes.start(paths.CORETALLY, *WATCH, "--verbose", "-I", 10, stdout=subprocess.PIPE)
    watch.wait_for_text("coretally: counting")
    children = stall_with_a_storm(processes)
    watch.popen.send_signal(signal.SIGINT)
    report = Report(watch.popen.stdout.read().decode())
    assert watch.popen.wait() == 0
    assert_loss_is_shown(report, children)


def test_sigterm_ends_it_although_its_reader_is_stuck(processes):
    watch = processes.start(paths.CORETALLY, *WATCH, "-I", 1, stdout=subprocess.PIPE)
    time.sleep(5)
    assert watch.stop(signal.SIGTERM).status == 1
