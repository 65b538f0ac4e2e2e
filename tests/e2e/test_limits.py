# SPDX-License-Identifier: MIT
"""In a tight spot it counts or says why not. It never crashes."""

import resource

import pytest

MEGABYTE = 1 << 20


@pytest.mark.parametrize("limit, values, cause", [
    (resource.RLIMIT_NOFILE, range(4, 70, 3), "ulimit -n"),
    (resource.RLIMIT_DATA, range(2 * MEGABYTE, 40 * MEGABYTE, 2 * MEGABYTE), "memory"),
], ids=["descriptors", "memory"])
def test_a_tight_limit_is_named(coretally, limit, values, cause):
    statuses = set()
    for value in values:
        result = coretally.run("watch", "--json", "-e", "page-faults", "--", "pages", 100,
                               status=None,
                               preexec_fn=lambda: resource.setrlimit(limit, (value, value)))
        statuses.add(result.status)
        if result.status == 0:
            assert result.report.raw("page-faults", comm="pages") >= 100
            assert all(row["cgroup"] for row in result.report.rows), value
        else:
            assert result.status == 1 and cause in result.stderr, (value, result.stderr)
    assert statuses == {0, 1}


def test_a_time_namespace_with_shifted_clocks_is_refused(processes):
    result = processes.run("unshare", "--time", "--boottime", "-1", "coretally", "watch", "--",
                           "true", status=1)
    assert "time namespace" in result.stderr


def test_a_typo_in_a_hardware_name_gets_its_offer_on_any_machine(coretally):
    assert "did you mean cycles" in coretally.run("watch", "-e", "cycels", status=2).stderr


def test_an_event_that_only_stat_reports_is_not_dropped_quietly(coretally):
    result = coretally.run("watch", "-e", "page-faults,duration_time", "-n", 1, status=2)
    assert "coretally stat" in result.stderr
