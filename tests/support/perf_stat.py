# SPDX-License-Identifier: MIT
"""The output of `perf stat` and `coretally stat`, read as a script would read it."""

import json
import re

FIELDS = ["value", "unit", "event", "running_ns", "percent", "metric", "metric_unit"]


def data_lines(text):
    """Without comments and warnings, and without what workloads tell on the same stream."""
    return [line for line in text.splitlines()
            if line.strip() and not line.startswith(("#", '{"warning"', '{"pid"'))]


def csv_rows(text, before=(), after_event=(), separator=","):
    """Every line must have exactly these fields."""
    names = [*before, *FIELDS[:3], *after_event, *FIELDS[3:]]
    return [dict(zip(names, line.split(separator), strict=True)) for line in data_lines(text)]


def values(text, **layout):
    """By event: a number, or the words that stand in for one."""
    return {row["event"]: row["value"] if row["value"].startswith("<") else float(row["value"])
            for row in csv_rows(text, **layout)}


def blur(text):
    """Keeps of a number only how many decimals it has, and drops a rate's prefix."""
    text = re.sub(r"(?<![\w-])\d+(\.\d+)?", lambda m: "N" + re.sub(r"\d", "d", m[1] or ""), text)
    return re.sub(r"[KMG]/sec", "/sec", text)


def csv_shape(text):
    """perf 6.1 pads the time and the word "summary" with spaces."""
    return [blur(line.lstrip()) for line in data_lines(text)]


def json_shape(text):
    """perf 6.1 has metric-value as a number, and "(null)" for no unit."""
    def shape(key, value):
        if key == "metric-value":
            return type(float(value))
        return blur(value.replace("(null)", "")) if isinstance(value, str) else type(value)
    return [[(key, shape(key, value)) for key, value in json.loads(line).items()]
            for line in data_lines(text) if line.startswith("{")]


def human_shape(text):
    """The words of each line. A spread is left out where it is 0, and its decimals vary."""
    text = re.sub(r"\( \+- *[\d.]+% \)", "", text)
    text = re.sub(r"[\d.]+ \+- [\d.]+ seconds", "N +- N seconds", text)
    text = re.sub(r"(?m)^(# warning|coretally: dropped ).*", "", text)
    return [blur(line).split() for line in text.splitlines() if line.strip()]
