# SPDX-License-Identifier: MIT
"""coretally-cycles.so under perf script, on recordings made here."""

import os
import struct
import subprocess

import pytest

from support.perf_script import PLUGIN, check_sums, script

FIRST, LAST = min(os.sched_getaffinity(0)), max(os.sched_getaffinity(0))
TWO_SPINNERS = ["sh", "-c", f"spin -c {FIRST} -n one 30; spin -c {LAST} -n two 60"]
HYBRID_TOPOLOGY = 30


@pytest.fixture
def record(processes, tmp_path):
    def run(*args, events="cpu-clock", command=TWO_SPINNERS):
        path = tmp_path / "perf.data"
        processes.run("perf", "record", "-N", "-B", "--no-bpf-event", "-o", path, "-e", events,
                      *args, "--", *command)
        return path
    return run


def with_hybrid_topology(data, nodes):
    """The recording as perf would have written it on a machine with these {PMU: CPU}."""
    def string(text):
        return struct.pack("=I64s", 64, text)

    start, size, _, _, features = struct.unpack_from("=5Q", data, 40)
    present = [bit for bit in range(64) if features >> bit & 1]
    sections = {bit: struct.unpack_from("=2Q", data, start + size + 16 * i)
                for i, bit in enumerate(present)}
    contents = {bit: data[at:at + length] for bit, (at, length) in sections.items()}
    contents[HYBRID_TOPOLOGY] = struct.pack("=I", len(nodes)) + b"".join(
        string(name) + string(b"%d" % cpu) for name, cpu in nodes.items())
    out = bytearray(data[:start + size])
    struct.pack_into("=Q", out, 72, features | 1 << HYBRID_TOPOLOGY)
    at = len(out) + 16 * len(contents)
    for bit in sorted(contents):
        out += struct.pack("=2Q", at, len(contents[bit]))
        at += len(contents[bit])
    return out + b"".join(contents[bit] for bit in sorted(contents))


def test_sums_per_cpu(processes, record):
    lines, said = script(processes, record("--sample-cpu"), cpu=True)
    assert set(check_sums(lines, lambda line: line.cpu)) >= {FIRST, LAST}
    assert said.count("the lines of cpu-clock sum its periods") == 1


def test_sums_per_thread_without_cpus(processes, record):
    lines, _ = script(processes, record())
    assert len(check_sums(lines, lambda line: line.tid)) >= 2


def test_events_are_kept_apart(processes, record):
    lines, _ = script(processes, record("--sample-cpu", events="cpu-clock,page-faults"), cpu=True)
    sums = check_sums(lines, lambda line: (line.event, line.cpu))
    assert {event for event, _ in sums} == {"cpu-clock", "page-faults"}


def test_change_includes_the_samples_that_perf_hides(processes, record):
    command = ["taskset", "-c", FIRST, "sh", "-c", "spin -n one 20; spin -n two 20"]
    recording = record("--sample-cpu", command=command)
    every, _ = script(processes, recording, cpu=True)
    shown, _ = script(processes, recording, "--comms", "two", cpu=True)
    check_sums(every, lambda line: line.cpu)
    assert [line.cumulative for line in shown] == [
        line.cumulative for line in every if line.comm == "two"]
    assert shown[0].change == shown[0].cumulative > shown[0].period
    assert sum(line.change for line in shown) == shown[-1].cumulative


def test_a_thousand_threads(processes, record):
    recording = record("-c", 1, "-m", "16M", events="page-faults",
                       command=["threads", "-p", 2, 1000])
    lines, _ = script(processes, recording)
    assert len(check_sums(lines, lambda line: line.tid)) > 1000


def test_core_type_comes_from_the_recordings_topology(processes, record):
    recording = record("--sample-cpu", command=["taskset", "-c", LAST, "spin", 20])
    recording.write_bytes(with_hybrid_topology(recording.read_bytes(),
                                               {b"cpu_core": LAST + 1, b"cpu_atom": LAST}))
    header = processes.run("perf", "report", "-i", recording, "--header-only", "-I").stdout
    assert f"cpu_atom cpu list : {LAST}" in header
    lines, _ = script(processes, recording, cpu=True)
    assert {line.core_type for line in lines if line.cpu == LAST} == {"cpu_atom"}


def test_a_recordings_names_stay_text(processes, record):
    recording = record("--sample-cpu", command=["taskset", "-c", LAST, "spin", 20])
    recording.write_bytes(with_hybrid_topology(recording.read_bytes(), {b"\x1b[2J\n\xff": LAST}))
    lines, _ = script(processes, recording, cpu=True)
    assert lines[-1].core_type == r"\x1b[2J\x0a\xff"


def test_types_named_by_the_user(processes, record):
    lines, _ = script(processes, record("--sample-cpu"), "--dlarg", f"big={FIRST}",
                      "--dlarg", f" little = {LAST} ", cpu=True)
    assert {line.core_type for line in lines if line.cpu == LAST} == {"little"}
    assert {line.core_type for line in lines if line.cpu == FIRST != LAST} <= {"big"}


@pytest.mark.parametrize("argument, cause", [
    ("big", "NAME=CPULIST"), ("=0", "NAME=CPULIST"), ("big=", "names no CPU"), ("big=3-x", "3-x")])
def test_bad_argument(processes, record, argument, cause):
    done = processes.run("perf", "script", "-i", record(command=["true"]), "--dlfilter", PLUGIN,
                         "--dlarg", argument, status=None)
    assert done.status and not done.stdout
    assert cause in done.stderr


@pytest.mark.parametrize("layout", ["-z", "--threads"])
def test_compressed_and_folder_recordings(processes, record, layout):
    lines, _ = script(processes, record("--sample-cpu", layout), cpu=True)
    check_sums(lines, lambda line: line.cpu)
    assert "?" not in {line.core_type for line in lines}


def test_a_pipe_has_sums_but_no_header(processes, tmp_path):
    saved = tmp_path / "stream"
    with saved.open("wb") as out:
        processes.run("perf", "record", "-o", "-", "-e", "cpu-clock", "--", *TWO_SPINNERS,
                      stdout=out)
    cat = processes.start("cat", saved, stdout=subprocess.PIPE)
    with cat.popen.stdout as pipe:
        lines, said = script(processes, "-", stdin=pipe)
    check_sums(lines, lambda line: line.tid)
    assert {line.core_type for line in lines} == {"?"}
    assert said.count("does not tell") == 1


def test_perf_lists_it(processes):
    listed = processes.run("perf", "script", "--list-dlfilters", cwd=PLUGIN.parent).stdout
    assert "coretally-cycles.so" in listed and "core type" in listed


def test_needs_only_libc(processes):
    dynamic = processes.run("readelf", "-d", PLUGIN).stdout
    needed = [line.split("[")[1] for line in dynamic.splitlines() if "NEEDED" in line]
    assert needed and all(name.startswith(("libc.so", "ld-linux")) for name in needed)
