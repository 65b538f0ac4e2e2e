# SPDX-License-Identifier: MIT
"""coretally encode: the syntax, sysfs, libpfm4, and what a mistake gets."""

import csv
import re

import pytest

from support import paths
from support.trees import INTEL_CORE, Tree, described, write


@pytest.fixture
def tree(coretally, tmp_path):
    made = Tree(coretally, tmp_path).x86(0x9a)
    made.pmu("cpu_core", 4, INTEL_CORE, cpus="0-1",
             events={"mem-loads": "event=0xcd,umask=0x1,ldlat=3", "slots": "event=0,umask=4"})
    made.pmu("cpu_atom", 10, INTEL_CORE, cpus="2-3", events={"mem-loads": "event=0xd0,umask=5"})
    return made


def test_every_expected_encoding(coretally, shared):
    expected = {}
    with open(shared / "data/encodings.tsv") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            expected.setdefault((row["machine"], row["tables"], row["event"]), set()).add(
                (row["pmu"], int(row["type"]), row["config"], row["config1"]))
    assert expected
    for (machine, tables, event), rows in expected.items():
        lines = coretally.run("encode", "--json", *described(shared, machine, tables), event)
        assert {(x["pmu"], x["type"], x["config"], x["config1"]) for x in lines.objects} == rows


@pytest.mark.parametrize("event", [
    "cs", "faults:u", "minor-faults:k", "task-clock:uk", "migrations:h", "cpu-clock:I",
    "major-faults:D", "cycles:u", "ref-cycles", "idle-cycles-backend", "dTLB-store-misses",
    "l1d-prefetch", "branch-loads", "LLC-misses", "r1a8:k", "software/config=5/u"])
def test_agrees_with_perf(coretally, processes, event):
    said = processes.run("perf", "stat", "-vv", "-e", event, "true").stderr
    attr = dict(re.findall(r"^  (\w+) +(\w+)", said.split("perf_event_attr:")[1], re.M))
    ours = coretally.run("encode", "--json", event).objects[0]
    assert ours["type"] == int(attr.get("type", 0))
    assert int(ours["config"], 16) & 0xffffffff == int(attr.get("config", "0"), 0) & 0xffffffff
    for flag in ("exclude_user", "exclude_kernel", "exclude_hv", "exclude_idle", "pinned"):
        assert ours[flag] == (flag in attr), flag


def test_case_and_spaces_change_nothing(tree):
    def meanings(text):
        return [{**line, "event": None} for line in tree.encode(text)]
    assert (meanings(" CYCLES:U ,\t{ R1A8 , CPU_CORE/ Mem-Loads , LDLAT = 0X10 / } \r\n")
            == meanings("cycles:u,{r1a8,cpu_core/mem-loads,ldlat=16/}"))


def test_a_group_shares_its_modifiers_and_only_leaders_are_pinned(tree):
    lines = tree.encode("{cpu_core/slots/,cycles:k}:uD,cs")
    assert [(x["pmu"], x["group"], x["pinned"], x["exclude_kernel"]) for x in lines] == [
        ("cpu_core", 0, True, True), ("cpu_core", 0, False, False),
        ("cpu_atom", 0, True, False), ("software", None, False, False)]


def test_a_topdown_event_has_one_line_for_each_pmu_like_any_other(coretally, shared):
    lines = coretally.run("encode", "--json", *described(shared, "alderlake"),
                          "topdown-retiring").objects
    assert [(x["pmu"], x["config"]) for x in lines] == [
        ("cpu_core", "0x8000"), ("cpu_atom", "0xc2")]


def test_a_typed_term_replaces_that_of_the_alias(tree):
    assert tree.configs("cpu_core/mem-loads,ldlat=30/", "config1") == {"cpu_core": 30}
    assert tree.configs("mem-loads/umask=2/") == {"cpu_core": 0x2cd, "cpu_atom": 0x2d0}


def test_raw_codes_open_on_every_core_pmu(tree):
    assert [(x["type"], x["config"], x["cpus"]) for x in tree.encode("r1a8")] == [
        (4, "0x1a8", "0-1"), (10, "0x1a8", "2-3")]


def test_a_device_with_parameters_and_attributes(tree):
    tree.pmu("xe_0000_03_00.0", 31, {"event": "config:0-11", "gt": "config:60-63",
                                     "far": "config3:1,62-63"}, cpumask="0,2",
             events={"freq": "event=0x4,gt=?", "freq.unit": "MHz", "freq.scale": "2.5e-1",
                     "freq.snapshot": "1", "freq.per-pkg": "1"})
    line, = tree.encode("xe/freq,gt=1,far=5,name='gpu, first'/")
    assert line.items() >= {"event": "gpu, first", "config": "0x1000000000000004", "cpus": "0,2",
                            "config3": "0x8000000000000002", "scale": 0.25, "unit": "MHz",
                            "snapshot": True, "per_package": True}.items()
    assert "'gt' needs a value" in tree.refusal("xe/freq/")
    assert "no event or field" in tree.refusal("xe/freq.unit/")


def test_pmu_wildcards(tree):
    for number, name in enumerate(["imc_0", "imc_1", "imc_10", "imc_free_running_0"]):
        tree.pmu(f"uncore_{name}", 20 + number, {"event": "config:0-7"}, cpumask=0)
    three = {"uncore_imc_0", "uncore_imc_1", "uncore_imc_10"}
    assert set(tree.configs("uncore_imc/event=1/")) == set(tree.configs("imc/event=1/")) == three
    assert set(tree.configs("imc_1/event=1/")) == {"uncore_imc_1"}
    assert len(tree.configs("uncore_imc*/event=1/")) == 4


