# SPDX-License-Identifier: MIT
"""The models in Linux's source, read by perf's own scripts, and a machine for each."""

import csv
import functools
import importlib
import json
import os
import re
import sys
from pathlib import Path

from support.trees import INTEL_CORE, write

SCRIPTS = Path(os.environ["LINUX_SOURCE"]) / "tools/perf/pmu-events"
ARCH = SCRIPTS / "arch"
sys.path.append(str(SCRIPTS))
jevents = importlib.import_module("jevents")

AMD_CORE = {"event": "config:0-7,32-35", "umask": "config:8-15", "edge": "config:18",
            "inv": "config:23", "cmask": "config:24-31"}
ARM_CORE = {"event": "config:0-15"}
# Each model has its own layout. This one has room for the fields of all, and no two overlap
# unless no PMU has both.
DEVICE = {"event": "config:0-15", "umask": "config:16-63", "eventid": "config:0-15",
          "type": "config:16-31", "ch_mask": "config2:0-15", "fc_mask": "config2:16-19",
          "edge": "config2:20", "inv": "config2:21", "cmask": "config2:22-29",
          "thresh": "config2:30-37", "occ_sel": "config2:38-39", "rdwrmask": "config2:40-41",
          "enallcores": "config2:42", "enallslices": "config2:43", "sliceid": "config2:44-46",
          "threadmask": "config2:47-48", "filter_opc": "config1:0-15",
          "filter_tid": "config1:16-31", "filter_nc": "config1:32",
          "filter_state": "config1:33-47", "axi_id": "config1:0-15", "axi_mask": "config1:16-31",
          "filter_opc0": "config1:0-9", "filter_opc1": "config1:10-19", "filter_loc": "config1:20",
          "filter_rem": "config1:21", "filter_nm": "config1:22", "filter_not_nm": "config1:23"}

TOPDOWN = ["slots", "topdown-retiring", "topdown-bad-spec", "topdown-fe-bound", "topdown-be-bound",
           "topdown-heavy-ops", "topdown-br-mispredict", "topdown-fetch-lat", "topdown-mem-bound"]
BIG_CORE_ALIASES = {
    **{name: f"event=0,umask={4 if not i else 0x7f + i}" for i, name in enumerate(TOPDOWN)},
    "tx-start": "event=0xc9,umask=1", "el-start": "event=0xc8,umask=1",
    "cycles-t": "event=0x3c,cmask=0xfe", "cycles-ct": "event=0x3c,cmask=0xff"}
# What the kernel's drivers name, and the tables only use.
X86_ALIASES = {
    "msr": ["tsc", "aperf", "mperf", "smi"],
    "power": ["energy-cores", "energy-pkg", "energy-ram"],
    "cstate_core": [f"c{state}-residency" for state in (1, 3, 6, 7)],
    "cstate_pkg": [f"c{state}-residency" for state in (2, 3, 6, 7, 8, 9, 10)]}
AMD_ALIASES = {"amd_iommu_0": ["int_dte_hit", "int_dte_mis", *(
    f"mem_iommu_tlb_{level}_{outcome}" for level in ("pte", "pde") for outcome in ("hit", "mis"))]}
DEVICE_ALIASES = {
    "imx8_ddr": ["axid-read", "axid-write"],
    "imx9_ddr": [*(f"ddrc_pm_{i}" for i in range(10)), "eddrtq_pm_wr_beat_filt",
                 *(f"eddrtq_pm_rd_beat_filt{i}" for i in range(3))]}
GENERIC = {"cycles", "cpu-cycles", "instructions", "context-switches"}
WORDS = ("config", "config1", "config2")
JOULES = 2 ** -32
CONSTANTS = {"num_cpus": 4, "num_cpus_online": 4, "num_cores": 2, "num_dies": 2,
             "num_packages": 2, "smt_on": 1, "has_pmem": 1, "slots": 5, "core_wide": 0,
             "target_cpu": 0, "system_tsc_freq": 2.5e9}
# No kernel has PMUs of these types, so opening their events counts nothing.
FIRST_TYPE = 1 << 20


