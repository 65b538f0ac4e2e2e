# SPDX-License-Identifier: MIT
"""History under kill -9, and on disks that fail."""

import os
import random
import shutil
import signal
import time
from pathlib import Path

import pytest

from support.history import FAULTS, assert_sound, connect, gaps, historian
from support.processes import wait_for

QUICK = ("--interval", "100ms")


def await_more(serve, metric, count=2):
    goal = serve.metric(metric) + count
    wait_for(lambda: serve.metric(metric) >= goal, f"more {metric}")


def take_faults(processes):
    return processes.run("pages", 1000).facts[0]["pid"]


@pytest.mark.matrix
@pytest.mark.timeout(600)
def test_a_hundred_kills_leave_a_sound_file_with_all_that_was_written(processes, tmp_path):
    """Writes come every 10 ms and each start rolls up, so many kills land in a transaction."""
    dice = random.Random(5)
    serve = historian(processes, tmp_path)
    written = []
    for number in range(100):
        serve.launch("--interval", "10ms")
        if number % 5:
            serve.process.wait_for_text("coretally: counting")
        if number % 5 == 1:
            written.append(take_faults(processes))
            wait_for(lambda: serve.read("-p", written[-1]).select(exited=True), "the write")
        time.sleep(dice.uniform(0, 0.05))
        assert serve.process.stop(signal.SIGKILL).status == -signal.SIGKILL
        if number % 10 == 9:
            assert_sound(serve.state)
    for report in serve.read("--comm", "pages"), serve.start().ask("--comm", "pages"):
        assert all(900 < report.raw(FAULTS, pid=pid) < 1400 for pid in written)
        assert len(gaps(report)) >= len(written) - 1


def test_a_kill_loses_no_more_than_the_last_period(processes, tmp_path):
    serve = historian(processes, tmp_path).start("--interval", "1s")
    pid = take_faults(processes)
    await_more(serve, "history_writes_total")
    serve.process.stop(signal.SIGKILL)
    assert serve.read("-p", pid).raw(FAULTS) >= 1000


class Disk:
    """A small tmpfs in a mount namespace of its own."""

    def __init__(self, processes, folder):
        self.processes, self.mount = processes, folder / "disk"
        self.mount.mkdir()
        holder = processes.start(
            "unshare", "--mount", "--propagation", "private", "sh", "-c",
            'mount -t tmpfs -o size=4m none "$0" && echo mounted && exec sleep 600', self.mount)
        holder.wait_for_text("mounted")
        self.enter = ("nsenter", "--mount", "--target", holder.pid)
        self.seen_from_here = Path(f"/proc/{holder.pid}/root{self.mount}")
        self.serve = historian(processes, folder, state=self.mount / "state", wrapper=self.enter)

    def fill(self):
        with pytest.raises(OSError, match="No space"):
            (self.seen_from_here / "x").write_bytes(bytes(5 << 20))

    def make_room(self):
        (self.seen_from_here / "x").unlink()

    def remount(self, mode):
        self.processes.run(*self.enter, "mount", "-o", f"remount,{mode}", self.mount)


@pytest.fixture
def disk(processes, tmp_path):
    return Disk(processes, tmp_path)


def check_outage(serve, processes, mend):
    """Metrics go on and show the failure, query tells the gap, and writing resumes by itself."""
    await_more(serve, "history_write_failures_total")
    # A small write may still fit into what the log has left.
    wait_for(lambda: serve.metric("history_failing"), "the failure to show")
    counted = serve.metric("history_gap_seconds_total")
    await_more(serve, "history_write_failures_total", 3)
    assert serve.metric("history_gap_seconds_total") > counted
    wait_for(lambda: gaps(serve.ask("--since", "1h"))[-1]["cause"] == "write-failure", "the gap")
    mend()
    await_more(serve, "history_writes_total")
    pid = take_faults(processes)
    assert serve.metric("history_failing") == 0
    said = serve.stop().stderr
    assert "history has a gap" in said and "being written again" in said
    assert serve.read("-p", pid).raw(FAULTS) >= 1000


def test_a_disk_that_fills(disk, processes):
    serve = disk.serve.start(*QUICK)
    pid = take_faults(processes)
    await_more(serve, "history_writes_total")
    disk.fill()
    check_outage(serve, processes, disk.make_room)
    report = serve.read("-p", pid)
    assert report.raw(FAULTS) >= 1000
    assert {gap["cause"] for gap in gaps(report)} == {"write-failure"}


@pytest.mark.parametrize("has_history", [False, True])
@pytest.mark.parametrize("trouble", ["full", "read-only"])
def test_a_disk_that_fails_from_the_start(disk, processes, trouble, has_history):
    serve = disk.serve
    if has_history:
        serve.start()
        pid = take_faults(processes)
        serve.stop()
    disk.fill() if trouble == "full" else disk.remount("ro")
    if has_history:
        assert serve.read("-p", pid).raw(FAULTS) >= 1000
    check_outage(serve.start(*QUICK), processes,
                 disk.make_room if trouble == "full" else lambda: disk.remount("rw"))


