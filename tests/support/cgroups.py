# SPDX-License-Identifier: MIT
"""Temporary cgroups, in the version 2 hierarchy."""

import contextlib
import tempfile
from pathlib import Path

from .processes import wait_for


def mount_point():
    mounts = [line.split() for line in Path("/proc/mounts").read_text().splitlines()]
    found = [mount[1] for mount in mounts if mount[2] == "cgroup2"]
    assert found, "cgroup2 is not mounted"
    return Path(found[0])


class Cgroup:
    def __init__(self, path):
        self.path = path
        self.name = f"/{path.relative_to(mount_point())}"

    def add(self, pid):
        (self.path / "cgroup.procs").write_text(str(pid))

    def enter(self):
        """For Popen's preexec_fn."""
        self.add(0)

    def remove(self):
        if not self.path.exists():
            return
        (self.path / "cgroup.kill").write_text("1")
        wait_for(lambda: "populated 0" in (self.path / "cgroup.events").read_text(),
                 "a cgroup to empty")
        for procs in sorted(self.path.rglob("cgroup.procs"), key=lambda p: -len(p.parts)):
            procs.parent.rmdir()


class Cgroups(contextlib.ExitStack):
    def __init__(self):
        super().__init__()
        self.top = Cgroup(Path(tempfile.mkdtemp(prefix="coretally-test-", dir=mount_point())))
        self.top.path.chmod(0o755)
        self.callback(self.top.remove)

    def make(self, name):
        """@name may have several levels."""
        (self.top.path / name).mkdir(parents=True)
        return Cgroup(self.top.path / name)
