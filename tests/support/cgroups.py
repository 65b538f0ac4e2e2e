# SPDX-License-Identifier: MIT
"""Temporary cgroups, in the version 2 hierarchy."""

import contextlib
import tempfile
from pathlib import Path

from .warden import RUN_NAME, mount_point, remove_cgroup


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
        if self.path.exists():
            remove_cgroup(self.path)


class Cgroups(contextlib.ExitStack):
    def __init__(self):
        super().__init__()
        assert mount_point(), "cgroup2 is not mounted"
        self.top = Cgroup(Path(tempfile.mkdtemp(prefix=RUN_NAME, dir=mount_point())))
        self.top.path.chmod(0o755)
        self.callback(self.top.remove)

    def make(self, name):
        """@name may have several levels."""
        (self.top.path / name).mkdir(parents=True)
        return Cgroup(self.top.path / name)
