# SPDX-License-Identifier: MIT
"""The end-to-end cases and the storms, over and over, on a kernel that checks itself.

A round is one boot that runs every case, in an order that the round's number fixes. A report from
the kernel or a hang ends the soak at once. Wrong results are kept, and fail it at the end.
"""

import contextlib
import itertools
import os
import random
import shutil
import subprocess
import threading
import time
import traceback

import pytest

from support import escapes, paths
from support.escapes import Case
from support.guest import assert_no_kernel_report, boot_argv, results_in
from support.library import BACKENDS, scenarios
from support.storms import STORMS

KERNEL = os.environ["SOAK_KERNEL"]
SECONDS = 60 * float(os.environ["SOAK_MINUTES"])
HANG_SECONDS = 900
TASKS = 400
KEPT = paths.BUILD / "soak"
TWELVE = ",".join(f"r{'0' * zeros}8" for zeros in range(12))
MULTIPLEXED_HOTPLUG = f"""start watch --json -e {TWELVE} -I 50; storm 100 & storm=$!
                          for turn in 1 2 3; do offline 1; online 1; done; wait $storm; stop"""
# The kernel prints a stack trace when it kills for a cgroup's lack of memory.
PROVOCATION = """cd /sys/fs/cgroup; echo +memory >cgroup.subtree_control; mkdir tiny
                 echo 4M >tiny/memory.max; (echo 0 >tiny/cgroup.procs; exec tail /dev/zero); :"""


def succeeds(command):
    return Case(command, lambda ran: ran.expect(0))


def assert_children_have_rows(ran):
    assert ran.report.select(comm="storm-child")


CASES = {
    **escapes.GUEST_CASES,
    **{name: make(TASKS) for name, make in STORMS.items()},
    **{f"{name}-{backend}": succeeds(f"{program} {backend} {name}")
       for program, name in scenarios() for backend in BACKENDS},
    "check": succeeds("coretally check"),
    "stat": succeeds("coretally stat --per-thread -a -e cycles,instructions -- threads -y 50 50"),
    "top": succeeds("coretally top -I 20 -- storm 100"),
    "killed": succeeds("start watch -I 5; storm 100 & kill -KILL $counting; wait $!"),
    "multiplexed_hotplug": Case(MULTIPLEXED_HOTPLUG, assert_children_have_rows),
}


def run_round(cases, console):
    """Yields each case's name and result as it ends."""
    argv = boot_argv([case.command for case in cases.values()], console, kernel=KERNEL, cpus=2,
                     timeout=len(cases) * HANG_SECONDS)
    with subprocess.Popen(argv, cwd=paths.ROOT, stdin=subprocess.DEVNULL,
                          stdout=subprocess.PIPE) as boot:
        try:
            results = results_in(boot.stdout)
            for name in cases:
                patience = threading.Timer(HANG_SECONDS, boot.terminate)
                patience.daemon = True
                patience.start()
                result = next(results, None)
                patience.cancel()
                assert_no_kernel_report(console)
                assert result, f"the guest hung or stopped in {name}; see {console}"
                yield name, result
        finally:
            boot.terminate()


def is_right(name, result, stem):
    """If not, what it printed is kept."""
    try:
        CASES[name].check(result)
    except Exception:
        stem.with_suffix(".out").write_text(result.stdout, errors="surrogateescape")
        stem.with_suffix(".err").write_text(f"{result.stderr}\n{traceback.format_exc()}",
                                            errors="surrogateescape")
        return False
    return True


@pytest.mark.timeout(2 * HANG_SECONDS)
def test_a_report_of_this_kernel_is_noticed(tmp_path):
    with pytest.raises(pytest.fail.Exception, match="(?s)the kernel reported.*out_of_memory"):
        list(run_round({"provocation": succeeds(PROVOCATION)}, tmp_path / "console"))


@pytest.mark.timeout(SECONDS + 2 * HANG_SECONDS)
def test_soak():
    shutil.rmtree(KEPT, ignore_errors=True)
    KEPT.mkdir()
    began, done, wrong = time.monotonic(), 0, []
    for number in itertools.count(1):
        cases = dict(random.Random(number).sample(list(CASES.items()), len(CASES)))
        with contextlib.closing(run_round(cases, KEPT / f"{number}.console")) as results:
            for name, result in results:
                done += 1
                right = is_right(name, result, KEPT / f"{number}-{name}")
                wrong += [] if right else [f"{number}-{name}"]
                elapsed = time.monotonic() - began
                print(f"{elapsed:6.0f} s  round {number}  {'ok' if right else 'WRONG':5}  {name}",
                      flush=True)
                if elapsed >= SECONDS:
                    break
        assert_no_kernel_report(KEPT / f"{number}.console")
        if elapsed >= SECONDS:
            break
    print(f"{done} cases in {number} rounds of {len(CASES)}, and no report from the kernel")
    assert not wrong, f"see {KEPT}"
