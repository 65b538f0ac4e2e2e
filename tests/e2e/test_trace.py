# SPDX-License-Identifier: MIT
"""trace: its lines, their totals, and the timeline."""

import csv
import io
import os
import re
import signal
import subprocess
from collections import Counter

import pytest

from support.slices import (Timeline, assert_accumulates, assert_in_order,
                            assert_slices_sum_to_rows, slices_in)

FAULTS = "page-faults"
FAST, SLOW = sorted(os.sched_getaffinity(0))[:2]
OPTIONS = ("-e", FAULTS, "--core-type", f"big={FAST}", "--core-type", f"little={SLOW}")
TRACE = ("trace", *OPTIONS)
HOPS = ("pages", f"{FAST}:1000", f"{SLOW}:3000")


def faults(slices, **wanted):
    return sum(piece["events"][FAULTS]["delta"] for piece in slices
               if all(piece[key] == value for key, value in wanted.items()))


def test_a_move_shows_with_the_work_on_each_side(coretally):
    slices = slices_in(coretally.run(*TRACE, "--json", "--", "taskset", "-c", FAST, *HOPS))
    slices = [piece for piece in slices if piece["comm"] == "pages"]
    assert 1000 <= faults(slices, core_type="big", cpu=FAST) < 1300
    assert 3000 <= faults(slices, core_type="little", cpu=SLOW) < 3100
    there = [piece for piece in slices if piece["cpu"] == SLOW]
    assert [piece["moved"] for piece in there] == [True] + [False] * (len(there) - 1)
    assert slices[-1]["exited"] and not slices[0]["exited"]


def test_the_whole_machine_comes_in_order_and_sums_to_its_rows(coretally):
    ran = coretally.run(*TRACE, "--json", "--summary", "--by", "thread", "-I", 20, "-a", "--",
                        "storm", "-p", 5, 500)
    slices = slices_in(ran)
    assert_in_order(slices)
    assert_accumulates(slices, "cpu")
    assert_slices_sum_to_rows(ran)
    assert {piece["pid"] for piece in slices} >= set(ran.facts[0]["children"])


def test_a_spinner_sums_to_its_row_and_shows_in_every_interval(coretally, processes):
    pid = processes.start("spin").wait_for_facts()["pid"]
    ran = coretally.run(*TRACE, "--json", "--summary", "--by", "thread", "-p", pid, "-I", 200,
                        "-n", 4)
    assert_slices_sum_to_rows(ran)
    assert re.fullmatch("((slice )+(row )+summary ){4}",
                        "".join(line["kind"] + " " for line in ran.objects))
    assert {piece["pid"] for piece in slices_in(ran)} == {pid}


def test_a_command_has_one_summary_and_its_status(coretally):
    ran = coretally.run(*TRACE, "--json", "--summary", "--by", "thread", "--", "spin", 600)
    assert_slices_sum_to_rows(ran)
    assert len(ran.report.summaries) == 1
    coretally.run(*TRACE, "--", "sh", "-c", "exit 7", status=7)


def test_each_of_many_threads_has_its_own_sum(coretally):
    slices = slices_in(coretally.run(*TRACE, "--json", "--per-thread", "--",
                                     "threads", "-p", 10, "-y", 2, 1000))
    assert_accumulates(slices, "tid")
    last = {piece["tid"]: piece for piece in slices if piece["comm"] == "worker"}
    assert len(last) == 1000
    assert all(piece["events"][FAULTS]["cumulative"] >= 10 for piece in last.values())


def test_a_reused_tid_starts_from_zero(coretally):
    ran = coretally.run(*TRACE, "--json", "--per-thread", "--", "antics", "reuse-pid")
    first, *_, second = (piece["events"][FAULTS]["cumulative"] for piece in slices_in(ran)
                         if piece["tid"] == ran.facts[0]["pid"] and piece["exited"])
    assert 1000 <= first < 1300 and 3000 <= second < 3300


