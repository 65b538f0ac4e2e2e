# SPDX-License-Identifier: MIT
"""Ends all that a test run started once the run ends, however it ends, or hangs.

The run moves into a cgroup of its own, which no setsid(), setuid() or double fork leaves. This
file, run as a program outside that cgroup, reads time limits from a pipe. When the pipe closes or
a limit passes, it kills and removes the run's cgroups, and removes its temporary files.
"""

import contextlib
import os
import resource
import secrets
import select
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

GRACE_SECONDS = 120
REALTIME_MICROSECONDS = 5_000_000
# The warden knows a run's cgroups by this start of their names.
RUN_NAME = f"coretally-test-{secrets.token_hex(4)}"


def mount_point():
    """Of the version 2 hierarchy, if there is one."""
    mounts = [line.split() for line in Path("/proc/mounts").read_text().splitlines()]
    return next((Path(mount[1]) for mount in mounts if mount[2] == "cgroup2"), None)


def remove_cgroup(path):
    (path / "cgroup.kill").write_text("1")
    deadline = time.monotonic() + GRACE_SECONDS
    while "populated 1" in (path / "cgroup.events").read_text():
        assert time.monotonic() < deadline, f"{path} does not empty"
        time.sleep(0.01)
    for folder, _, _ in os.walk(path, topdown=False):
        os.rmdir(folder)


class Warden(contextlib.AbstractContextManager):
    """Without the right to make cgroups, only the workloads' own bounds and the files are kept."""

    def __init__(self):
        # A kernel may let a real-time task keep a CPU for ever. This kills one that never sleeps.
        resource.setrlimit(resource.RLIMIT_RTTIME, (REALTIME_MICROSECONDS,) * 2)
        self.folder = Path(tempfile.gettempdir()) / RUN_NAME
        self.folder.mkdir()
        self.folder.chmod(0o1777)
        os.environ["TMPDIR"] = tempfile.tempdir = str(self.folder)
        own = Path("/proc/self/cgroup").read_text().partition("0::/")[2].strip()
        self.home = mount_point() and mount_point() / own
        if self.home and not os.access(self.home / "cgroup.procs", os.W_OK):
            self.home = None
        self.process = subprocess.Popen(
            [sys.executable, "-IB", __file__, self.folder, self.home or ""],
            stdin=subprocess.PIPE, bufsize=0, start_new_session=True)
        if self.home:
            (self.home / RUN_NAME).mkdir()
            (self.home / RUN_NAME / "cgroup.procs").write_text("0")

    def allow(self, seconds):
        """The run is killed unless it calls this again, or ends, within that time."""
        self.process.stdin.write(b"%d\n" % seconds)

    def __exit__(self, *_):
        if self.home:
            (self.home / "cgroup.procs").write_text("0")
        self.process.stdin.close()
        self.process.wait()
        tempfile.tempdir = os.environ["TMPDIR"] = str(self.folder.parent)


def keep_watch(folder, home):
    seconds = None
    while select.select([0], [], [], seconds)[0] and (limits := os.read(0, 1 << 16)):
        seconds = int(limits.split()[-1])
    if home:
        # The run's own goes first, so that it makes no more.
        for parent in Path(home), mount_point():
            for cgroup in parent.glob(f"{folder.name}*"):
                remove_cgroup(cgroup)
    shutil.rmtree(folder)


if __name__ == "__main__":
    keep_watch(Path(sys.argv[1]), sys.argv[2])
