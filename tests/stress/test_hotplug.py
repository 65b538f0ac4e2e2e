# SPDX-License-Identifier: MIT
"""CPUs that go and come in a loop, while tasks run and the loader polls fast."""

import pytest

from support.guest import A53, A72

CHURN = """
start watch --json -e instructions:u -I 20
descriptors=$(ls /proc/$counting/fd | wc -l)
spin -b 200 -s 2000 2>/dev/null & spinner=$!
for turn in $(seq 40); do offline 1 3; offline 2; online 3 1 2; done
kill $spinner
intervals 2
[ $(ls /proc/$counting/fd | wc -l) = $descriptors ] || exit 9
pertask loop 1:10000000 2:30000000 3:20000000
intervals 2
stop
"""


@pytest.mark.parametrize("kernel", ["6.1", "6.12.121", "6.12.122"])
def test_counts_are_right_after_40_rounds_and_no_descriptor_leaks(guest, kernel):
    result = guest.run(CHURN, kernel=kernel, timeout=1100).expect(0)
    report = result.report
    counted = report.by_type("instructions:u", comm="loop")
    # QEMU may give another CPU its turn between our reading and perf's.
    assert counted == pytest.approx(result.facts[0]["instructions"], rel=1e-3)
    assert counted[A53] >= 10_000_000 and counted[A72] >= 50_000_000
    assert report.lost == 0
    assert sum(core["blind_ns"] for summary in report.summaries
               for core in summary["core_types"].values()) > 0
