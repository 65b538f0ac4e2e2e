# SPDX-License-Identifier: MIT
"""Checks of what trace prints and writes, for this machine and for the guest."""

import json
from collections import Counter, defaultdict


def slices_in(result):
    return [line for line in result.objects if line["kind"] == "slice"]


def assert_in_order(slices):
    assert slices
    starts = [piece["time_ns"] for piece in slices]
    assert starts == sorted(starts)
    for cpu in {piece["cpu"] for piece in slices}:
        own = [piece for piece in slices if piece["cpu"] == cpu]
        span = own[-1]["time_ns"] + own[-1]["duration_ns"] - own[0]["time_ns"]
        assert sum(piece["duration_ns"] for piece in own) <= 1.01 * span


def assert_accumulates(slices, key):
    assert slices
    sums = Counter()
    for piece in slices:
        for event, count in piece["events"].items():
            sums[piece[key], event] += count["delta"]
            assert count["cumulative"] == sums[piece[key], event], piece


def assert_slices_sum_to_rows(result, excused=None):
    """For a trace with --summary --by thread. Only the status @excused may have no count."""
    in_slices, in_rows = Counter(), Counter()
    for piece in slices_in(result):
        key = piece["tid"], piece["core_type"]
        in_slices[key, "time"] += piece["duration_ns"]
        for event, count in piece["events"].items():
            assert (count["delta"] is None) == (count["status"] == excused), piece
            if count["status"] != excused:
                in_slices[key, event] += count.get("raw", count["delta"])
    for row in result.report.rows:
        key = row["tid"], row["core_type"]
        in_rows[key, "time"] += row["runtime_ns"]
        for event, count in row["events"].items():
            in_rows[key, event] += count["raw"]
    assert +in_rows and +in_slices == +in_rows


class Timeline:
    """A Trace Event file, read by the rules of Perfetto's importer, the oldest and strictest."""

    def __init__(self, text):
        assert text.startswith('[{"') and text.endswith("]")
        self.slices, self.marks, self.counters = [], [], defaultdict(list)
        self.groups, self.tracks, free_from = {}, {}, Counter()
        for event in json.loads(text):
            assert not any(isinstance(value, list) for value in event.values())
            assert 0 < event["pid"] < 2**32
            if event["ph"] == "M":
                self.name(event)
            elif event["ph"] == "X":
                # It rounds down, and drops a slice that overlaps another.
                start, length = int(event["ts"] * 1000), int(event["dur"] * 1000)
                assert start >= free_from[event["tid"]], event
                free_from[event["tid"]] = start + length
                self.slices.append({"track": self.tracks[event["pid"], event["tid"]], **event})
            elif event["ph"] == "C":
                for key, value in event["args"].items():
                    self.counters[self.groups[event["pid"]], f"{event['name']} {key}"].append(
                        (event["ts"], float(value)))
            else:
                assert (event["ph"], event["s"]) == ("i", "g")
                self.marks.append(event)

    def name(self, event):
        if event["name"] == "process_name":
            self.groups[event["pid"]] = event["args"]["name"]
        else:
            assert event["name"] == "thread_name" and event["tid"] not in (0, *self.groups)
            self.tracks[event["pid"], event["tid"]] = \
                self.groups[event["pid"]], event["args"]["name"]