def test_filters(coretally, processes, cgroups):
    group = cgroups.make("traced")
    inside = processes.start("spin", "-c", SLOW, preexec_fn=group.enter).wait_for_facts()["pid"]
    processes.start("spin", "-c", FAST).wait_for_facts()
    for option, key, value in [(("-G", group.path), "pid", inside), (("-t", inside), "tid", inside),
                               (("-C", FAST), "cpu", FAST)]:
        slices = slices_in(coretally.run(*TRACE, "--json", "-I", 300, "-n", 1, *option))
        assert {piece[key] for piece in slices} == {value}


def test_drops_are_counted_and_shown(coretally, processes, cgroups, tmp_path):
    group, path = cgroups.make("traced"), tmp_path / "timeline.json"
    trace = coretally.start(*TRACE, "--json", "--summary", "-G", group.path, "--timeline", path,
                            "--spill-bytes", 4096, "--ledger-entries", 16)
    trace.popen.send_signal(signal.SIGSTOP)
    facts = processes.run("spin", "-b", 1, "-s", 1, 100, preexec_fn=group.enter).facts
    trace.popen.send_signal(signal.SIGCONT)
    ran = trace.stop()
    lost = sum(line["lost"] for line in ran.objects if line["kind"] == "lost")
    assert lost == ran.report.lost > 0
    assert abs(lost + len(slices_in(ran)) - facts[1]["switches"]) < 50
    assert sum(map(int, re.findall(r"lost (\d+) time slices.*--spill-bytes", ran.stderr))) == lost
    assert sum(mark["args"]["lost"] for mark in Timeline(path.read_text()).marks) == lost


def test_the_table_and_csv_keep_names_as_text(coretally):
    name = '"a,\n\x1b[2J'
    command = ("--per-thread", "--", "spin", "-n", name, "-c", SLOW, 20)
    heading, *lines = coretally.run(*TRACE, *command).stdout.splitlines()
    assert heading.split() == ["TIME", "RAN", "CPU", "TYPE", "PID", "TID", "NAME", FAULTS, "change"]
    _, _, cpu, core_type, pid, tid, shown, total, *_, end = lines[-1].split()
    assert (cpu, core_type, pid, end) == (str(SLOW), "little", tid, "exited")
    assert shown == r'"a,\x0a\x1b[2J'
    assert int(total) == sum(int(line.split()[8]) for line in lines) > 0

    rows = list(csv.DictReader(io.StringIO(coretally.run(*TRACE, "--csv", *command).stdout)))
    assert rows[-1]["comm"].startswith('"a,') and rows[-1]["core_type"] == "little"
    assert int(rows[-1][f"{FAULTS}.cumulative"]) == sum(int(r[f"{FAULTS}.delta"]) for r in rows) > 0


def test_csv_tells_of_lost_slices_in_lines_of_their_own(coretally, processes, cgroups):
    group = cgroups.make("traced")
    trace = coretally.start(*TRACE, "--csv", "-G", group.path, "--spill-bytes", "4k",
                            "--ledger-entries", 16)
    trace.popen.send_signal(signal.SIGSTOP)
    processes.run("spin", "-b", 1, "-s", 1, 100, preexec_fn=group.enter)
    trace.popen.send_signal(signal.SIGCONT)
    ran = trace.stop()
    rows = list(csv.DictReader(io.StringIO(ran.stdout), strict=True))
    assert all(None not in row and None not in row.values() for row in rows)
    assert {(row["kind"], bool(row["pid"]), bool(row["lost"])) for row in rows} == \
        {("slice", True, False), ("lost", False, True)}
    assert [row["lost"] for row in rows if row["lost"]] == re.findall(r"lost (\d+) ", ran.stderr)


def test_command_lines_are_in_every_format(coretally, tmp_path):
    path, command = tmp_path / "timeline.json", ("--cmdline", "--", "spin", "-n", "a,\x1b", 5)
    ran = coretally.run(*TRACE, "--json", "--summary", "--timeline", path, *command)
    drawn = Timeline(path.read_text()).slices[-1]["args"]
    for told in slices_in(ran)[-1], ran.report.rows[0], drawn:
        assert told["cmdline"] == "spin -n a,\x1b 5"
    *_, last = csv.DictReader(io.StringIO(coretally.run(*TRACE, "--csv", *command).stdout))
    assert last["cmdline"] == r"spin -n a,\x1b 5"
    assert re.search(r" exited +spin -n a,\\x1b 5\n", coretally.run(*TRACE, *command).stdout)


