# SPDX-License-Identifier: MIT
"""History with real core PMUs, and with a clock that is really set."""

import pytest

from support.guest import A53, A72
from support.history import gaps

EVENT = "instructions:u"
SERVE = (f"start serve --config /dev/null --listen 127.0.0.1:0 -e {EVENT},cycles:u"
         " --socket /tmp/socket --state /tmp/state --interval 500ms")
ASK = "coretally query --json --socket /tmp/socket"
READ = "coretally query --json --state /tmp/state"


@pytest.fixture(scope="module")
def ran(guest):
    return guest.run({
        "live": f"""ip link set lo up; {SERVE}
            loop 0:100000000 2:300000000; {ASK} --comm loop; stop""",
        "stored": f"{READ} --comm loop --type a72",
        "clock": f"""{SERVE}; now=$(date +%s); pages 1; {ASK} >/dev/null
            date -s @$((now + 315360000)) >/dev/null; spin -n future 20; {ASK} >/dev/null
            date -s @$((now - 600)) >/dev/null; spin -n past 20; {ASK} >/dev/null; stop; {READ}""",
        "kept": f"{READ} --comm loop",
        "recent": f"{READ} --since 2m --until now",
    })


def test_each_core_type_gets_its_part_of_an_exited_loop(ran):
    counts = ran["live"].report.by_type(EVENT)
    assert 100_000_000 <= counts[A53] < 115_000_000
    assert 300_000_000 <= counts[A72] < 345_000_000
    assert ran["live"].report.rows[0]["metrics"]["ipc"]["value"] == pytest.approx(0.5, rel=0.05)


def test_the_folder_says_the_same(ran):
    assert ran["stored"].report.by_type(EVENT) == {A72: ran["live"].report.by_type(EVENT)[A72]}


def test_a_clock_that_jumps_ten_years_and_back_loses_nothing(ran):
    report = ran["clock"].report
    assert ran["kept"].report.by_type(EVENT) == ran["live"].report.by_type(EVENT)
    assert report.select(comm="future") and report.select(comm="past")
    assert gaps(report)[-1]["cause"] == "clock"
    assert gaps(report)[-1]["until"] - gaps(report)[-1]["since"] > 315_000_000


def test_times_are_the_clocks_as_it_stood(ran):
    names = {row["comm"] for row in ran["recent"].report.rows}
    assert "past" in names and not names & {"future", "loop"}
