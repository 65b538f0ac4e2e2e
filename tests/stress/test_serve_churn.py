# SPDX-License-Identifier: MIT
"""serve beside 4,000 threads in 200 cgroups, which are all replaced ten times, in a guest."""

import statistics

from support.serve import Page

LIVING, IN_ALL, THREADS_EACH = 200, 2200, 20
# The limit is out of reach, so that only expiry can keep the series flat.
CHURN = f"""
printf 'series-expiry = 10s\\nmax-series = 100000\\n' >/tmp/conf
start serve --config /tmp/conf --listen 127.0.0.1:9756 -e page-faults,task-clock \\
    --state /tmp/state --socket /tmp/socket
scrape() {{
    wget -q -O /tmp/page http://127.0.0.1:9756/metrics && grep -o '"/job-[0-9]*' /tmp/page |
        sort -u >>/tmp/seen
}}
has_threads() {{ [ "$(wc -l <"$1/cgroup.threads")" = {THREADS_EACH} ]; }}
cd /sys/fs/cgroup
for job in $(seq {IN_ALL}); do
    mkdir job-$job
    (echo 0 >job-$job/cgroup.procs; exec threads -w -p 2 {THREADS_EACH - 1} 2>/dev/null) &
    await has_threads job-$job
    [ $job -gt {LIVING} ] || continue
    echo 1 >job-$((job - {LIVING}))/cgroup.kill
    await rmdir job-$((job - {LIVING})) 2>/dev/null
    [ $((job % 50)) = 0 ] || continue
    await scrape
    tell kilobytes "$(status VmRSS)"; tell series "$(grep -c ^coretally_ /tmp/page)"
done
tell cgroups "$(sort -u /tmp/seen | wc -l)"
cat /tmp/page; stop
"""


def test_memory_and_series_stay_flat(guest):
    ran = guest.run(CHURN, cpus=2, timeout=1100).expect(0)
    assert ran.facts[-1] == {"cgroups": IN_ALL}
    for name in "kilobytes", "series":
        history = [fact[name] for fact in ran.facts if name in fact]
        quarter = len(history) // 4
        early, late = history[quarter:2 * quarter], history[3 * quarter:]
        assert statistics.median(late) < 1.15 * statistics.median(early), (name, history)
    page = Page(ran.stdout)
    assert page.sum("lost_slices_total") == page.sum("series_overflows_total") == 0
    assert page.sum("history_gaps_total") == 0
