# SPDX-License-Identifier: MIT
"""Each rule of `make lint-structure` can fail, on a small tree that breaks only that rule."""

import sys

import pytest

from support.paths import ROOT

pytestmark = pytest.mark.matrix

FOLDERS = ["base", "tally", "collect", "api", "serve", "top", "cli"]
GROUPINGS = """
enum coretally_by { CORETALLY_BY_TYPE, CORETALLY_BY_CPU };
struct opts { enum coretally_by by; int dropped_by[2]; };
"""
SOUND_TREE = {
    "base/low.h": GROUPINGS + "int low(void);",
    "base/low.c": '#include "base/low.h"\nint low(void) { return 1; }',
    "tally/groupings.c": '#include "base/low.h"\nint known(unsigned int by) { return by < 2; }',
    "collect/open.h": "int perf_open(void);",
    "collect/open.c": "int perf_open(void) { return 1; }",
    "collect/ledger/sizes.h": "",
    "api/session.c": '#include "collect/ledger/sizes.h"\nint session;',
    "top/top.h": "int top(void);",
    "top/top.c": '#include "base/low.h"\nint top(void) { return low(); }',
    "cli/top.h": '#include "top/top.h"',
    "cli/watch.c": """#include "base/low.h"
        /* Not by > CORETALLY_BY_CPU. */
        const char *help = "--by <KEY>";
        int watch(struct opts *opts, int nr_groupings)
        {
            for (int by = 0; by < nr_groupings; by++);
            return opts->by == CORETALLY_BY_CPU && opts->dropped_by[0] > 1 << opts->by;
        }""",
}


def comparing(expression):
    return {"cli/key.c": '#include "base/low.h"\n'
            f"int key(struct opts *opts, enum coretally_by fine) {{ return {expression}; }}"}


@pytest.fixture
def check(processes, tmp_path):
    def run(changes, status):
        for name, text in (SOUND_TREE | changes).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text + "\n")
        for source in tmp_path.rglob("*.c"):
            processes.run("gcc", "-c", "-I", tmp_path, source, "-o", source.with_suffix(".o"))
        result = processes.run(sys.executable, ROOT / "tests/structure.py", tmp_path, tmp_path,
                               *FOLDERS, status=status)
        return result.stderr.replace(f"{tmp_path}/", "")
    return run


def test_a_sound_tree_passes(check):
    assert check({}, status=0) == ""


@pytest.mark.parametrize("changes, fault", [
    ({"base/up.h": '#include "top/top.h"'}, "base/up.h: includes top/top.h, but top/ comes after"),
    ({"base/up.h": '#include "../top/top.h"'}, "base/up.h: includes top/top.h"),
    ({"base/up.c": "int top(void); int up(void) { return top(); }"}, "base/up.c: calls top/top.c"),
    ({"extra/new.h": ""}, "extra: is missing from the Makefile's FOLDERS"),
    ({f"serve/{name}.c": f"int {callee}(void); int {name}(void) {{ return {callee}(); }}"
      for name, callee in ("ab", "bc", "ca")},
     "serve/a.c: is in a circle of calls\n    serve/a.c -> serve/b.c: b\n"
     "    serve/b.c -> serve/c.c: c\n    serve/c.c -> serve/a.c: a\n"),
    ({"top/events.h": '#include "collect/open.h"'}, "top/events.h: includes collect/open.h"),
    ({"top/events.c": "int perf_open(void); int events(void) { return perf_open(); }"},
     "top/events.c: calls perf_open"),
    ({"cli/watch.h": '#include "cli/top.h"'}, "cli/watch.h: includes top/top.h"),
    ({"serve/config.h": '#include "collect/ledger/sizes.h"'},
     "serve/config.h: includes collect/ledger/sizes.h"),
    *((comparing(expression), "cli/key.c:2: compares enum coretally_by by order")
      for expression in ("opts->by >= 1", "1 < (int)opts->by", "0 < CORETALLY_BY_CPU", "fine > 0")),
])
def test_a_broken_rule_is_the_only_fault(check, changes, fault):
    faults = check(changes, status=1)
    assert faults.startswith(fault)
    assert sum(not line.startswith(" ") for line in faults.splitlines()) == 1
