# SPDX-License-Identifier: MIT
"""A loader that is held up for a minute. Making a Report checks every interval's books."""

import os
import signal
import subprocess
import time

import pytest

from support import paths
from support.report import Report
from support.storms import assert_loss_is_shown

# With so little room, a few hundred children overflow it.
WATCH = ("watch", "--json", "-e", "page-faults", "--ledger-entries", 8, "--spill-bytes", 4096)
STALL_SECONDS, CHILDREN, PAGES = 60, 500, 50


def stall_then_fork(processes):
    time.sleep(STALL_SECONDS)
    processes.run("storm", "-p", PAGES, CHILDREN)


def test_a_loader_stopped_for_a_minute_balances_shows_its_loss_and_goes_on(coretally, processes):
    watch = coretally.start(*WATCH)
    watch.popen.send_signal(signal.SIGSTOP)
    stall_then_fork(processes)
    watch.popen.send_signal(signal.SIGCONT)
    watch.wait_for_intervals(2)
    pid = processes.run("pages", 5000).facts[0]["pid"]
    report = watch.stop().expect(0).report
    assert_loss_is_shown(report, CHILDREN, PAGES)
    assert report.raw("page-faults", pid=pid) >= 5000
    longest = max(report.summaries, key=lambda summary: summary["interval_ns"])
    counted = sum(core["runtime_ns"]["total"] for core in longest["core_types"].values())
    assert longest["interval_ns"] >= STALL_SECONDS * 1e9
    assert counted == pytest.approx(longest["interval_ns"] * os.cpu_count(), rel=0.01)


def test_a_pipe_that_nobody_reads_costs_no_balance(processes):
    watch = processes.start(paths.CORETALLY, *WATCH, "--verbose", "-I", 10, stdout=subprocess.PIPE)
    watch.wait_for_text("coretally: counting")
    stall_then_fork(processes)
    watch.popen.send_signal(signal.SIGINT)
    report = Report(watch.popen.stdout.read().decode())
    assert watch.popen.wait() == 0
    assert_loss_is_shown(report, CHILDREN, PAGES)


def test_sigterm_ends_it_although_its_reader_is_stuck(processes):
    watch = processes.start(paths.CORETALLY, *WATCH, "-I", 1, stdout=subprocess.PIPE)
    time.sleep(5)
    assert watch.stop(signal.SIGTERM).status == 1