def test_tracepoints(tree):
    assert "mount -t tracefs" in tree.refusal("sched:sched_switch")
    for name, number in (("sched_switch", 300), ("sched_waking", 301), ("other", 302)):
        write(tree.root / "sys/kernel/tracing/events/sched" / name / "id", number)
    assert [(x["event"], x["type"], x["config"]) for x in tree.encode("SCHED:sched_*:k")] == [
        ("sched:sched_switch:k", 2, "0x12c"), ("sched:sched_waking:k", 2, "0x12d")]
    assert "did you mean sched:sched_switch" in tree.refusal("sched:sched_swich")


@pytest.mark.parametrize("text, column, words", [
    ("cycles,instrucitons", 8, "did you mean instructions"),
    ("cycles:ux", 9, "not a modifier"),
    ("cpu_core/event=0x100/", 10, "field 'event'"),
    ("cpu_core/event=1,cmask=99999999999999999999/", 18, "field 'cmask'"),
    ("cpu_core/event=c0/", 10, "0x number"),
    ("cpu_core/evnt=1/", 10, "its fields are any, cmask"),
    ("cpu_atom/slots/", 10, "try cpu_core/slots/"),
    ("cpu_cor/event=1/", 1, "did you mean cpu_core"),
    ("cycles/cmask=1/", 8, "cannot take"),
    ("cpu_core/event=1", 17, "closing '/'"),
    ("{cycles,{cs}}", 9, "another group"),
    ("{cycles", 8, "closing '}'"),
    ("cycles cs", 8, "comma"),
    ("cycles,,cs", 8, "expected an event"),
    ("cs,ipc", 4, "give it to -M"),
    ("mem:0x1000:w", 1, "breakpoints"),
    ("inst_retired.any", 1, "coretally-fetch-tables"),
])
def test_a_mistake_is_pointed_at(tree, text, column, words):
    said = tree.refusal(text)
    assert f"at column {column}\n  {text}\n  {' ' * (column - 1)}^\n" in said
    assert words in said


@pytest.mark.parametrize("text", ["a" * 1025, "cs," * 1024 + "cs", "cs" + " " * 65536,
                                  "cpu_core/" + "edge," * 64 + "edge/"], ids=len)
def test_limits(tree, text):
    assert "limit of" in tree.refusal(text)


def test_libpfm4_agrees_with_the_vendor_table(coretally, shared):
    options = described(shared, "zen4", "linux")
    lines = coretally.run(
        "encode", "--json", *options, "-e", "cpu/ex_ret_brn_misp,cmask=2,inv/u",
        "--pfm-events", "RETIRED_BRANCH_INSTRUCTIONS_MISPREDICTED:c=2:i:u").objects
    assert [(x["source"], x["config"], x["exclude_kernel"]) for x in lines] == [
        ("table", "0x28000c3", True), ("libpfm4", "0x28000c3", True)]


def test_libpfm4_takes_masks_and_only_this_machines_models(coretally, tmp_path):
    skylake = Tree(coretally, tmp_path).x86(0x5e).pmu("cpu", 4, INTEL_CORE)
    assert skylake.configs("perf::PERF_COUNT_SW_PAGE_FAULTS") == {"software": 2}
    if paths.HOST_ARCH == "x86_64":
        assert skylake.configs("skl::BR_INST_RETIRED:NEAR_TAKEN:c=1") == {"cpu": 0x10020c4}
        assert "libpfm4 cannot encode" in skylake.refusal("BR_INST_RETIRED:NO_SUCH_MASK")
        assert "not a core PMU of this" in skylake.refusal("icl::INST_RETIRED:ANY_P")


@pytest.mark.parametrize("printed, meant", [
    ("cpu_atom/instructions:u/", "cpu_atom/instructions/u"),
    ("cpu_core/r08:uk/", "cpu_core/r08/uk"),
    ("cpu_core/L1-dcache-loads:k/u", "cpu_core/L1-dcache-loads/ku"),
    ("cpu_core/mem-loads:u,ldlat=9/", "cpu_core/mem-loads,ldlat=9/u"),
    ("reads [uncore_imc_1]", "uncore_imc_1/reads/"),
    ("tool/duration_time/", "duration_time"),
    ("cpu-clock/percore=1/", "cpu-clock"),
    ("cpu_core/percore,cycles/", "cpu_core/cycles/")])
def test_what_reports_print_is_taken(tree, printed, meant):
    for unit in (0, 1):
        tree.pmu(f"uncore_imc_{unit}", 20 + unit, INTEL_CORE, {"reads": "event=4"}, cpumask=0)
    line, = tree.encode(printed)
    assert [line] == [{**other, "event": printed} for other in tree.encode(meant)]


def test_every_spelling_that_list_prints_is_taken(coretally, shared):
    """Also between its PMU's slashes and with a modifier, as stat prints it."""
    machine = described(shared, "rk3399", "linux")
    names = [x for x in coretally.run("list", "--json", *machine).objects if "armv8" in x["pmu"]]
    assert {"generic", "sysfs", "table", "libpfm4"} <= {x["source"] for x in names}
    coretally.run("encode", *machine, *(x["spelling"] for x in names))
    lines = coretally.run("encode", "--json", *machine,
                          *(f"{x['pmu']}/{x['name']}:u/" for x in names)).objects
    assert [(x["pmu"], x["exclude_kernel"]) for x in lines] == [(x["pmu"], True) for x in names]
