# SPDX-License-Identifier: MIT
"""coretally list."""

import pytest

from support.paths import CORETALLY
from support.trees import INTEL_CORE, Tree, described


@pytest.mark.parametrize("machine, tables", [
    ("alderlake", "-"), ("alderlake", "linux"), ("alderlake", "perfmon"),
    ("zen4", "linux"), ("rk3399", "linux")])
def test_every_name_encodes(coretally, shared, machine, tables):
    options = described(shared, machine, tables)
    names = coretally.run("list", "--json", *options).objects
    assert len({(x["pmu"], x["name"].lower()) for x in names}) == len(names) > 100
    assert any(x["source"] == "table" for x in names) == (tables != "-")
    for key in ("name", "spelling"):
        for start in range(0, len(names), 400):
            batch = names[start:start + 400]
            lines = coretally.run("encode", "--json", *options, *(x[key] for x in batch)).objects
            assert {(x[key], x["pmu"]) for x in batch} <= {(x["event"], x["pmu"]) for x in lines}


def test_this_machine_needs_no_privileges(processes):
    names = processes.run("nobody", CORETALLY, "list", "--json").objects
    assert "page-faults" in {x["name"] for x in names}


@pytest.fixture
def tree(coretally, tmp_path):
    made = Tree(coretally, tmp_path).x86(0x9a)
    made.pmu("cpu_core", 4, INTEL_CORE, cpus="0-1").pmu("cpu_atom", 10, INTEL_CORE, cpus="2-3")
    made.mapfile("GenuineIntel-6-9A,v1,model,core")
    made.table("model/all.json", [
        {"EventName": "MY.BOTH", "EventCode": "1", "BriefDescription": "long words " * 20},
        {"EventName": "MY.BIG", "EventCode": "2", "Unit": "cpu_core", "Deprecated": "1",
         "BriefDescription": "\x1b[2J"},
        {"EventName": "MY.UNENCODABLE", "EventCode": "3", "SliceId": "1"},
        {"MetricName": "my_metric", "MetricExpr": "MY.BOTH", "Unit": "cpu_atom",
         "MetricGroup": "OurFirst; OurSecond;"}])
    return made


def test_patterns(tree):
    def found(*args):
        return sorted(x["spelling"] for x in tree.run("list", "--json", *args).objects)
    assert found("my.") == ["cpu_atom/MY.BOTH/", "cpu_core/MY.BIG/", "cpu_core/MY.BOTH/"]
    assert found("table") == found("my.b*", "MY.BOTH") == found("my.")
    assert found("cpu_atom/my*") == ["cpu_atom/MY.BOTH/"]
    assert found("--metrics", "my") == ["my_metric"]
    assert found("--metrics", "our*") == ["OurFirst", "OurSecond"]
    assert "no event matches" in tree.run("list", "nothing-like-it").stderr
    assert "add --metrics" in tree.run("list", "my_metric").stderr


def test_the_table_says_which_types_have_an_event(tree):
    text = tree.run("list", "my.").stdout
    assert "MY.BOTH  [table; on cpu_core, cpu_atom]" in text
    assert "MY.BIG  [table; deprecated; on cpu_core]" in text
    assert max(map(len, text.splitlines())) <= 80 and "\x1b" not in text
