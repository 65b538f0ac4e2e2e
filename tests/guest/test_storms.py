# SPDX-License-Identifier: MIT
"""Crowds, storms and churn, of a size that takes a minute. `make stress` runs larger ones."""

import pytest

from support.storms import STORMS

pytestmark = pytest.mark.matrix
CASES = {name: make(2000) for name, make in STORMS.items()}


@pytest.fixture(scope="module")
def ran(guest):
    return guest.run({name: case.command for name, case in CASES.items()}, cpus=2, timeout=1100)


@pytest.mark.parametrize("name", CASES)
def test_storm(ran, name):
    CASES[name].check(ran[name])
