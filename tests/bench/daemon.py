# SPDX-License-Identifier: MIT
"""What serve costs on a busy host, and on an idle one."""

import re
import time

from common import cpu_ns, crowd, started
from support.guest import Guest
from support.serve import Daemon

SCRAPE_SECONDS, SCRAPES = 15, 4
IDLE_SECONDS = 30
# For a running $p: its wake-ups, and how often other CPUs interrupted CPU 3, in an idle spell.
IDLE = f"""
look() {{
    cat /proc/$p/task/*/schedstat | awk '{{ n += $3 }} END {{ printf "%d ", n }}'
    awk '/^ *IPI/ {{ n += $5 }} END {{ print n }}' /proc/interrupts
}}
sleep 5.5; look; sleep {IDLE_SECONDS}; look; kill $p
"""


def busy(sleeping, waking):
    """serve's share of a CPU in percent, and its resident megabytes."""
    with started() as processes, crowd(processes, sleeping, waking):
        daemon = Daemon(processes, processes.folder / "serve", history=True)
        time.sleep(SCRAPE_SECONDS)
        daemon.request("/metrics")
        began, before = time.monotonic_ns(), cpu_ns(daemon.process.pid)
        for _ in range(SCRAPES):
            time.sleep(SCRAPE_SECONDS)
            assert daemon.request("/metrics")[0] == 200
        share = (cpu_ns(daemon.process.pid) - before) / (time.monotonic_ns() - began)
        resident_kb = int(re.search(r"VmRSS:\s*(\d+)", (daemon.proc / "status").read_text())[1])
    return 100 * share, resident_kb * 1024 / 1e6


def idle():
    serve = ("coretally serve --listen 0 -I 1000 --exclude-cpus isolated --state /tmp/s "
             "--socket /tmp/k")
    perf = "perf stat -a -I 1000 -e cycles,instructions -o /dev/null"
    # Isolated, so that the kernel's own threads keep off it.
    ran = Guest().run({name: f"{command} & p=$!; {IDLE}" for name, command in
                       (("nothing", "sleep 1000"), ("serve", serve), ("perf", perf))},
                      perf=True, append="isolcpus=3 nohz_full=3")
    moved = {}
    for name, result in ran.items():
        before, after = (map(int, line.split()) for line in result.stdout.splitlines())
        moved[name] = [later - earlier for earlier, later in zip(before, after)]
    yield (f"idle guest: serve's wake-ups against perf stat -a -I's ({moved['serve'][0]} and "
           f"{moved['perf'][0]})", moved["serve"][0] / moved["perf"][0], "<= 1")
    yield (f"idle guest: interrupts sent to an excluded CPU (by perf: {moved['perf'][1]}; with "
           f"nothing running: {moved['nothing'][1]})",
           moved["serve"][1], "0")


def measure():
    percent, megabytes = busy(9800, 200)
    yield "serve, 10,000 threads of which 200 run: percent of one CPU", percent, "< 0.1"
    yield f"the same: {megabytes:.1f} MB resident against 16 MB", megabytes / 16, "< 1"
    more_percent, more_megabytes = busy(18_000, 2000)
    yield "with 2,000 running of 20,000: CPU against the above", more_percent / percent, "<= 10"
    yield "the same: memory against the above", more_megabytes / megabytes, "<= 10"
    yield from idle()
