# SPDX-License-Identifier: MIT
"""Recordings made on two PMUs, and read by coretally-cycles.so on this machine."""

import base64

import pytest

from support import paths
from support.guest import A53, A72
from support.perf_script import check_sums, fields, parse, script

pytestmark = pytest.mark.matrix
PLUGIN = paths.build_for("arm64") / "coretally-cycles.so"
BOTH = f"-c 1000000 -e {A53}/cpu_cycles/u -e {A72}/cpu_cycles/u"
LOOP = "taskset -c 0 loop 0:10000000 2:30000000 1:5000000"
SAME_PID_TWICE = ("sh -c 'for i in 1 2; do echo 4999 >/proc/sys/kernel/ns_last_pid; "
                  "loop 0:10000000; done; true'")
TYPE_OF_CPU = [A53, A53, A72, A72]


def record(name, arguments):
    return f"perf record -N -B -o /tmp/{name} {arguments} >&2 && base64 /tmp/{name}"


@pytest.fixture(scope="module")
def ran(guest):
    return guest.run({
        "cpus": record("cpus", f"--sample-cpu {BOTH} -- {LOOP}"),
        "threads": record("threads", f"{BOTH} -- {LOOP}"),
        "renamed": record("renamed", f"-c 1000000 -e {A72}/cpu_cycles,name=ticks/u -- {LOOP}"),
        "stream": f"perf record -o - -c 1000000 -e {A72}/cpu_cycles,name=ticks/u -- {LOOP} "
                  ">/tmp/stream && base64 /tmp/stream",
        "clock": record("clock", f"--sample-cpu -e cpu-clock -- {LOOP}"),
        "reuse": record("reuse", f"{BOTH} -- taskset -c 0 {SAME_PID_TWICE}"),
        "unseen forks": record("unseen", f"{BOTH} -- taskset -c 2 {SAME_PID_TWICE}"),
        "native": f"perf script -i /tmp/cpus --dlfilter {PLUGIN} -F {fields(cpu=True)}",
    }, perf=True, add=[PLUGIN])


@pytest.fixture
def read(ran, processes, tmp_path):
    def run(name, *args, **options):
        (tmp_path / name).write_bytes(base64.b64decode(ran[name].expect().stdout))
        return script(processes, tmp_path / name, *args, **options)
    return run


def test_per_cpu(read):
    lines, said = read("cpus", cpu=True)
    assert all(line.core_type == TYPE_OF_CPU[line.cpu] for line in lines)
    sums = check_sums(lines, lambda line: line.cpu)
    assert sums[2] >= 59_000_000 and sums[0] >= 19_000_000 and sums[1] >= 9_000_000
    assert "coretally-cycles" not in said


def test_a_threads_sum_runs_on_across_core_types(read):
    lines, _ = read("threads")
    assert all(line.event.startswith(line.core_type + "/") for line in lines)
    assert {line.core_type for line in lines} == {A53, A72}
    assert max(check_sums(lines, lambda line: line.tid).values()) >= 87_000_000


@pytest.mark.parametrize("name", ["renamed", "stream"])
def test_a_renamed_event_is_placed_by_the_recordings_pmu_numbers(read, name):
    lines, _ = read(name)
    assert {(line.event, line.core_type) for line in lines} == {("ticks", A72)}


def test_an_untold_type_is_not_guessed(read):
    """perf 6.1 records no topology on Arm."""
    lines, said = read("clock", cpu=True)
    assert {line.core_type for line in lines} == {"?"}
    assert "--dlarg" in said
    lines, said = read("clock", "--dlarg", f"{A53}=0-1", "--dlarg", f"{A72}=2-3", cpu=True)
    assert all(line.core_type == TYPE_OF_CPU[line.cpu] for line in lines)
    assert "does not tell" not in said


@pytest.mark.parametrize("name", ["reuse", "unseen forks"])
def test_a_reused_pid_starts_from_zero(read, name):
    lines = [line for line in read(name)[0] if line.tid == 5000]
    starts = [i for i, line in enumerate(lines) if line.cumulative == line.period]
    assert len(starts) == 2
    assert min(lines[starts[1] - 1].cumulative, lines[-1].cumulative) >= 19_000_000


def test_the_arm64_build_prints_the_same(ran, read):
    assert parse(ran["native"].expect().stdout) == read("cpus", cpu=True)[0]
