# SPDX-License-Identifier: MIT
"""10,000 threads in 500 cgroups, all replaced every half minute, for ten minutes.

The work is fixed: a machine that cannot keep the pace takes longer.
"""

import collections
import itertools
import os
import statistics
import subprocess
import time

import pytest

from support.processes import wait_for
from support.serve import Daemon

SECONDS = int(os.environ.get("CHURN_SECONDS", 600))
CGROUPS, THREADS_EACH, TURNOVER_SECONDS = 500, 20, 30
# Entering a cgroup waits for the kernel, so jobs come in batches, whose waits overlap.
BATCH, BATCHES_A_SCRAPE = 25, 3
BATCH_SECONDS = TURNOVER_SECONDS * BATCH / CGROUPS
JOB = f'echo 0 >"$0/cgroup.procs" && exec threads -w -p 2 {THREADS_EACH - 1}'


class Jobs:
    def __init__(self, cgroups):
        self.cgroups = cgroups
        self.names = itertools.count()
        self.living = collections.deque()

    def add_batch(self):
        for _ in range(BATCH):
            cgroup = self.cgroups.make(f"job-{next(self.names)}.scope")
            job = subprocess.Popen(["sh", "-c", JOB, cgroup.path], stdin=subprocess.DEVNULL,
                                   stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            self.living.append((job, cgroup))

    def remove_batch(self):
        batch = [self.living.popleft() for _ in range(BATCH)]
        for job, cgroup in batch:
            threads = cgroup.path / "cgroup.threads"
            wait_for(lambda: len(threads.read_text().split()) == THREADS_EACH, "a job's threads")
            job.kill()
        for job, cgroup in batch:
            job.wait()
            cgroup.remove()


@pytest.mark.timeout(4 * SECONDS + 600)
def test_memory_and_series_stay_flat(processes, cgroups, tmp_path):
    # The limit is out of reach, so that only expiry can keep the series flat.
    daemon = Daemon(processes, tmp_path, "-e", "page-faults,task-clock", history=True,
                    config="series-expiry = 10s\nmax-series = 100000")
    jobs, memory, series, seen = Jobs(cgroups), [], [], set()
    while len(jobs.living) < CGROUPS:
        jobs.add_batch()
    batches = round(SECONDS / BATCH_SECONDS)
    start, page = time.monotonic(), daemon.scrape()
    for batch in range(batches):
        time.sleep(max(0, start + batch * BATCH_SECONDS - time.monotonic()))
        jobs.remove_batch()
        jobs.add_batch()
        if batch % BATCHES_A_SCRAPE == 0:
            earlier, page = page, daemon.scrape()
            page.assert_follows(earlier)
            seen |= earlier.cgroups | page.cgroups
            memory.append(int(daemon.threads()[0]["VmRSS"].split()[0]))
            series.append(len(page.samples))
    while jobs.living:
        jobs.remove_batch()

    page = daemon.scrape()
    seen = [name for name in seen | page.cgroups if name.startswith(f"{cgroups.top.name}/")]
    print(f"\n{len(seen)} cgroups came and went in {time.monotonic() - start:.0f} s;"
          f" CPU {page.sum('process_cpu_seconds_total'):.1f} s"
          f"\nresident kB {memory[::6]}\nseries {series[::6]}")
    assert len(seen) == CGROUPS + batches * BATCH
    quarter = len(series) // 4
    for history in (memory, series):
        early, late = history[quarter:2 * quarter], history[3 * quarter:]
        assert statistics.median(late) < 1.15 * statistics.median(early)
    assert page.sum("lost_slices_total") == page.sum("series_overflows_total") == 0
    assert page.sum("history_gaps_total") == 0
    daemon.stop()
