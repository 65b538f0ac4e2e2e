# SPDX-License-Identifier: MIT
"""What the benchmarks share."""

import contextlib
import os
import pathlib
import statistics
import tempfile

from support.processes import Processes

MAY_LOAD_HOST = "ALLOW_HOST_LOAD" in os.environ


@contextlib.contextmanager
def started():
    """A Processes, and its scratch folder."""
    with tempfile.TemporaryDirectory() as folder, Processes(pathlib.Path(folder)) as processes:
        yield processes


def interleaved(cases, rounds):
    """The median of each {name: function}, with the functions taking turns."""
    samples = {name: [] for name in cases}
    for _ in range(rounds):
        for name, case in cases.items():
            samples[name].append(case())
    return {name: statistics.median(values) for name, values in samples.items()}


def cpu_ns(pid):
    """The CPU time of a process's living threads, by the scheduler's own accounting."""
    return sum(int(path.read_text().split()[0])
               for path in pathlib.Path(f"/proc/{pid}/task").glob("*/schedstat"))


@contextlib.contextmanager
def crowd(processes, sleeping, waking=0, period_ms=100):
    """The pid of a process with that many threads."""
    process = processes.start("crowd", sleeping, waking, period_ms)
    process.wait_for_facts()
    yield process.pid
    process.kill()
