# SPDX-License-Identifier: MIT
"""The memory of the maps and programs, by the kernel's own accounting."""

import os

from common import started
from support.guest import Guest

MB = 1_000_000
# A link repeats nothing, and each map and program has one descriptor.
LOCKED = "grep -h memlock /proc/$PPID/fdinfo/*"


def figure(where, output, online):
    used = sum(int(line.split()[1]) for line in output.splitlines())
    return (f"{where}: {used / MB:.2f} MB against 0.5 MB an online CPU plus 4 MB",
            used / (online * MB / 2 + 4 * MB), "< 1")


def measure():
    watch = f"coretally watch -o /dev/null -a -- sh -c '{LOCKED}'"
    with started() as processes:
        yield figure(f"here, {os.cpu_count()} CPUs", processes.run("sh", "-c", watch).stdout,
                     os.cpu_count())
    for cpus in (2, 8):
        ran = Guest().run(watch, kernel="6.12.121", cpus=cpus)
        yield figure(f"guest, {cpus} CPUs", ran.expect(0).stdout, cpus)
    ran = Guest().run(f"grep -qx 0-511 /sys/devices/system/cpu/possible && {watch}",
                      arch="x86_64", kernel="6.1", cpus=2, append="possible_cpus=512")
    where = "x86-64 guest, 2 of 512 possible CPUs, less the ring, which Linux 6.1 does not tell"
    yield *figure(where, ran.expect(0).stdout, 2)[:2], "it loads"