def read_folder(folder):
    return [entry for path in sorted(folder.glob("*.json")) if "metricgroups" not in path.name
            for entry in json.loads(path.read_text())]


@functools.cache
def standard_entries():
    return {entry[key].lower(): entry for entry in read_folder(ARCH / "arm64")
            for key in ("EventName", "MetricName") if key in entry}


def mapfile(arch):
    with open(ARCH / arch / "mapfile.csv") as file:
        return [row for row in csv.reader(file) if row and re.match("0x|Genuine|Authentic", row[0])]


def x86_id(folder):
    """A vendor, family, model and stepping whose first row in the mapfile names this folder."""
    rows = [(re.compile(row[0].replace("[:xdigit:]", "0-9A-F")), row[2]) for row in mapfile("x86")]
    vendor, family = next(row[0] for row in mapfile("x86") if row[2] == folder).split("-")[:2]
    for model in range(256):
        for stepping in (0, 7):
            text = f"{vendor}-{family}-{model:X}"
            if folder == next((name for pattern, name in rows if pattern.fullmatch(text)
                               or pattern.fullmatch(f"{text}-{stepping}")), None):
                return {"vendor": vendor, "family": family, "model": model, "stepping": stepping}
    raise LookupError(f"no CPU has the tables in {folder}")


def names():
    """Each CPU's folder, and each folder of an Arm system's devices."""
    return sorted({f"{arch}/{row[2]}" for arch in ("x86", "arm64") for row in mapfile(arch)}
                  | {str(path.relative_to(ARCH)) for path in ARCH.glob("arm64/*/*/sys")})


def aliases(listed):
    return {name: f"event={0xe0 + code}" for code, name in enumerate(listed)}


