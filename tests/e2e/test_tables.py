# SPDX-License-Identifier: MIT
"""Vendor tables: which are chosen, what their fields mean, and how they are fetched."""

import re
from pathlib import Path

import pytest

from support import paths
from support.trees import INTEL_CORE, Tree, described, write

FETCH = paths.ROOT / "packaging/coretally-fetch-tables"
A53, A72 = 0x410fd034, 0x410fd082


@pytest.fixture
def blank(coretally, tmp_path):
    return Tree(coretally, tmp_path)


@pytest.fixture
def tree(blank):
    blank.x86(0x55, stepping=7).pmu("cpu", 4, INTEL_CORE)
    blank.mapfile("GenuineIntel-6-5,v1,prefix,core", "GenuineIntel-6-55-[01234],v1,old,core",
                  "GenuineIntel-6-55-[56789ABCDEF],v1,model,core",
                  "GenuineIntel-6-[[:xdigit:]]+,v1,any,core")
    for code, folder in enumerate(["prefix", "old", "model", "any"]):
        blank.table(f"{folder}/which.json", [{"EventName": "WHICH", "EventCode": hex(code)}])
    return blank


@pytest.mark.parametrize("model, stepping, code", [(0x55, 4, 1), (0x55, 11, 2), (0x56, 0, 3)])
def test_the_first_row_that_matches_in_full_wins(tree, model, stepping, code):
    assert tree.x86(model, stepping).configs("which") == {"cpu": code}


@pytest.mark.parametrize("members, config, config1", [
    ({"EventCode": "0xB7, 0xBB", "UMask": "0x01,0x02", "MSRIndex": "0x1a6,0x1a7",
      "MSRValue": "0x3FBFC00001"}, 0x1b7, 0x3fbfc00001),
    ({"EventCode": "0xc2", "CounterMask": "16", "Invert": "1", "EdgeDetect": "1",
      "AnyThread": "1"}, 0x10a400c2, 0),
    ({"EventCode": "0x11", "UMask": "0x02", "UMaskExt": "0x03", "Equal": "1"}, 0x31000000211, 0),
    ({"eventcode": 60, "UMask": " 0X1 ", "Invert": True, "MSRIndex": "0x00", "MSRValue": "7",
      "Filter": "na"}, 0x80013c, 0),
    ({"EventName": "INST_RETIRED.ANY", "UMask": "0x1"}, 0xc0, 0),
    ({"EventName": "CPU_CLK_UNHALTED.THREAD_ANY", "UMask": "0x2", "AnyThread": "1"}, 0x20003c, 0),
])
def test_fields(tree, members, config, config1):
    entry = {"EventName": "E.X", **members}
    tree.table("model/more.json", [entry])
    line, = tree.encode(entry["EventName"].lower())
    assert (line["config"], line["config1"]) == (hex(config), hex(config1))
    assert line["origin"].endswith("model/more.json")


def test_perfmon_roles_and_uncore(blank):
    blank.x86(0xc5)
    for number, name in enumerate(["cpu_core", "cpu_atom", "cpu_lowpower"]):
        blank.pmu(name, 8 + number, INTEL_CORE, cpus=number)
    blank.pmu("uncore_cbox_0", 20, {"event": "config:0-7", "umask": "config:8-15,32-57"}, cpumask=0)
    roles = ["Core", "Atom", "LowPower_Atom"]
    blank.mapfile(*(f"GenuineIntel-6-C5,V1,/X/{role}.json,hybridcore,0x20,0x1,{role}"
                    for role in roles), "GenuineIntel-6-C5,V1,/X/uncore.json,uncore,,,")
    for code, role in enumerate(roles):
        blank.table(f"X/{role}.json", {"Events": [{"EventName": "E", "EventCode": str(code)}]})
    blank.table("X/uncore.json", {"Events": [
        {"EventName": "UNC", "Unit": "CBO", "EventCode": "0x35", "UMask": "0x1",
         "UMaskExt": "0xC817FE", "ScaleUnit": "64Bytes"}]})
    assert blank.configs("e") == {"cpu_core": 0, "cpu_atom": 1, "cpu_lowpower": 2}
    line, = blank.encode("unc")
    assert (line["config"], line["scale"], line["unit"]) == ("0xc817fe00000135", 64, "Bytes")


def test_one_pmu_over_unlike_cores_has_only_what_they_agree_on(blank):
    blank.arm(A53, A53, A72, A72).pmu("armv8_pmuv3", 8, {"event": "config:0-15"}, cpus="0-3")
    blank.mapfile("0x410fd030,v1,a53,core", "0x410fd083,v1,later,core", "0x410fd080,v1,a72,core")
    blank.table("common.json", [{"EventName": "SAME", "EventCode": "0x60"}])
    for code, folder in enumerate(["a53", "a72"]):
        blank.table(f"{folder}/e.json",
                    [{"ArchStdEvent": "SAME"}, {"EventName": "DIFFERS", "EventCode": str(code)}])
    assert blank.configs("same") == {"armv8_pmuv3": 0x60}
    assert "unknown event" in blank.refusal("differs")


