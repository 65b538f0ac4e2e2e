# SPDX-License-Identifier: MIT
"""Options that are given twice."""

import pytest

from support.history import load_version_1


@pytest.mark.parametrize("command, option", [
    ("query", "--state"), ("query", "--socket"), ("top", "--socket")])
def test_a_second_source_is_refused(coretally, tmp_path, command, option):
    said = coretally.run(command, option, tmp_path / "a", option, tmp_path / "b", status=2).stderr
    assert f"{option} is given twice: '{tmp_path}/a' and '{tmp_path}/b'" in said


def test_lists_add_up_and_the_same_value_may_be_repeated(coretally, tmp_path):
    state = load_version_1(tmp_path / "state")
    result = coretally.run("query", "--json", "--state", state, "--state", state, "-p", 100,
                           "-p", 101, "--type", "core", "--type", "atom", "-u", 0, "-u", 1000)
    assert result.report.raw("cycles") == 16070
    assert "twice" not in result.stderr


def test_any_other_option_takes_its_last_value_and_says_so(coretally, tmp_path):
    result = coretally.run("info", "--json", "-o", tmp_path / "a", "--output", tmp_path / "b")
    assert f"--output is given twice: '{tmp_path}/b' replaces '{tmp_path}/a'" in result.stderr
    assert "core_types" in (tmp_path / "b").read_text() and not (tmp_path / "a").exists()


def test_serve_says_which_of_two_values_of_a_setting_it_takes(coretally):
    said = coretally.run("serve", "--check-config", "--config", "/dev/null", "--state", "/a",
                         "--set", "State = /b", "--listen", 1, "--listen", 2, "-e", "cs",
                         "--set", "events=faults").stderr
    assert "'State = /b' replaces 'state=/a'" in said and "'listen=2' replaces 'listen=1'" in said
    assert said.count("twice") == 2
