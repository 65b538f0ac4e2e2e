# SPDX-License-Identifier: MIT
"""Two more tries for a test that failed, if coretally said that counts were off.

Some kernels keep a few switches from the tracepoint. One task's counts then go to another, and
coretally tells of it as dropped records. A failure with no such word stands, as does the third.
"""

import re

import pytest
from _pytest.runner import runtestprotocol

TRIES = 3
TOLD = re.compile(rb'records were dropped|dropped \d+ record|"dropped":[1-9]')
retried = []


def runs_processes(item):
    return "processes" in getattr(item, "fixturenames", ())


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item, call):
    report = (yield).get_result()
    report.is_excused = call.when == "call" and report.failed and runs_processes(item) and any(
        TOLD.search(path.read_bytes()) for path in item.funcargs["processes"].folder.iterdir()
        if path.is_file())


def pytest_runtest_protocol(item, nextitem):
    if not runs_processes(item):
        return None
    item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
    for tries_left in reversed(range(TRIES)):
        reports = runtestprotocol(item, nextitem=nextitem, log=False)
        excused = [report for report in reports if report.is_excused]
        if not excused or not tries_left:
            break
        retried.append((item.nodeid, excused[0].longreprtext.splitlines()[-1]))
    for report in reports:
        item.ihook.pytest_runtest_logreport(report=report)
    item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
    return True


def pytest_terminal_summary(terminalreporter):
    for test, failure in retried:
        terminalreporter.write_line(f"TRIED AGAIN after dropped records: {test} - {failure[:200]}")