def test_a_repeated_event_keeps_both_counts(coretally, tmp_path):
    path = tmp_path / "timeline.json"
    ran = coretally.run(*TRACE, "-e", FAULTS, "--json", "--timeline", path, "--", "true")
    for told in slices_in(ran)[0], Timeline(path.read_text()).slices[0]["args"]:
        assert list(told["events"]) == [FAULTS, f"{FAULTS}#2"]


def test_the_timeline_can_go_to_standard_output(coretally):
    assert Timeline(coretally.run(*TRACE, "--timeline", "-", "--", "true").stdout).slices


def test_the_timeline_has_the_same_slices_on_a_track_for_each_cpu(coretally, tmp_path):
    path = tmp_path / "timeline.json"
    slices = slices_in(coretally.run(*TRACE, "--json", "--timeline", path, "-a", "--", *HOPS))
    timeline = Timeline(path.read_text())
    assert [(piece["track"], piece["name"], piece["args"]["tid"], piece["args"]["duration_ns"],
             piece["args"]["events"][FAULTS]) for piece in timeline.slices] == \
        [((piece["core_type"], f"CPU {piece['cpu']}"), piece["comm"], piece["tid"],
          piece["duration_ns"], piece["events"][FAULTS]["delta"]) for piece in slices] != []
    # Where each is drawn to end, against where its line ends. Only the tiniest are pushed on.
    offsets = Counter(piece["args"]["time_ns"] + piece["args"]["duration_ns"] -
                      round((piece["ts"] + piece["dur"]) * 1000) for piece in timeline.slices)
    assert max(offsets.values()) > len(slices) / 2


@pytest.mark.parametrize("signum", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_the_timeline_is_streamed_and_whole_after_a_signal(coretally, processes, tmp_path, signum):
    path = tmp_path / "timeline.json"
    pid = processes.start("spin", "-n", os.fsdecode(b'\xff"\\')).wait_for_facts()["pid"]
    trace = coretally.start(*TRACE, "--timeline", path, "-p", pid, "-I", 50)
    trace.wait_until(lambda _: '"X"' in path.read_text(), "a slice in the file")
    assert trace.stop(signum).expect().stdout == ""
    assert {piece["name"] for piece in Timeline(path.read_text()).slices} == {'\\xff"\\'}


def test_a_closed_pipe_ends_it_quietly_with_a_whole_timeline(processes, tmp_path):
    path = tmp_path / "timeline.json"
    trace = processes.start("coretally", *TRACE, "--json", "-I", 20, "--timeline", path,
                            stdout=subprocess.PIPE)
    trace.popen.stdout.readline()
    trace.popen.stdout.close()
    assert all("hidden_switch" in line for line in trace.wait().expect().stderr.splitlines())
    assert Timeline(path.read_text()).slices


@pytest.mark.parametrize("options, status, words", [
    (("--timeline", "/dev/full"), 1, "No space left"),
    (("-o", "/dev/full"), 1, "No space left"),
    (("--timeline", "/dev/null/file"), 1, "give --timeline"),
    (("--timeline", "-", "--json"), 2, "of its own"),
    (("--timeline", "/dev/null", "-o", "/dev/null"), 2, "of its own"),
    (("--csv", "--summary"), 2, "--json"),
    (("--by", "thread"), 2, "--per-thread")])
def test_a_failure_is_explained(coretally, options, status, words):
    assert words in coretally.run(*TRACE, *options, status=status).stderr


def test_a_mistake_leaves_an_older_timeline_alone(coretally, tmp_path):
    path = tmp_path / "timeline.json"
    path.write_text("precious")
    coretally.run("trace", "-e", "no-such-event", "--timeline", path, status=2)
    assert path.read_text() == "precious"
