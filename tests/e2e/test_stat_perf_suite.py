# SPDX-License-Identifier: MIT
"""stat against perf's own tests, and against the options in its source."""

import re

import pytest

from support import paths, perf_suite

# The first test downloads the source.
pytestmark = [pytest.mark.matrix, pytest.mark.timeout(900),
              pytest.mark.parametrize("flags", perf_suite.RELEASES)]


@pytest.mark.parametrize("script", perf_suite.SCRIPTS)
def test_perfs_script_passes(processes, tmp_path, flags, script):
    result = processes.run("sh", "-c", perf_suite.command(flags, script, tmp_path), status=None)
    perf_suite.assert_passed(result, script)


def test_every_option_is_taken_or_is_refused_in_the_manual(coretally, flags):
    source = (perf_suite.source_of(flags) / "builtin-stat.c").read_text()
    table = re.search(r"struct option stat_options\[\] = \{.*?OPT_END", source, re.S)[0]
    perfs = set(re.findall(r'OPT_\w+\((?:0|\'.\'), "([\w-]+)"', table))
    taken = set(re.findall(r"^ +(?:-., )?--([\w-]+)", coretally.run("stat", "--help").stdout, re.M))
    manual = (paths.ROOT / "docs/stat.md").read_text()
    assert len(perfs) > 50
    for name in perfs - taken:
        assert f"lacks perf's --{name}\n" in coretally.run("stat", f"--{name}", status=2).stderr
        assert f"`--{name}`" in manual
