# SPDX-License-Identifier: MIT
"""A refusal names its real cause."""

import errno

import pytest

from support import paths

WATCH = ["coretally", "watch", "-e", "page-faults", "--", "true"]
STAT = ["coretally", "stat", "-e", "page-faults", "--", "true"]
STAT_CPUS = ["coretally", "stat", "-a", "-e", "page-faults", "--", "true"]
NO_CAPABILITIES = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"]


@pytest.mark.parametrize("code", [errno.EPERM, errno.EACCES, errno.ENOSYS])
@pytest.mark.parametrize("call, command", [
    ("bpf", WATCH), ("perf_event_open", WATCH), ("perf_event_open", STAT),
    ("perf_event_open", STAT_CPUS)], ids=["bpf", "watch", "stat", "stat -a"])
def test_a_seccomp_filter_is_named(processes, call, command, code):
    said = processes.run("forbid", call, code, *command, status=1).stderr
    assert f"a seccomp filter forbids {call}(2)" in said and "as root" not in said


def test_stat_counts_where_only_bpf_is_filtered(processes):
    sleeper = processes.start("spin", 60_000)
    said = processes.run("forbid", "bpf", errno.EPERM, "coretally", "stat", "-x,", "-e",
                         "task-clock", "-p", sleeper.pid, "--", "sleep", "0.2").stderr
    assert float(said.split(",")[0]) > 0


def test_a_user_namespace_is_named(processes):
    said = processes.run("unshare", "--map-root-user", *WATCH, status=1).stderr
    assert "privileges in a user namespace do not count" in said and "on the host" in said


def test_root_without_capabilities_is_not_told_to_be_root(processes):
    said = processes.run(*NO_CAPABILITIES, *WATCH, status=1).stderr
    assert "missing CAP_BPF and CAP_PERFMON" in said and "--cap-add" in said
    assert "run as root" not in said


def test_a_pmu_that_cannot_leave_guests_out_counts_them_and_says_so(processes):
    result = processes.run("env", f"LD_PRELOAD={paths.BUILD}/workloads/no_exclude.so", "coretally",
                           "watch", "--json", "-e", "page-faults:H", "--", "pages", 500)
    assert 500 <= result.report.raw("page-faults:H", comm="pages") < 800
    assert "page-faults:H includes guests" in result.stderr
