# SPDX-License-Identifier: MIT
"""A parallel build of this project, alone and under watch."""

import contextlib
import ctypes
import os
import pathlib
import shutil
import signal
import statistics
import time

from common import cpu_ns, started
from support import paths
from support.processes import Coretally

ROUNDS = 4  # of four builds


@contextlib.contextmanager
def programs_timed():
    """The kernel times every BPF program while this descriptor is open."""
    descriptor = ctypes.CDLL("libbpf.so.1").bpf_enable_stats(0)
    assert descriptor >= 0
    yield
    os.close(descriptor)


def program_ns(pid):
    return sum(int(line.split()[1]) for path in pathlib.Path(f"/proc/{pid}/fdinfo").iterdir()
               for line in path.read_text().splitlines() if line.startswith("run_time_ns"))


def measure():
    with started() as processes:
        output = processes.folder / "build"

        def build():
            shutil.rmtree(output, ignore_errors=True)
            began = time.perf_counter()
            processes.run("make", f"-j{os.cpu_count()}", "-C", paths.ROOT, f"O={output}",
                          f"{output}/coretally", env={**os.environ, "MAKEFLAGS": ""})
            return time.perf_counter() - began

        def watched(also=lambda watch: 0):
            watch = Coretally(processes).start("watch", "-o", "/dev/null")
            before = also(watch)
            seconds = build()
            spent = also(watch) - before
            watch.stop(signal.SIGTERM)
            return seconds, spent

        def ratio():
            """In this order, a steady drift of the machine's speed cancels."""
            first, second, third, fourth = build(), watched()[0], watched()[0], build()
            return (second + third) / (first + fourth)

        build()
        ratios = [ratio() for _ in range(ROUNDS)]
        # Builds differ by more than our cost, so it is also taken from the kernel's accounting.
        with programs_timed():
            elapsed, spent = watched(lambda watch: cpu_ns(watch.pid) + program_ns(watch.pid))
    yield (f"a build of {elapsed:.0f} s under watch against one alone (standard error "
           f"{statistics.stdev(ratios) / ROUNDS ** 0.5:.3f})", statistics.mean(ratios), "< 1.01")
    yield ("the loader's and the programs' time, in percent of the build's CPUs",
           100 * spent / 1e9 / (elapsed * os.cpu_count()), "< 1")
