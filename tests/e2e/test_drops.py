# SPDX-License-Identifier: MIT
"""A test is tried again only for switches that the kernel hid, and can still fail."""

import os
import sys

import pytest

from support import paths

FAILING = """
pytest_plugins = ["conftest"]

def test_it(processes):
    processes.run("echo", {said!r})
    processes.run("sh", "-c", "echo >>tries; test $(wc -l <tries) -gt {failures}")
"""


@pytest.mark.parametrize("said, failures, tries, status", [
    ("dropped 1 (hidden_switch): the kernel", 1, 2, 0),
    ('"dropped":2,"dropped_by":{"hidden_switch":2}', 9, 3, 1),
    ('"dropped":3,"dropped_by":{"hidden_switch":2,"child":1}', 1, 1, 1),
    ("dropped in all: 2 (hidden_switch), 1 (exit)", 1, 1, 1),
    ("dropped 1 (cgroup): the name", 1, 1, 1),
    ("nothing", 1, 1, 1)])
def test_tries(processes, tmp_path, said, failures, tries, status):
    (tmp_path / "test_it.py").write_text(FAILING.format(said=said, failures=failures))
    ran = processes.run(sys.executable, "-B", "-m", "pytest", "--basetemp=scratch", "test_it.py",
                        cwd=tmp_path, status=status,
                        env={**os.environ, "PYTHONPATH": str(paths.ROOT / "tests")})
    assert ran.stdout.count("TRIED AGAIN") == tries - 1
    assert (tmp_path / "tries").read_text() == "\n" * tries
