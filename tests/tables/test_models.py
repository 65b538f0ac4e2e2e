# SPDX-License-Identifier: MIT
"""Every event and every metric of every Intel, AMD and Arm model in $LINUX_SOURCE."""

import collections
import json
import math
import os
import re

import pytest

from support import paths
from support.trees import Tree, write
from tables import models
from tables.formulas import LATENCY, Formulas, Lacks, operands, parse

BATCH = 500
EXPLAINED = ("it needs the event NAME, which is not available here",
             "it needs the retirement latency NAME, for which the tables have no default")


@pytest.fixture(params=models.names())
def model(request, coretally, processes, tmp_path):
    """A machine of that model, with the tables that coretally-fetch-tables gets for it."""
    tree = Tree(coretally, tmp_path)
    made = models.Model(request.param, tree)
    processes.run(paths.ROOT / "packaging/coretally-fetch-tables", "--root", tree.root,
                  "--from", models.ARCH, "--to", tree.tables)
    return made


def encode(tree, names):
    names, found = sorted(names), collections.defaultdict(list)
    for start in range(0, len(names), BATCH):
        for line in tree.run("encode", "--json", *names[start:start + BATCH]).objects:
            found[line["event"]].append(line)
    return found


def test_events_get_the_codes_that_perf_gives_them(model):
    wanted = collections.defaultdict(dict)
    for entry in model.events:
        for pmu in model.pmus_of(entry):
            wanted[entry["EventName"].lower()].setdefault(pmu, model.configs(entry, pmu))
    got = {name: {line["pmu"]: {word: int(line[word], 16) for word in models.WORDS}
                  for line in lines}
           for name, lines in encode(model.tree, wanted).items()}
    assert wanted and got == wanted


def refusals(stderr):
    """The metrics that were refused. Any cause that the manual does not explain is a failure."""
    manual = (paths.ROOT / "docs/metrics.md").read_text()
    found = set()
    for name, pmu, cause in re.findall(r"cannot compute (.+?) on (\w+): (.*)", stderr):
        assert any(re.fullmatch(text.replace("NAME", r"\S+"), cause) and text in manual
                   for text in EXPLAINED), f"{name} on {pmu}: {cause}"
        found.add((name, pmu))
    return found


def check_values(model, metrics, result):
    names = {name for entry in metrics for name in operands(parse(entry["MetricExpr"]))}
    encodings = encode(model.tree, (name for name in names
                                    if model.has(name) and not LATENCY.fullmatch(name)))
    lines = (line.split("\t") for line in result.stdout.splitlines())
    got = {(name, pmu): float(value) if status in ("counted", "estimated") else status
           for name, pmu, status, value in lines}
    got = dict.fromkeys(refusals(result.stderr), "refused") | got
    wanted = {}
    for pmu in model.cores:
        formulas = Formulas(model, metrics, pmu, encodings)
        for name in formulas.metrics:
            key = (name, "all" if (name, "all") in got else pmu)
            try:
                value = formulas.shown(name)
                wanted[key] = "not-counted" if math.isnan(value) else \
                    pytest.approx(value, rel=1e-9)
            except Lacks:
                wanted[key] = "refused"
    assert got == wanted


def stat_on(model, processes):
    """Runs stat on this kernel, where it sees the model's PMUs. Their events fail to open."""
    root = model.tree.root
    for name in ("possible", "present", "online"):
        write(root / "sys/devices/system/cpu" / name, "0-1" if os.cpu_count() > 1 else "0")
    binds = (f'mount --bind "$0/{path}" /{path}'
             for path in ("proc/cpuinfo", "sys/bus/event_source", "sys/devices/system/cpu"))
    return processes.run("unshare", "-m", "sh", "-c", " && ".join([*binds, 'exec "$@"']), root,
                         "coretally", "stat", "--tables", model.tree.tables, "-a", "-M", "all",
                         "true")


def test_metrics_have_the_value_of_their_formula(model, processes):
    metrics = [entry for entry in model.entries if "MetricName" in entry]
    if model.generator():
        text = processes.run(*model.generator()).stdout
        (model.tree.tables / model.name / "extra-metrics.json").write_text(text)
        metrics += json.loads(text)
    result = processes.run(paths.BUILD / "tables/evaluate", model.tree.root, model.tree.tables)
    check_values(model, metrics, result)
    assert refusals(stat_on(model, processes).stderr) <= refusals(result.stderr)
