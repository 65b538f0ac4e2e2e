# SPDX-License-Identifier: MIT
"""10,000 threads in 500 cgroups, all replaced every half minute, for ten minutes."""

import collections
import itertools
import os
import signal
import statistics
import subprocess
import time

import pytest
from serve_support import Daemon

SECONDS = int(os.environ.get("CHURN_SECONDS", 600))
CGROUPS, THREADS_EACH, TURNOVER_SECONDS, SCRAPE_SECONDS = 500, 20, 30, 5


class Jobs:
    def __init__(self, cgroups):
        self.cgroups = cgroups
        self.names = itertools.count()
        self.living = collections.deque()

    def add(self):
        cgroup = self.cgroups.make(f"job-{next(self.names)}.scope")
        job = subprocess.Popen(["threads", "-w", "-p", "2", str(THREADS_EACH - 1)],
                               stderr=subprocess.DEVNULL, preexec_fn=cgroup.enter)
        self.living.append((job, cgroup))

    def remove(self):
        job, cgroup = self.living.popleft()
        job.kill()
        job.wait()
        cgroup.remove()


@pytest.mark.timeout(SECONDS + 600)
def test_memory_and_series_stay_flat(processes, cgroups, tmp_path):
    # The limit is out of reach, so that only expiry can keep the series flat.
    daemon = Daemon(processes, tmp_path, "-e", "page-faults,task-clock", history=True,
                    config="series-expiry = 10s\nmax-series = 100000")
    jobs, memory, series = Jobs(cgroups), [], []
    for _ in range(CGROUPS):
        jobs.add()
    start, page = time.monotonic(), daemon.scrape()
    for step in itertools.count():
        elapsed = time.monotonic() - start
        if elapsed > SECONDS:
            break
        time.sleep(max(0, step * TURNOVER_SECONDS / CGROUPS - elapsed))
        jobs.remove()
        jobs.add()
        if elapsed > len(series) * SCRAPE_SECONDS:
            earlier, page = page, daemon.scrape()
            page.assert_follows(earlier)
            memory.append(int(daemon.threads()[0]["VmRSS"].split()[0]))
            series.append(len(page.samples))
    while jobs.living:
        jobs.remove()

    page = daemon.scrape()
    print(f"\n{step} cgroups replaced; CPU {page.sum('process_cpu_seconds_total'):.1f} s"
          f"\nresident kB {memory[::6]}\nseries {series[::6]}")
    quarter = len(series) // 4
    for history in (memory, series):
        early, late = history[quarter:2 * quarter], history[3 * quarter:]
        assert statistics.median(late) < 1.15 * statistics.median(early)
    assert step > 2 * CGROUPS and min(series) > CGROUPS
    assert page.sum("lost_slices_total") == page.sum("series_overflows_total") == 0
    assert page.sum("history_gaps_total") == 0
    daemon.process.stop(signal.SIGTERM).expect(0)
