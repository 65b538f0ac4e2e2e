# SPDX-License-Identifier: MIT
"""coretally check on several PMUs, sound and faulty."""

import json

import pytest

from support.guest import A53, A72, X1

LOOP = 50_000_000
SETTINGS = "cd /proc/sys/kernel; grep . bpf_stats_enabled perf_event_*"
# Six general counters and the cycle counter, held for good.
ALL_COUNTERS = "{" + ",".join([f"{A72}/inst_retired/"] * 6 + [f"{A72}/cpu_cycles/"]) + "}:D"


@pytest.fixture(scope="module", params=[("6.1", [A72, A53]), ("6.12.122", [X1, A72, A53])],
                ids=lambda param: param[0])
def ran(guest, request):
    kernel, types = request.param
    results = guest.run({
        "before": SETTINGS,
        "sound": "coretally check --json",
        "after": SETTINGS,
        "dead event": f"coretally check --json -e r08:u,{A53}/event=0x10/u",
        "taken": f"perf stat -o /dev/null -C 2 -e '{ALL_COUNTERS}' -- "
                 "sh -c 'coretally check --json; echo $? >&2'",
        "offline": "offline 2 3; coretally check --json",
    }, kernel=kernel, types=len(types), perf=True)
    results.types = types
    return results


def findings(result):
    return {(f["core_type"], f["name"]): f for f in json.loads(result.stdout)["checks"]}


def with_status(result, status):
    return {key for key, finding in findings(result).items() if finding["status"] == status}


def test_a_sound_machine_passes_on_every_core_type(ran):
    verdict, = ran["sound"].objects
    assert verdict["verdict"] == "passed", verdict
    for core_type in ran.types:
        instructions = findings(ran["sound"])[core_type, "instructions:u"]
        assert instructions["counted"] == instructions["expected"]
        assert LOOP <= instructions["counted"] <= 1.03 * LOOP
        cycles = findings(ran["sound"])[core_type, "cycles:u"]
        assert cycles["counted"] == pytest.approx(2 * instructions["counted"], rel=0.001)


def test_prices_a_switch_on_every_core_type(ran):
    costs = ran["sound"].objects[0]["switch_costs"]
    assert [cost["core_type"] for cost in costs] == ran.types
    assert all(cost["added_ns"] > 0 for cost in costs), costs


def test_changes_no_setting(ran):
    assert ran["before"].expect().stdout == ran["after"].stdout


def test_an_event_that_opens_and_never_counts_fails(ran):
    result, dead = ran["dead event"].expect(1), f"{A53}/event=0x10/u"
    assert with_status(result, "failed") == {(A53, dead)}
    assert "never counts" in findings(result)[A53, dead]["detail"]
    assert with_status(result, "skipped") == {(name, dead) for name in ran.types if name != A53}
    assert with_status(result, "passed") >= {(name, "r08:u") for name in ran.types}


def test_a_pmu_whose_counters_are_all_taken_fails(ran):
    assert ran["taken"].stderr.split()[-1] == "1"
    assert with_status(ran["taken"], "failed") == {(A72, "instructions:u"), (A72, "cycles:u")}


def test_a_core_type_that_is_offline_is_not_passed(ran):
    assert ran["offline"].objects[0]["verdict"] == "partial"
    assert with_status(ran["offline"], "skipped") == {(A72, "loop")}