class Model:
    """Fills `tree` with a machine that has every PMU which the model's tables name."""

    def __init__(self, name, tree):
        self.name, self.tree, self.fields, self.units = name, tree, {}, {}
        self.arch, self.folder = name.split("/", 1)
        self.midr, self.aliases = None, {}
        self.entries = [{**standard_entries().get(entry.get("ArchStdEvent", "").lower(), {}),
                         **entry} for entry in read_folder(ARCH / name)]
        self.events = [entry for entry in self.entries if "EventName" in entry]
        self.names = {entry["EventName"].lower() for entry in self.events}
        self.describe_cpus()
        self.add_cores()
        for entry in self.events:
            self.add_device(entry)

    def describe_cpus(self):
        cpus = self.tree.root / "sys/devices/system/cpu"
        for cpu in range(4):
            for file in ("thread_siblings_list", "die_cpus_list", "package_cpus_list"):
                write(cpus / f"cpu{cpu}/topology" / file, "0-1" if cpu < 2 else "2-3")
        write(cpus / "smt/active", 1)
        write(self.tree.root / "sys/firmware/acpi/tables/NFIT", "")
        if self.arch == "x86":
            self.tree.x86(**x86_id(self.folder))
            with open(self.tree.root / "proc/cpuinfo", "a") as file:
                file.write("model name\t: Some CPU @ 2.50GHz\n")
        else:
            # The devices get a core that has no metrics of its own.
            folder = "arm/cortex-a53" if self.folder.endswith("/sys") else self.folder
            self.midr = next(int(row[0], 16) for row in mapfile("arm64") if row[2] == folder)
            self.tree.arm(*[self.midr] * 4)
            write(self.tree.root / "proc/cpuinfo", "processor\t: 0")

    def add_pmu(self, name, fields, events=None, **files):
        self.tree.pmu(name, FIRST_TYPE + len(self.fields), fields, events, **files)
        self.fields[name] = fields
        self.aliases[name] = set(events or ())

    def common_events(self):
        """Those of Arm's first 64 events that the model's tables leave to the kernel to name."""
        return {name: f"event={entry['EventCode']}" for name, entry in standard_entries().items()
                if int(entry.get("EventCode", "0x40"), 0) < 0x40 and name not in self.names}

    def add_cores(self):
        self.cores = sorted({entry["Unit"] for entry in self.events
                             if entry.get("Unit", "").startswith("cpu_")})
        if self.arch == "arm64":
            self.cores = ["armv8_pmuv3_0"]
            self.add_pmu(*self.cores, ARM_CORE, self.common_events(), cpus="0-3",
                         **{"caps/slots": CONSTANTS["slots"]})
        elif self.folder.startswith("amd"):
            self.cores = ["cpu"]
            self.add_pmu("cpu", AMD_CORE)
        elif not self.cores:
            self.cores = ["cpu"]
            self.add_pmu("cpu", INTEL_CORE, BIG_CORE_ALIASES)
        else:
            for cpu, name in enumerate(self.cores):
                self.add_pmu(name, INTEL_CORE, BIG_CORE_ALIASES if name == "cpu_core" else None,
                             cpus=f"{cpu}-3" if name == self.cores[-1] else cpu)
        self.units = {"default_core": self.cores,
                      **{jevents.JsonEvent({"Unit": name}).pmu: [name] for name in self.cores}}
        self.tree.pmu("software", 1, {})
        named = X86_ALIASES | (AMD_ALIASES if self.folder.startswith("amd") else {})
        for name, listed in named.items() if self.arch == "x86" else ():
            scales = {f"{event}.scale": JOULES for event in listed if name == "power"}
            self.add_pmu(name, {"event": "config:0-63"}, aliases(listed) | scales,
                         **({} if name == "msr" else {"cpumask": "0,2"}))

    def add_device(self, entry):
        """Two units of the event's device, unless the table names one of them."""
        unit = jevents.JsonEvent({"Unit": entry.get("Unit")}).pmu
        if unit in self.units:
            return
        stem = unit.replace(",", "1_") + ("" if "," in unit or unit.startswith("imx") else "_")
        self.units[unit] = [unit] if re.search(r"_\d$", unit) else [stem + "0", stem + "1"]
        identifier = re.sub(r"\((\w+).*", r"\g<1>02", entry.get("Compat", ""))
        for name in self.units[unit]:
            if name not in self.fields:
                self.add_pmu(name, DEVICE, aliases(DEVICE_ALIASES.get(unit, [])), cpumask="0,2",
                             identifier=identifier)

    def pmus_of(self, entry):
        return self.units.get(jevents.JsonEvent({"Unit": entry.get("Unit")}).pmu, [])

    def has(self, text):
        """Whether the tables or the kernel name this operand of a formula, as -e spells it."""
        head, _, terms = text.lower().split(":")[0].partition("/")
        if head in GENERIC or head in self.names:
            return True
        if not terms:
            return any(head in listed for listed in self.aliases.values())
        name = re.split("[,/]", terms)[0]
        pmus = [pmu for pmu in self.fields if re.fullmatch(rf"(uncore_)?{head}(_\d)?", pmu)]
        return any("=" in name or name in GENERIC or name in self.aliases[pmu]
                   or any(entry["EventName"].lower() == name and pmu in self.pmus_of(entry)
                          for entry in self.events) for pmu in pmus)

    def configs(self, entry, pmu):
        """The words of the attr, from the terms that perf makes of the entry."""
        plain = {key: value for key, value in {"MSRValue": "0", **entry}.items()
                 if key not in ("ArchStdEvent", "MetricExpr")}
        words = dict.fromkeys(WORDS, 0)
        for term in jevents.JsonEvent(plain).event.split(","):
            key, value = term.split("=")
            value = int(value, 0)
            if key == "period" or not value:
                continue
            word, ranges = (self.fields[pmu].get(key) or f"{key}:0-63").split(":")
            for part in ranges.split(","):
                low, high = (int(bit) for bit in (part.split("-") * 2)[:2])
                value, piece = divmod(value, 2 << (high - low))
                words[word] |= piece << low
            assert not value, f"{term} of {entry['EventName']} does not fit this machine"
        return words

    def generator(self):
        """The command with which perf's build writes more metrics for this model, or None."""
        script = "arm64" if self.arch == "arm64" else "amd" if "amd" in self.folder else "intel"
        script = SCRIPTS / f"{script}_metrics.py"
        if script.exists() and not self.folder.endswith("/sys"):
            return [sys.executable, "-B", script, *self.folder.split("/"), ARCH]
        return None
