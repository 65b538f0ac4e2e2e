# SPDX-License-Identifier: MIT
"""Programs that a test starts. None outlives the test."""

import contextlib
import os
import signal
import subprocess
import time

from . import paths
from .report import Report, Result

PATIENCE_SECONDS = 60


def wait_for(condition, what, seconds=PATIENCE_SECONDS):
    """Returns the first true value of condition()."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.01)
    return value


class Process:
    """Its output goes to files, so it never blocks on a reader."""

    def __init__(self, argv, stem, group, **options):
        self.out, self.err = stem.with_suffix(".out"), stem.with_suffix(".err")
        with self.out.open("wb") as out, self.err.open("wb") as err:
            # A group but no session, which would also be a scheduler autogroup.
            defaults = dict(stdin=subprocess.DEVNULL, stdout=out, stderr=err, process_group=group)
            self.popen = subprocess.Popen([a if isinstance(a, bytes) else str(a) for a in argv],
                                          **{**defaults, **options})
        self.pid = self.popen.pid

    def so_far(self):
        """The whole lines printed until now. The status is None while it runs."""
        status = self.popen.poll()
        out, err = self.out.read_bytes(), self.err.read_bytes()
        if status is None:
            out, err = out[:out.rfind(b"\n") + 1], err[:err.rfind(b"\n") + 1]
        return Result.from_bytes(status, out, err)

    def wait_until(self, condition, what):
        """Waits for condition(so_far()), and fails at once if the process ends without it."""
        def check():
            result = self.so_far()
            value = condition(result)
            assert value or result.status is None, f"ended before {what}: {result.stderr}"
            return value
        return wait_for(check, what)

    def wait_for_text(self, text):
        self.wait_until(lambda now: text in now.stderr or text in now.stdout, repr(text))
        return self

    def wait_for_facts(self, count=1):
        """Waits for a workload's first @count reports, and returns the last of them."""
        return self.wait_until(lambda now: now.facts[count - 1:], "its report")[0]

    def wait_for_intervals(self, count=1):
        """Waits for @count more summaries, and returns the report so far."""
        def seen(now):
            return now.stdout.count('"summary"')
        goal = seen(self.so_far()) + count
        self.wait_until(lambda now: seen(now) >= goal, f"{count} more intervals")
        return Report(self.so_far().stdout)

    def wait(self, seconds=None):
        self.popen.wait(seconds)
        return self.so_far()

    def stop(self, signum=signal.SIGINT):
        self.popen.send_signal(signum)
        return self.wait(PATIENCE_SECONDS)

    def kill(self):
        self.popen.kill()
        self.popen.wait()


class Processes(contextlib.ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.count = 0
        # All join the group of this one. Until it is reaped, no stranger can have its id.
        self.leader = subprocess.Popen(["true"], process_group=0)
        os.waitid(os.P_PID, self.leader.pid, os.WEXITED | os.WNOWAIT)
        self.callback(self.leader.wait)
        self.callback(os.killpg, self.leader.pid, signal.SIGKILL)

    def start(self, *argv, **options):
        """Takes subprocess.Popen's options."""
        self.count += 1
        process = Process(argv, self.folder / str(self.count), self.leader.pid, **options)
        self.callback(process.kill)
        return process

    def run(self, *argv, status=0, **options):
        """Runs to the end, and checks the exit status unless @status is None."""
        result = self.start(*argv, **options).wait()
        return result if status is None else result.expect(status)


class Coretally:
    def __init__(self, processes):
        self.processes = processes

    def run(self, *args, **options):
        return self.processes.run(paths.CORETALLY, *args, **options)

    def json(self, command, *args, **options):
        return self.run(command, "--json", *args, **options).report

    def start(self, command, *args, **options):
        """Starts a command in the background, and returns once it counts."""
        process = self.processes.start(paths.CORETALLY, command, "--verbose", *args, **options)
        return process.wait_for_text("coretally: counting")
