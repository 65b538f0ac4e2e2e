# SPDX-License-Identifier: MIT
"""stat -r with runs that fail, and its table."""

import json
import re
import statistics

import pytest

from support.perf_stat import values

FAULTS = ["-e", "page-faults"]


@pytest.fixture
def repeat(coretally, tmp_path):
    """Runs each of the shell commands in turn, as the runs of one stat."""
    def run(flags, scripts, status):
        turns = tmp_path / "turns"
        cases = " ".join(f"{turn + 1}) {script};;" for turn, script in enumerate(scripts))
        return coretally.run("stat", *FAULTS, *flags, "-r", len(scripts),
                             "--pre", f"printf 1 >>{turns}", "sh", "-c",
                             f"read n <{turns}; case ${{#n}} in {cases} esac", status=status)
    return run


def mean_faults(text):
    counts = "\n".join(line for line in text.splitlines() if not line.startswith("sh: "))
    return values(counts, after_event=["spread"])["page-faults"]


@pytest.mark.parametrize("scripts, status, words", [
    (["kill -KILL $$", "exit 3", "exec pages 9000", "exit 4", "exit 4"], 137, "4 of 5 runs"),
    (["exec pages 8000", "exit 3", "exec pages 10000"], 3, "the first was run 2, with status 3"),
], ids=["one good", "last good"])
def test_failed_runs_are_left_out_and_give_the_status(repeat, scripts, status, words):
    said = repeat(["-x,"], scripts, status).stderr
    assert 9000 <= mean_faults(said) < 9400
    (warning,) = re.findall(r"^# warning: (.*)", said, re.M)
    assert words in warning and "left out" in warning


def test_if_all_fail_all_are_counted(repeat):
    said = repeat(["-x,"], ["pages 2000; exit 5", "pages 4000; exit 6"], 5).stderr
    assert 3000 <= mean_faults(said) < 3400
    assert "# warning: all 2 runs failed" in said


def test_good_runs_bring_no_warning(repeat):
    assert "failed" not in repeat([], ["true", "true"], 0).stderr


def test_json_stays_json(repeat):
    count, warning = map(json.loads, repeat(["-j"], ["exit 1", "true"], 1).stderr.splitlines())
    assert count["event"] == "page-faults" and "1 of 2 runs failed" in warning["warning"]


def test_a_file_of_json_has_only_counts(repeat, tmp_path):
    result = repeat(["-j", "-o", tmp_path / "out"], ["exit 1", "true"], 1)
    assert json.loads((tmp_path / "out").read_text())["event"] == "page-faults"
    assert "1 of 2 runs failed" in result.stderr


def test_the_table_lists_the_runs_of_the_mean(repeat):
    said = repeat(["--table"], ["sleep 0.1", "exit 1", "sleep 0.4"], 1).stderr
    rows = re.findall(r"^ +([\d.]+) \(([-+][\d.]+)\) #+$", said, re.M)
    times, distances = ([float(row[column]) for row in rows] for column in range(2))
    mean = float(re.search(r"([\d.]+) \+- [\d.]+ seconds", said)[1])
    assert len(times) == 2 and times[0] >= 0.1 and times[1] >= 0.4 and "(2 runs)" in said
    assert mean == pytest.approx(statistics.mean(times), abs=0.002)
    assert distances == pytest.approx([time - mean for time in times], abs=0.002)
