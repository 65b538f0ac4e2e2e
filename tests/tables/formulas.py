# SPDX-License-Identifier: MIT
"""What a metric should come to: perf's own parser reads the formula, and Python computes it."""

import functools
import importlib
import math
import operator
import re

from tables.models import CONSTANTS, JOULES, WORDS

perf = importlib.import_module("metric")
parse = functools.cache(perf.ParsePerfJson)

RUNTIME, INTERVAL = 0.7, 2
BUILT_IN = {"NaN": math.nan, "duration_time": INTERVAL}
LATENCY = re.compile(r"(?:\w+/)?([\w.]+)[/:]R")
OPERATORS = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "<": operator.lt, ">": operator.gt,
    "/": lambda a, b: a / b if b else math.nan, "d_ratio": lambda a, b: a / b if b else 0,
    "&": lambda a, b: bool(a and b), "|": lambda a, b: bool(a or b),
    "^": lambda a, b: bool(a) != bool(b), "min": min, "max": max}


class Lacks(Exception):
    """The formula needs an event, or a default latency, that the model does not have."""


def made_up_count(encoding):
    """As in evaluate.c."""
    config, config1, config2 = (int(encoding[word], 16) for word in WORDS)
    mixed = (encoding["type"] + 3 * config + 5 * config1 + 7 * config2
             + 11 * encoding["exclude_user"] + 13 * encoding["exclude_kernel"])
    return 1000 + mixed * 0x9e3779b97f4a7c15 % 2 ** 64 % 999983


def operands(node):
    """The names in a parsed formula, as -e would take them."""
    if isinstance(node, perf.Event):
        return {spelling(node.name)}
    return {name for part in vars(node).values() if isinstance(part, perf.Expression)
            for name in operands(part)}


def spelling(name):
    return re.sub(r",(cpu|name)=[\w.]+", "", name.replace("\\", "").replace("@", "/"))


class Formulas:
    """The metrics of one core PMU. `encodings` has those of each event, by its spelling."""

    def __init__(self, model, metrics, pmu, encodings):
        self.model, self.pmu, self.encodings, self.known = model, pmu, encodings, {}
        self.metrics = {}
        for entry in metrics:
            if entry.get("Unit") == pmu or entry.get("Unit") not in model.cores:
                self.metrics.setdefault(entry["MetricName"], []).append(entry)
        self.latencies = {entry["EventName"]: float(entry["RetirementLatencyMean"])
                          for entry in model.events
                          if "RetirementLatencyMean" in entry and pmu in model.pmus_of(entry)}

    def shown(self, name):
        """The value in the metric's unit, or NaN. Of two formulas the first that works counts."""
        for entry in self.metrics[name]:
            scale = re.match(r"[\d.]*([eE][-+]?\d+)?", entry.get("ScaleUnit", ""))[0]
            try:
                return self.metric(entry) * float(scale or 1)
            except Lacks:
                if entry is self.metrics[name][-1]:
                    raise

    def metric(self, entry):
        name, text = entry["MetricName"], entry["MetricExpr"]
        # Where the manual departs from the tables.
        if name == "tma_info_system_core_frequency":
            text = re.sub("tma_info_system_time|duration_time", str(RUNTIME), text)
        if name == "tma_info_system_power":
            text = re.sub(r"\b(61|15\.6)\b", f"{JOULES * 1e6:.20f}", text)
        if text not in self.known:
            self.known[text] = self.value(parse(text))
        return self.known[text]

    def sources(self, node):
        return [line for line in self.encodings.get(spelling(node.name), [])
                if line["pmu"] == self.pmu or line["pmu"] not in self.model.cores]

    def name(self, node):
        text = spelling(node.name)
        latency = LATENCY.fullmatch(text)
        if latency and latency[1] in self.latencies:
            return self.latencies[latency[1]]
        if text in BUILT_IN:
            return BUILT_IN[text]
        if text in self.metrics:
            return self.metric(self.metrics[text][0])
        for name in () if text.lower() in self.model.names else self.metrics:
            if name.lower() == text.lower():
                return self.metric(self.metrics[name][0])
        if not self.sources(node):
            raise Lacks(text)
        return sum(map(made_up_count, self.sources(node)))

    def lacks_latency(self, node):
        latency = isinstance(node, perf.Event) and LATENCY.fullmatch(spelling(node.name))
        return latency and latency[1] not in self.latencies

    def call(self, node):
        if node.fn == "strcmp_cpuid_str":
            wanted = int(node.lhs.name, 16)
            return self.model.midr & ~0xf0000f == wanted & ~0xf0000f and self.model.midr >= wanted
        if node.fn == "has_event":
            return bool(self.sources(node.lhs))
        self.name(node.lhs)
        return len(self.sources(node.lhs)) * (CONSTANTS["num_packages"] if node.fn == "aggr_nr"
                                              else 1)

    def value(self, node):
        if isinstance(node, perf.Constant):
            return float(node.value)
        if isinstance(node, perf.Literal):
            return CONSTANTS[node.value[1:].lower()]
        if isinstance(node, perf.Event):
            return self.name(node)
        if isinstance(node, perf.Select):
            condition = self.value(node.cond)
            return math.nan if math.isnan(condition) else \
                self.value(node.true_val if condition else node.false_val)
        if node.rhs is None:
            return self.call(node)
        if getattr(node, "fn", None) == "min" and self.lacks_latency(node.lhs):
            return self.value(node.rhs)
        a, b = self.value(node.lhs), self.value(node.rhs)
        function = OPERATORS[node.fn if isinstance(node, perf.Function) else node.operator]
        return math.nan if math.isnan(a + b) else function(a, b)
