# SPDX-License-Identifier: MIT
"""The loader's real-time priority cannot stop a CPU, and its refusal is explained."""

import pytest

pytestmark = pytest.mark.matrix

# Nothing else then stands between a real-time loop and the rest of its CPU.
UNTHROTTLED = "echo -1 >/proc/sys/kernel/sched_rt_runtime_us"
UNPRIVILEGED = "nobody -c $(which coretally) watch --json -e page-faults"

COMMANDS = {
    "refused": f"echo 2 >/proc/sys/kernel/perf_event_paranoid; {UNPRIVILEGED} -I 10 -n 3",
    "declined": f"{UNPRIVILEGED} --no-realtime -I 10 -n 1",
    # A report on so many events takes several intervals; the loader sleeps only to the next beat.
    "busy": f"{UNTHROTTLED}; start watch --json --by thread -I 1 -o /dev/null "
            f"-e {','.join(['page-faults'] * 60)}; "
            "before=$(cut -d' ' -f1,2 /proc/$counting/schedstat); loop 0:100000000; "
            "echo $before $(cut -d' ' -f1,2 /proc/$counting/schedstat); stop",
}


@pytest.fixture(scope="module")
def ran(guest):
    return guest.run(COMMANDS, types=1, cpus=1, timeout=300)


def test_a_refusal_names_its_cause_once(ran):
    assert len(ran["refused"].report.summaries) == 3
    assert ran["refused"].stderr.count("without real-time priority") == 1
    assert "CAP_SYS_NICE" in ran["refused"].stderr


def test_no_realtime_is_quiet(ran):
    assert ran["declined"].expect().stderr == ""


def test_a_loader_that_hardly_sleeps_leaves_others_a_share(ran):
    times = ran["busy"].expect().stdout.split()
    ran_before, waited_before, ran_after, waited_after = map(int, times)
    loader, loop = ran_after - ran_before, 200_000_000
    # Most of the loop ran while the loader wanted the CPU, which takes a lapse of its priority.
    assert waited_after - waited_before > loop / 2
    assert loader < 6 * loop
