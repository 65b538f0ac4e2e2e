# SPDX-License-Identifier: MIT
"""--sort, --top and --columns, which watch, top and query share."""

import csv
import io
import shutil

import pytest

from support.history import load_version_1

FRAME = ["kind", "time", "time_ns", "interval_ns"]
# The most faults are neither the first process's nor the last's.
WORK = ("--", "sh", "-c", "pages 1000; sh -c 'pages 9000; :'; pages 3000; :")


@pytest.fixture(params=["watch", "top", "query"])
def run(request, coretally, tmp_path):
    """Runs one of the three commands on rows that have an event called cycles."""
    def live(*args, status=0):
        return coretally.run(request.param, "-e", "page-faults/name=cycles/", *args, *WORK,
                             status=status)

    def stored(*args, status=0):
        return coretally.run("query", "--state", state, "--until", "2026-12-25 01:30 UTC", *args,
                             status=status)

    state = load_version_1(tmp_path / "state")
    return stored if request.param == "query" else live


def rows_of(result):
    return [line for line in result.objects if line.get("kind") == "row"]


def table_of(result):
    return [line for line in result.stdout.splitlines() if not line.startswith("{")]


def totals_of(rows):
    totals = {}
    for row in rows:
        totals[row["pid"]] = totals.get(row["pid"], 0) + (row["events"]["cycles"]["value"] or 0)
    return totals


def test_columns_apply_to_every_format(run):
    chosen = ("--columns", " Runtime,PID,,core_type", "--columns", "comm")
    keys = [*FRAME, "runtime_ns", "pid", "core_type", "comm"]
    assert table_of(run(*chosen))[1].split() == ["TIME", "PID", "TYPE", "COMM"]
    assert next(csv.reader(io.StringIO(table_of(run(*chosen, "--csv"))[0]))) == keys
    assert list(rows_of(run(*chosen, "--json"))[0]) == [*keys, "events", "metrics"]


def test_a_plus_adds_to_the_usual_columns(run):
    usual, more = (rows_of(run("--json", *args))[0] for args in ((), ("--columns", "+CPU%")))
    assert more.keys() - usual.keys() == {"cpu_percent"} and usual.keys() < more.keys()
    assert more["cpu_percent"] == pytest.approx(100 * more["runtime_ns"] / more["interval_ns"])


def test_sort_and_top(run):
    everyone = totals_of(rows_of(run("--json", "--sort", "CYCLES")))
    assert len(everyone) > 2 and list(everyone.values()) == sorted(everyone.values(), reverse=True)
    first = totals_of(rows_of(run("--json", "-s", "cycles", "--top", 2)))
    assert list(first.values()) == pytest.approx(list(everyone.values())[:2], rel=0.05)


@pytest.mark.parametrize("args, words", [
    (("--columns", "pid,height"), "no column 'height'"), (("--sort", "height"), "no key 'height'"),
    (("--sort", "cpu"), "cpu%"),
    (("--columns", "+tid"), "--by thread"), (("--top", 0), "--top"), (("--columns", ""), "empty"),
], ids=str)
def test_a_mistake_is_told_before_anything_runs(run, args, words):
    result = run(*args, status=2)
    assert words in result.stderr and not result.stdout


@pytest.mark.parametrize("command", ["watch", "top", "query"])
def test_the_help_lists_the_columns(coretally, command):
    lines = coretally.run(command, "--columns", "HELP").stdout.split("\n\n")[0].splitlines()
    assert {line.split()[0] for line in lines} >= {
        "runtime", "wait", "switches", "moves", "slow", "split", "cpu%", "pid", "start", "name"}


def test_top_in_a_tree_keeps_the_first_and_its_ancestors(coretally):
    rows = rows_of(coretally.run("watch", "--json", "--tree", "--top", 1, "-e", "faults", "-s",
                                 "faults", *WORK))
    assert [(row["comm"], row["depth"]) for row in rows] == [("sh", 0), ("sh", 1), ("pages", 2)]
    assert 9000 <= rows[2]["events"]["faults"]["raw"] < 9300
    assert rows[0]["subtree"]["events"]["faults"]["raw"] >= 13000


@pytest.mark.parametrize("command", ["watch", "top"])
def test_a_column_collects_what_it_shows(coretally, command):
    row, = rows_of(coretally.run(command, "--json", "--columns", "exe,cmdline,user", "--",
                                 "sleep", "0.01"))
    assert shutil.which("sleep").endswith(row["exe"].removeprefix("/usr"))
    assert (row["cmdline"], row["user"]) == ("sleep 0.01", "root")


def test_an_event_is_a_column_as_it_was_typed(coretally):
    terms = "software/config=2,name=a/", "software/config=5,config1=0/"
    row, = rows_of(coretally.run("watch", "--json", "-e", "cs,cs,faults:u", "-e", ",".join(terms),
                                 "--columns", f"faults:u,CS#2,{terms[1]},a", "--", "true"))
    assert list(row["events"]) == ["faults:u", "cs#2", terms[1], "a"]


def test_task_clock_goes_before_wait_does(coretally):
    def titles(events):
        return " ".join(coretally.run("watch", "-e", events, "--", "true").stdout.splitlines()[1:3])

    assert "clock" in titles("task-clock")
    crowded = titles("task-clock,faults,minor-faults,major-faults,migrations,alignment-faults")
    assert "clock" not in crowded and "WAIT" in crowded and "alignment" in crowded
