# SPDX-License-Identifier: MIT
"""A test is tried again only after dropped records, and can still fail."""

import os
import sys

import pytest

from support import paths

FAILING = """
pytest_plugins = ["conftest"]

def test_it(processes):
    processes.run("sh", "-c", "echo {said}; echo >>tries; test $(wc -l <tries) -gt {failures}")
"""


@pytest.mark.parametrize("said, failures, tries, status", [
    ("1 records were dropped", 1, 2, 0), ("1 records were dropped", 9, 3, 1), ("nothing", 1, 1, 1)])
def test_tries(processes, tmp_path, said, failures, tries, status):
    (tmp_path / "test_it.py").write_text(FAILING.format(said=said, failures=failures))
    processes.run(sys.executable, "-B", "-m", "pytest", "--basetemp=scratch", "test_it.py",
                  cwd=tmp_path, status=status,
                  env={**os.environ, "PYTHONPATH": str(paths.ROOT / "tests")})
    assert (tmp_path / "tries").read_text() == "\n" * tries
