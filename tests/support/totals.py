# SPDX-License-Identifier: MIT
"""The closing line of a test run, and the rule that CI skips nothing."""

import os

import pytest

from . import paths


class Totals:
    def __init__(self):
        self.counts = {"passed": 0, "failed": 0, "skipped": 0}
        self.may_skip = os.environ.get("CI") != "true" or not paths.SHARED.is_dir()

    def forbid_skip(self, report):
        if report.skipped and not self.may_skip:
            report.outcome = "failed"
            report.longrepr = f"nothing may be skipped with CI=true: {report.longrepr}"

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self):
        self.forbid_skip((yield).get_result())

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self):
        self.forbid_skip((yield).get_result())

    def pytest_collectreport(self, report):
        if not report.passed:
            self.counts[report.outcome] += 1

    def pytest_runtest_logreport(self, report):
        if not report.passed:
            self.counts[report.outcome] += 1
        elif report.when == "call":
            self.counts["passed"] += dict(report.user_properties).get("cases", 1)

    def pytest_unconfigure(self):
        print(", ".join(f"{count} {outcome}" for outcome, count in self.counts.items()))
