# SPDX-License-Identifier: MIT
"""The balance sheet. Every Report checks it; these tests strain it, and tie it to the kernel."""

import signal

import pytest

from support.escapes import FAULTS, processes_in

WATCH = ("watch", "--json", "-e", FAULTS)
ONE_INTERVAL = ("-I", 3_600_000)


def test_read_brackets_the_total(coretally, processes):
    watch = coretally.start(*WATCH, "-I", 20)
    bounds = processes.run("bracket", watch.pid, "pages", 50000).facts[-1]
    assert 50000 <= bounds["at_least"] <= watch.wait().report.books(FAULTS, "total") \
        <= bounds["at_most"]


def test_every_moment_of_every_cpu_is_somewhere(coretally):
    report = coretally.json("watch", "-e", "cpu-clock", "-C", 0, "-I", 200, "-n", 5)
    elapsed = sum(summary["interval_ns"] for summary in report.summaries)
    assert report.books("cpu-clock", "total") == pytest.approx(elapsed, rel=0.05)
    assert report.books("cpu-clock", "filtered") == 0


def test_what_a_filter_leaves_out_is_filtered_idle_included(coretally, processes):
    sleeper = processes.start("sleep", 1000)
    watch = coretally.start(*WATCH, "-e", "cpu-clock", "-p", sleeper.pid)
    processes.run("pages", 5000)
    report = watch.stop().report
    assert report.books(FAULTS, "filtered") >= 5000
    assert report.books("cpu-clock", "idle") == 0


@pytest.mark.parametrize("by", ["process", "comm", "cgroup", "cpu"])
def test_cuts_balance_while_tasks_fork_and_rename(coretally, by):
    busy = "storm 500 & for i in $(seq 40); do antics rename-self a b; done; wait"
    report = coretally.json(*WATCH, "-e", "cpu-clock,cs", "--by", by, "-I", 1, "--",
                            "sh", "-c", busy)
    assert len(report.intervals) > 10
    assert report.books(FAULTS, "tasks") >= 40 * 4000


def storm_while_stopped(coretally, processes, *sizes):
    watch = coretally.start(*WATCH, *ONE_INTERVAL, *sizes)
    watch.popen.send_signal(signal.SIGSTOP)
    parent = processes.run("storm", "-p", 50, 500).facts[0]
    watch.popen.send_signal(signal.SIGCONT)
    return watch, parent


def test_a_full_ledger_spills_and_loses_nothing(coretally, processes):
    watch, parent = storm_while_stopped(coretally, processes, "--ledger-entries", 8,
                                        "--spill-bytes", 64 << 20)
    report = watch.stop().report
    assert len(processes_in(report.select(ppid=parent["pid"]))) == 500
    assert report.raw(FAULTS, ppid=parent["pid"]) >= 500 * 50
    assert report.lost == 0
    # The whole machine is counted, and the kernel may hide any other task's switch.
    assert report.books(FAULTS, "unattributed") == 0 or set(report.dropped_by) == {"hidden_switch"}


def test_what_finds_no_room_is_unattributed_and_said(coretally, processes):
    watch, parent = storm_while_stopped(coretally, processes, "--ledger-entries", 8,
                                        "--spill-bytes", 4096)
    report = watch.stop().report
    shown = report.select(ppid=parent["pid"])
    assert report.lost >= 500 - len(processes_in(shown)) > 0
    assert report.raw(FAULTS, ppid=parent["pid"]) + report.books(FAULTS, "unattributed") >= 500 * 50


def test_the_table_tells_of_loss_too(coretally, processes):
    watch = coretally.start("watch", *ONE_INTERVAL, "--ledger-entries", 8, "--spill-bytes", 4096)
    watch.popen.send_signal(signal.SIGSTOP)
    processes.run("storm", 500)
    watch.popen.send_signal(signal.SIGCONT)
    assert "unattributed" in watch.stop().expect().stdout


def test_a_cgroup_that_was_left_out_is_counted_once_it_is_a_target(processes, cgroups):
    other, own = cgroups.make("other"), cgroups.make("own")
    processes.run("libcgroups", other.name, own.name, preexec_fn=own.enter)