@pytest.mark.parametrize("text, line", [
    ('[\n{"EventName": "E.X",\n"EventCode" "1"}\n]', 3),
    ('[\n{"EventName": "E.X",\n"EventCode": "1",\n"UMask": "0xZZ"}\n]', 4),
    ('[\n\n{"EventName": "E.X"}\n]', 3),
    ('[\n{"ArchStdEvent": "E.X"}\n]', 2),
    ('[\n{"EventName": "E.', 2),
    ('[{"A":\n"}"},\n{"EventName": "E.X", "EventCode": "1"},\n{"B": "1",}]', 4),
])
def test_a_broken_table_names_its_file_and_line(tree, text, line):
    write(tree.tables / "model/bad.json", text)
    assert f"model/bad.json:{line}: " in tree.refusal("e.x", status=1)
    assert tree.configs("cycles") == {"cpu": 0}, "tables are read only for a name that needs them"


def test_a_mapfile_as_a_spreadsheet_saves_it(tree):
    path = tree.tables / "mapfile.csv"
    path.write_bytes(b'\xef\xbb\xbf"Family-model",Version\r\n,,,\r\n'
                     b' "genuineintel-6-55" ,v1, model ,CORE\r\n')
    assert tree.configs("which") == {"cpu": 2}
    path.write_text("GenuineIntel-6-55;v1;old;core\n")
    assert tree.configs("which") == {"cpu": 1}
    path.write_text("# a comment\nGenuineIntel-6-55 v1 model core\n")
    assert "mapfile.csv:2: " in tree.refusal("which", status=1)


def test_tables_of_another_cpu_name_this_one(tree):
    assert "(AuthenticAMD-25-11-1)" in tree.x86(0x11, 1, 25, "AuthenticAMD").refusal("which")


@pytest.mark.parametrize("machine, tables, event", [
    ("alderlake", "linux", "baclears.any"), ("alderlake", "perfmon", "baclears.any"),
    ("zen4", "linux", "ex_ret_brn"), ("rk3399", "linux", "bus_access_rd")])
def test_fetched_tables_hold_every_name(coretally, processes, shared, tmp_path, machine, tables,
                                        event):
    root = described(shared, machine)
    processes.run(FETCH, *root, "--from", shared / "data/tables" / tables, "--to", tmp_path,
                  *(["--perfmon"] if tables == "perfmon" else []))
    listed = coretally.run("list", "--json", *root, "--tables", tmp_path).stdout
    assert listed == coretally.run("list", "--json", *described(shared, machine, tables)).stdout
    assert event in listed.lower()


def test_fetching_from_git_takes_this_model_alone(tree, processes, tmp_path):
    upstream, kept = tmp_path / "upstream", tmp_path / "kept"
    (upstream / "tools/perf/pmu-events/arch").mkdir(parents=True)
    tree.tables.rename(upstream / "tools/perf/pmu-events/arch/x86")
    for args in (["init"], ["config", "uploadpack.allowFilter", "true"], ["add", "."],
                 ["-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "-m", "x"]):
        processes.run("git", "-C", upstream, *args)
    fetch = [FETCH, "--root", tree.root, "--to", kept, "--from"]
    processes.run(*fetch, f"file://{upstream}")
    assert "cannot reach" in processes.run(*fetch, tmp_path / "gone", status=1).stderr
    assert [str(x.relative_to(kept)) for x in kept.rglob("*.json")] == ["x86/model/which.json"]
    found = processes.run("env", f"CORETALLY_TABLES={kept}", "coretally", "encode", "--json",
                          "--root", tree.root, "which")
    assert found.objects[0]["config"] == "0x2"


def test_the_tsc_frequency_needs_no_brand_string(tree, processes):
    """The kernel's BogoMIPS are twice its own measure of the TSC, in MHz. Arm has no TSC."""
    tree.table("model/metrics.json", [{"MetricName": "hertz",
                                       "MetricExpr": "#SYSTEM_TSC_FREQ + 0 * faults"}])
    result = processes.run(
        "unshare", "-m", "sh", "-c", 'mount --bind "$0" /proc/cpuinfo && exec "$@"',
        tree.root / "proc/cpuinfo", "coretally", "watch", "--json", "--tables", tree.tables,
        "-M", "hertz", "--", "true", status=None)
    if paths.HOST_ARCH == "x86_64":
        bogomips = re.search(r"bogomips\s*: ([\d.]+)", Path("/proc/cpuinfo").read_text())[1]
        assert result.expect(0).report.rows[0]["metrics"]["hertz"]["value"] == \
            pytest.approx(float(bogomips) / 2 * 1e6, rel=0.005)
    else:
        assert "#SYSTEM_TSC_FREQ, which is not known here" in result.expect(2).stderr
