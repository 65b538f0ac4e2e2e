# SPDX-License-Identifier: MIT
"""perf's own tests of stat's output, where each hardware event has a line for each core PMU."""

import itertools

import pytest

from support import perf_suite

CASES = list(itertools.product(perf_suite.RELEASES, perf_suite.SCRIPTS))
PYTHON = ["python3-minimal", "python3.11-minimal", "libpython3.11-minimal", "libpython3.11-stdlib"]

pytestmark = pytest.mark.matrix


@pytest.fixture(scope="module")
def ran(guest):
    return guest.run({case: perf_suite.command(*case, "/tmp/suite") for case in CASES},
                     kernel="6.12.121", cpus=2,
                     packages=["bash", "coreutils", *PYTHON], timeout=1100,
                     add=[perf_suite.source_of(flags) / "tests/shell"
                          for flags in perf_suite.RELEASES])


@pytest.mark.parametrize("flags, script", CASES)
def test_perfs_script_passes(ran, flags, script):
    perf_suite.assert_passed(ran[flags, script], script)