def test_a_lone_copy_of_the_file_is_read_from_a_read_only_disk(disk, processes):
    disk.serve.start()
    pid = take_faults(processes)
    disk.serve.stop()
    for extra in (disk.seen_from_here / "state").glob("history.db-*"):
        extra.unlink()
    disk.remount("ro")
    assert disk.serve.read("-p", pid).raw(FAULTS) >= 1000


def test_a_damaged_file_stops_no_metrics_and_may_be_moved_away(processes, tmp_path):
    serve = historian(processes, tmp_path)
    serve.state.mkdir()
    (serve.state / "history.db").write_bytes(b"no database\n" * 1000)
    serve.start(*QUICK).process.wait_for_text("move it away")
    await_more(serve, "history_write_failures_total")
    (serve.state / "history.db").rename(tmp_path / "damaged")
    await_more(serve, "history_writes_total")
    assert serve.ask().rows


def test_a_folder_that_is_removed_comes_back(processes, tmp_path):
    serve = historian(processes, tmp_path).start(*QUICK)
    await_more(serve, "history_writes_total")
    serve.state.rename(tmp_path / "old")
    shutil.rmtree(tmp_path / "old")
    await_more(serve, "history_writes_total")
    pid = take_faults(processes)
    serve.stop()
    assert serve.read("-p", pid).raw(FAULTS) >= 1000
    assert_sound(serve.state)


def cut_to(size):
    return lambda path: os.truncate(path, size)


def harm_between_writes(serve, harm, name):
    """The period is long enough for the harm to come before the next write, and for a scrape."""
    await_more(serve, "history_writes_total", 1)
    harm(serve.state / name)
    wait_for(lambda: serve.metric("history_failing"), "the failure to show")
    assert f"{name or 'history.db'} was " in serve.log


@pytest.mark.parametrize("name, harm, keeps_all", [
    ("history.db-wal", os.unlink, True), ("history.db-shm", os.unlink, True),
    ("history.db-shm", cut_to(0), True), ("history.db-shm", cut_to(100), True),
    ("history.db-wal", cut_to(0), False), ("history.db", os.unlink, False),
    ("history.db", cut_to(0), False), ("", shutil.rmtree, False)])
def test_files_that_are_removed_or_cut_are_noticed_and_opened_anew(processes, tmp_path, name, harm,
                                                                   keeps_all):
    serve = historian(processes, tmp_path).start("--interval", "400ms")
    before = take_faults(processes)
    wait_for(lambda: serve.read("-p", before).select(exited=True), "the write")
    harm_between_writes(serve, harm, name)
    meanwhile = take_faults(processes)
    wait_for(lambda: not serve.metric("history_failing"), "writing to go on")
    wait_for(lambda: serve.read("-p", meanwhile).select(exited=True), "the write")
    assert (serve.metric("history_gap_seconds_total") == 0) == keeps_all
    serve.process.stop(signal.SIGKILL)
    assert serve.read("-p", meanwhile).raw(FAULTS) >= 1000
    assert bool(serve.read("-p", before).rows) == keeps_all
    assert_sound(serve.state)


def test_a_log_that_is_removed_under_a_long_query_loses_nothing(processes, tmp_path):
    serve = historian(processes, tmp_path).start("--interval", "400ms")
    with connect(serve.state) as db:
        db.executescript("BEGIN; SELECT count(*) FROM counts")
        pid = take_faults(processes)
        wait_for(lambda: serve.read("-p", pid).select(exited=True), "the write")
        harm_between_writes(serve, os.unlink, "history.db-wal")
    await_more(serve, "history_writes_total", 1)
    serve.process.stop(signal.SIGKILL)
    assert serve.read("-p", pid).raw(FAULTS) >= 1000
    assert_sound(serve.state)


def test_a_cut_that_damages_the_database_stops_writes_until_it_is_moved(processes, tmp_path):
    serve = historian(processes, tmp_path)
    serve.start().stop()
    serve.start("--interval", "400ms")
    harm_between_writes(serve, cut_to(8192), "history.db")
    serve.process.wait_for_text("move it away")
    await_more(serve, "history_write_failures_total")
    assert serve.metric("history_failing") == 1
    (serve.state / "history.db").rename(tmp_path / "damaged")
    await_more(serve, "history_writes_total", 1)
    serve.stop()
    assert_sound(serve.state)


def test_a_checkpoint_by_another_program_is_no_harm(processes, tmp_path):
    serve = historian(processes, tmp_path).start(*QUICK)
    await_more(serve, "history_writes_total")
    with connect(serve.state) as db:
        assert db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone() == (0, 0, 0)
    await_more(serve, "history_writes_total")
    assert serve.metric("history_write_failures_total") == 0
