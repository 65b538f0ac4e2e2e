# SPDX-License-Identifier: MIT
"""Nothing that a test starts outlives it, and heavy loads refuse this machine."""

import os
import resource
import select
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from support import paths
from support.processes import PATIENCE_SECONDS, wait_for

SPIN = (paths.BUILD / "workloads/spin", "-s", 100_000)
ABANDONING = """
import subprocess, sys, tempfile, time
pytest_plugins = ["conftest"]

def test_it(cgroups, pytestconfig):
    import conftest
    group = cgroups.make("a/b")
    strays = [subprocess.Popen(["sleep", "300"], start_new_session=True, user=65534),
              subprocess.Popen(["sleep", "300"], preexec_fn=group.enter)]
    print("made", group.path, tempfile.mkdtemp(), *(stray.pid for stray in strays), flush=True)
    sys.stdin.read()
    pytestconfig.stash[conftest.WARDEN].allow(0)
    time.sleep(300)
"""


def assert_ends(pidfd):
    ended = select.select([pidfd], [], [], PATIENCE_SECONDS)[0]
    os.close(pidfd)
    assert ended


@pytest.mark.parametrize("fate", ["killed", "overdue"])
def test_pytest_leaves_nothing_behind(processes, tmp_path, fate):
    (tmp_path / "test_it.py").write_text(ABANDONING)
    run = processes.start(sys.executable, "-B", "-m", "pytest", "-s", "--basetemp=scratch",
                          "test_it.py", cwd=tmp_path, stdin=subprocess.PIPE,
                          env={**os.environ, "PYTHONPATH": str(paths.ROOT / "tests")})
    cgroup, folder, *pids = run.wait_for_text("made ").so_far().stdout.split("made ")[1].split()
    strays = [os.pidfd_open(int(pid)) for pid in pids]
    if fate == "killed":
        run.kill()
    run.popen.stdin.close()
    assert run.wait().status == -signal.SIGKILL
    for stray in strays:
        assert_ends(stray)
    wait_for(lambda: not Path(cgroup).exists() and not Path(folder).exists(), "the clean-up")


@pytest.mark.parametrize("wrapper", [(), ("nobody",), ("antics", "exec-from-thread")], ids=str)
def test_a_workload_ends_with_its_parent(processes, wrapper):
    shell = processes.start("sh", "-c", '"$@"; :', "sh", *wrapper, *SPIN)
    workload = os.pidfd_open(shell.wait_for_facts(2 if "antics" in wrapper else 1)["pid"])
    shell.kill()
    assert_ends(workload)


def test_a_forked_child_ends_with_its_workload(processes):
    storm = processes.start("storm", "-b", 300_000_000, 1)
    children = Path(f"/proc/{storm.pid}/task/{storm.pid}/children")
    child = os.pidfd_open(int(wait_for(children.read_text, "the child")))
    storm.kill()
    assert_ends(child)


@pytest.mark.parametrize("wrapper", [
    (), ("env", "--ignore-signal=ALRM", "--block-signal=ALRM"), ("unshare", "-pf")], ids=str)
def test_a_workload_ends_in_time(processes, wrapper):
    processes.start("env", "WORKLOAD_SECONDS=1", *wrapper, *SPIN).wait(PATIENCE_SECONDS).expect(124)


def test_every_workload_has_those_bounds(processes):
    for source in (paths.ROOT / "tests/workloads").glob("*.c"):
        symbols = processes.run("nm", paths.BUILD / "workloads" / source.stem).stdout
        assert " start_workload\n" in symbols, f"{source.name} does not include workload.h"


@pytest.mark.parametrize("command", ["storm 1001", "threads 1001", "crowd 1000 1 100", "pingpong 1",
                                     "misfit reserve", "misfit twins"])
def test_a_heavy_load_refuses_this_machine(processes, monkeypatch, command):
    monkeypatch.delenv("ALLOW_HOST_LOAD", raising=False)
    assert "only in a guest" in processes.run(*command.split(), status=2).stderr


def test_real_time_tasks_inherit_a_limit(coretally):
    watch = coretally.start("watch", "-e", "page-faults")
    assert 0 < resource.prlimit(watch.pid, resource.RLIMIT_RTTIME)[1] <= 5_000_000
