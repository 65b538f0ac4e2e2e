# SPDX-License-Identifier: MIT
"""Runs the cmocka programs under pytest, so that one run has one total."""

import os
import re
import subprocess

import pytest

from . import paths


class UnitFile(pytest.File):
    def collect(self):
        yield UnitProgram.from_parent(self, name=self.path.stem)


class UnitProgram(pytest.Item):
    def runtest(self):
        # clang 14's AddressSanitizer crashes where addresses have more than 28 random bits.
        done = subprocess.run(
            ["setarch", "-R", paths.BUILD / "sanitized/unit" / self.name], cwd=paths.ROOT,
            env={"UBSAN_OPTIONS": "print_stacktrace=1", **os.environ}, stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="backslashreplace")
        passed = len(re.findall(r"\[ +OK \]", done.stdout))
        skipped = sorted(set(re.findall(r"\[ +SKIPPED \] ([a-z_]\w*)", done.stdout)))
        if done.returncode or not (passed or skipped):
            pytest.fail(f"{done.stdout}\nexit status {done.returncode}", pytrace=False)
        if skipped:
            why = "" if paths.SHARED.is_dir() else " (there is no folder ../shared)"
            pytest.skip(f"{self.name} skipped {', '.join(skipped)}{why}")
        self.user_properties.append(("cases", passed))

    def reportinfo(self):
        return self.path, 0, self.name
