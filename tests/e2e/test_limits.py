# SPDX-License-Identifier: MIT
"""Under every limit, from hopeless to ample, it counts or says why not. It never crashes."""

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
