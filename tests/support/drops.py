# SPDX-License-Identifier: MIT
"""Two more tries for a test that failed, if coretally said that the kernel hid a switch.

Some kernels keep a few switches from the tracepoint, and the counts around those are then
unattributed. A failure stands if coretally told of no such switch, or of any drop of its own. So
does the third.
"""

import re

import pytest
from _pytest.runner import runtestprotocol

TRIES = 3
retried = []


def causes_in(output):
    """The causes of drops that coretally gave, as text or in JSON."""
    in_json = b"".join(re.findall(rb'"dropped_by": ?\{(.*?)\}', output))
    in_text = b"".join(re.findall(rb"dropped (?:in all: )?((?:\d+ \(\w+\)(?:, )?)+)", output))
    return {*re.findall(rb'"(\w+)": ?[1-9]', in_json), *re.findall(rb"\((\w+)\)", in_text)}


def runs_processes(item):
    return "processes" in getattr(item, "fixturenames", ())


def only_the_kernel_dropped(item):
    outputs = [path for path in item.funcargs["processes"].folder.iterdir() if path.is_file()]
    return set().union(*(causes_in(path.read_bytes()) for path in outputs)) == {b"hidden_switch"}


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item, call):
    report = (yield).get_result()
    report.is_excused = (call.when == "call" and report.failed and runs_processes(item) and
                         only_the_kernel_dropped(item))


def pytest_runtest_protocol(item, nextitem):
    if not runs_processes(item):
        return None
    item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
    failures = []
    for tries_left in reversed(range(TRIES)):
        reports = runtestprotocol(item, nextitem=nextitem, log=False)
        excused = [report for report in reports if report.is_excused]
        if not excused or not tries_left:
            break
        failures.append(excused[0].longreprtext.splitlines()[-1])
    # The summary may be another process's, which gets only reports.
    reports[-1].earlier_failures = failures
    for report in reports:
        item.ihook.pytest_runtest_logreport(report=report)
    item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
    return True


def pytest_runtest_logreport(report):
    retried.extend((report.nodeid, failure) for failure in getattr(report, "earlier_failures", ()))


def pytest_terminal_summary(terminalreporter):
    for test, failure in retried:
        terminalreporter.write_line(f"TRIED AGAIN after a hidden switch: {test} - {failure[:200]}")
