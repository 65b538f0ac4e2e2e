# SPDX-License-Identifier: MIT
"""serve on a hybrid machine with Debian's kernel and its perf_event_paranoid of 3."""

import pytest
from support.guest import A53, A72, assert_loop
from support.serve import Page

SYS_ADMIN = 1 << 21
START_AND_EXIT = 1_000_000
PRELUDE = """
scrape() { wget -q -O - http://127.0.0.1:9756/metrics; }
job() {
    mkdir -p /sys/fs/cgroup/job
    sh -c 'echo $$ >/sys/fs/cgroup/job/cgroup.procs; exec loop -s "$@"' - "$@" >/dev/null
}
serve() { start serve --config /tmp/conf --state /tmp/state --socket /tmp/socket "$@"; }
capabilities() { grep CapPrm /proc/$counting/status >&2; }
reload() { kill -HUP $counting; await grep -q reloaded /tmp/counting.err; }
: >/tmp/conf
"""
HOTPLUG = """serve -e instructions:u; capabilities
offline 3; online 3; scrape >/dev/null; job 3:20000000; scrape; stop"""
PARANOIA = "/proc/sys/kernel/perf_event_paranoid"


@pytest.fixture(scope="module")
def ran(guest):
    steps = {
        "default": "serve; job 0:10000000 2:30000000; scrape; stop",
        "split": "serve -e instructions:u --state none --socket none; "
                 "job 0:10000000 2:30000000; scrape; stop",
        "paranoia 3": HOTPLUG,
        "paranoia 2": f"echo 2 >{PARANOIA}; {HOTPLUG}; echo 3 >{PARANOIA}",
        "reload": "serve; echo 'events = instructions:u' >/tmp/conf; reload; job 2:20000000; "
                  "scrape; stop",
        "isolated": "serve -e instructions:u --exclude-cpus isolated; "
                    "grep -h Cpus_allowed_list /proc/$counting/task/*/status >&2; "
                    "job 0:10000000 1:30000000; scrape; stop",
        "clock": "serve -e instructions:u; job 2:10000000; "
                 "for when in 2001-01-01 2037-01-01; do date -s $when >/dev/null; "
                 "wget -q -O - http://127.0.0.1:9756/healthz >&2; done; "
                 "job 2:10000000; scrape; stop",
        "no cgroups": "umount /sys/fs/cgroup; serve -e instructions:u; loop 2:20000000 >/dev/null; "
                      "scrape; stop",
    }
    return guest.run({name: PRELUDE + step for name, step in steps.items()}, append="isolcpus=1")


def page_of(result):
    return Page(result.expect(0).stdout)


def instructions(page, core_type):
    return page.sum("cgroup_events_total", cgroup="/job", event="instructions:u",
                    core_type=core_type)


def assert_jobs(result, core_type, length):
    """Against the loops' own counts, since serve and its clean-up run on the other CPUs."""
    own = sum(told["instructions"][core_type] for told in result.facts)
    served = instructions(page_of(result), core_type)
    assert length <= own <= served <= own + START_AND_EXIT * len(result.facts)


def test_it_counts_cycles_and_instructions_on_each_core_type(ran):
    page = page_of(ran["default"])
    assert page.values_of("event", "machine_events_total") == {"cycles", "instructions"}
    for core_type, least in ((A53, 10_000_000), (A72, 30_000_000)):
        cycles, retired = (page.sum("cgroup_events_total", cgroup="/job", core_type=core_type,
                                    event=event) for event in ("cycles", "instructions"))
        assert retired >= least
        assert cycles == pytest.approx(2 * retired, rel=0.02)


def test_an_unequal_split(ran):
    assert_jobs(ran["split"], A53, 10_000_000)
    assert_jobs(ran["split"], A72, 30_000_000)


@pytest.mark.parametrize("paranoia", [2, 3])
def test_counters_reopen_after_hotplug_with_few_capabilities(ran, paranoia):
    result = ran[f"paranoia {paranoia}"]
    kept = int(result.stderr.split("CapPrm:")[1].split()[0], 16)
    assert bool(kept & SYS_ADMIN) == (paranoia == 3)
    assert kept.bit_count() <= 5
    assert_jobs(result, A72, 20_000_000)


def test_a_reload_opens_new_counters(ran):
    assert_jobs(ran["reload"], A72, 20_000_000)


def test_isolated_cpus_are_left_alone(ran):
    page = page_of(ran["isolated"])
    assert page.select("core_type_info", core_type=A53, cpus="0")
    assert_loop(instructions(page, A53), 10_000_000)
    assert {line.split()[1] for line in ran["isolated"].stderr.splitlines()
            if line.startswith("Cpus_allowed")} == {"0,2-3"}


def test_a_clock_that_jumps_changes_nothing(ran):
    page = page_of(ran["clock"])
    assert ran["clock"].stderr.splitlines().count("ok") == 2
    assert_jobs(ran["clock"], A72, 20_000_000)
    assert page.sum("counted_seconds_total") < 600


def test_without_cgroup_v2_all_goes_to_other(ran):
    page = page_of(ran["no cgroups"])
    assert "cgroup v2 is not mounted" in ran["no cgroups"].stderr
    assert page.cgroups == {"other"}
    assert page.sum("cgroup_events_total", core_type=A72) >= 20_000_000
