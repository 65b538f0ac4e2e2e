# SPDX-License-Identifier: MIT
"""perf's own tests of stat's output, which run in place from Debian's source packages."""

import functools
import subprocess
from pathlib import Path

from . import paths

SCRIPTS = [f"stat+{name}.sh" for name in ("std_output", "csv_output", "json_output", "csv_summary")]
# By the flags that stand in for that perf: linux-source's arguments. The two contradict each other.
RELEASES = {"": ["linux-source-6.12"], "--perf-version 7.3": []}


@functools.cache
def source_of(flags):
    done = subprocess.run([paths.ROOT / "tests/lab/linux-source", *RELEASES[flags]], check=True,
                          stdout=subprocess.PIPE, text=True)
    return Path(done.stdout.strip()) / "tools/perf"


def command(flags, script, folder):
    """Shell that runs @script with a perf, made in @folder, that is coretally. It ends by telling
    how many calls succeeded, since not every script looks at their status."""
    perf = f'#!/bin/sh\\nshift\\ncoretally stat {flags} "$@" && echo >>{folder}/calls\\n'
    return (f"mkdir -p {folder} && printf '{perf}' >{folder}/perf && chmod +x {folder}/perf && "
            f": >{folder}/calls && PATH={folder}:$PATH "
            f"bash {source_of(flags)}/tests/shell/{script} && wc -l <{folder}/calls")


def assert_passed(result, script):
    *said, calls = result.expect(0).stdout.splitlines()
    checks = [line for line in said if line.startswith("Checking")]
    assert "[Skip]" not in result.stdout
    assert int(calls) == (2 if "summary" in script else len(checks)) > 0
