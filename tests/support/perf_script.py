# SPDX-License-Identifier: MIT
"""perf script's lines under coretally-cycles.so, beside perf's own fields."""

from collections import Counter, namedtuple

from . import paths

PLUGIN = paths.BUILD / "coretally-cycles.so"
Line = namedtuple("Line", "core_type cumulative change comm tid cpu period event")


def fields(cpu):
    return "comm,tid,period,event" + (",cpu" if cpu else "")


def parse(text):
    lines = []
    for line in text.splitlines():
        core_type, cumulative, change, comm, tid, *cpu, period, event = line.split()
        lines.append(Line(core_type, int(cumulative), int(change), comm, int(tid),
                          int(cpu[0].strip("[]")) if cpu else None, int(period), event[:-1]))
    assert lines
    return lines


def script(processes, recording, *args, cpu=False, **options):
    """Returns the lines, and what was said on standard error."""
    done = processes.run("perf", "script", "-i", recording, "--dlfilter", PLUGIN,
                         "-F", fields(cpu), *args, **options)
    return parse(done.stdout), done.stderr


def check_sums(lines, key):
    """On every line, the cumulative value is the sum of the periods with the same key."""
    sums = Counter()
    for line in lines:
        sums[key(line)] += line.period
        assert (line.cumulative, line.change) == (sums[key(line)], line.period), line
    return sums
