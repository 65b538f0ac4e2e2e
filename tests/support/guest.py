# SPDX-License-Identifier: MIT
"""Shell commands in the emulated machine of tests/lab/hybrid-vm."""

import io
import shlex
import subprocess

import pytest

from . import paths
from .report import Result

LAB = paths.ROOT / "tests/lab"
A53, A72, X1 = "armv8_cortex_a53", "armv8_cortex_a72", "armv8_cortex_x1"


def assert_loop(count, length, above=0.03, extra=0):
    """A count includes what other CPUs ran meanwhile.

    @above is for their ticks, which grow with the loop. @extra is a number of instructions, for a
    fixed piece of work that the test knows of, such as a poll.
    """
    assert length <= count <= (1 + above) * length + extra


class Results(dict):
    """By command name. A boot that ends early fails only the tests of the commands it missed."""

    def __init__(self, names, done):
        self.lab_said = done.stderr.decode(errors="replace")
        stream = io.BytesIO(done.stdout)
        for name in names:
            header = stream.readline().split()
            if len(header) != 3:
                break
            status, out_size, err_size = map(int, header)
            self[name] = Result.from_bytes(status, stream.read(out_size), stream.read(err_size))

    def __missing__(self, name):
        pytest.fail(f"no result for {name!r}; the guest finished {list(self)}\n{self.lab_said}")


class Guest:
    def run(self, commands, *, kernel="6.1", types=2, cpus=None, arch="arm64", perf=False,
            add=(), packages=(), append="", timeout=600):
        """Runs a {name: shell command} in order in one boot, or one command for one Result."""
        if isinstance(commands, str):
            return self.run({"command": commands}, kernel=kernel, types=types, cpus=cpus,
                            arch=arch, perf=perf, add=add, packages=packages, append=append,
                            timeout=timeout)["command"]
        build = paths.build_for(arch)
        lab = [LAB / "hybrid-vm", "--arch", arch]
        # The guest's shared libraries come from the sysroot, which a native build does not make.
        subprocess.run([*lab, "--sysroot"], check=True, stdout=subprocess.DEVNULL)

        argv = [*lab, "--kernel", kernel, "--types", types, "--cpus", cpus or 2 * types,
                "--timeout", timeout, "--append", append]
        for path in (build / "coretally", build / "workloads", LAB / "guest.sh", *add):
            argv += ["--add", path]
        for package in (*packages, *(["linux-perf"] if perf else [])):
            argv += ["--with", package]
        script = [f"export PATH={shlex.quote(paths.search_path(arch))}:$PATH",
                  f". {shlex.quote(str(LAB / 'guest.sh'))}"]
        script += [f"step {shlex.quote(command)}" for command in commands.values()]
        done = subprocess.run(["setpriv", "--pdeathsig", "TERM", *map(str, argv), "--",
                               "\n".join(script)],
                              cwd=paths.ROOT, stdin=subprocess.DEVNULL, capture_output=True)
        return Results(commands, done)
