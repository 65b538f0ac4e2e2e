# SPDX-License-Identifier: MIT
"""Small machines and vendor tables, written for one test."""

import json

INTEL_CORE = {"event": "config:0-7", "umask": "config:8-15,40-47", "edge": "config:18",
              "any": "config:21", "inv": "config:23", "cmask": "config:24-31", "eq": "config:36",
              "offcore_rsp": "config1:0-63", "ldlat": "config1:0-15", "frontend": "config1:0-23"}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"{text}\n")


class Tree:
    """A machine of four CPUs under `root`, with its tables under `tables`."""

    def __init__(self, coretally, folder):
        self.coretally, self.root, self.tables = coretally, folder / "root", folder / "tables"
        for name in ("possible", "present", "online"):
            write(self.root / "sys/devices/system/cpu" / name, "0-3")

    def x86(self, model, stepping=0, family=6, vendor="GenuineIntel"):
        write(self.root / "proc/cpuinfo", f"processor\t: 0\nvendor_id\t: {vendor}\n"
              f"cpu family\t: {family}\nmodel\t\t: {model}\nstepping\t: {stepping}")
        return self

    def arm(self, *midrs):
        for cpu, midr in enumerate(midrs):
            write(self.root / f"sys/devices/system/cpu/cpu{cpu}/regs/identification/midr_el1",
                  f"{midr:#018x}")
        return self

    def pmu(self, name, number, fields, events=None, **files):
        files["type"] = number
        files.update({f"format/{key}": value for key, value in fields.items()})
        files.update({f"events/{key}": value for key, value in (events or {}).items()})
        for path, text in files.items():
            write(self.root / "sys/bus/event_source/devices" / name / path, text)
        return self

    def mapfile(self, *rows):
        write(self.tables / "mapfile.csv",
              "\n".join(["Family-model,Version,Filename,EventType", *rows]))

    def table(self, path, content):
        write(self.tables / path, json.dumps(content, indent=1))

    def run(self, *args, status=0):
        tables = ["--tables", self.tables] if self.tables.exists() else []
        return self.coretally.run(*args, "--root", self.root, *tables, status=status)

    def encode(self, text):
        return self.run("encode", "--json", text).objects

    def configs(self, text, word="config"):
        return {line["pmu"]: int(line[word], 16) for line in self.encode(text)}

    def refusal(self, text, status=2):
        result = self.run("encode", text, status=status)
        assert not result.stdout
        return result.stderr


def described(shared, machine, tables="-"):
    """The options for one of the machines in ../shared."""
    return ["--root", shared / "data/machines" / machine,
            *([] if tables == "-" else ["--tables", shared / "data/tables" / tables])]
