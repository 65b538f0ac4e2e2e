# SPDX-License-Identifier: MIT
"""A serve with a state folder of its own, and history files made from SQL."""

import contextlib
import re
import signal
import sqlite3
import urllib.request

from . import paths

VERSION_1 = paths.ROOT / "tests/fixtures/history-v1.sql"
FAULTS = "page-faults"


def connect(state):
    return contextlib.closing(sqlite3.connect(state / "history.db"))


def load_version_1(state):
    state.mkdir(mode=0o700)
    with connect(state) as db:
        db.executescript(VERSION_1.read_text())
    return state


def assert_sound(state):
    """Besides SQLite's own checks: every span that has children is their sum."""
    runtime = "SELECT total(runtime_ns) FROM counts WHERE span"
    with contextlib.closing(sqlite3.connect(f"file:{state}/history.db?mode=ro", uri=True)) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert db.execute("PRAGMA foreign_key_check").fetchall() == []
        assert db.execute(f"""SELECT id FROM spans AS sum WHERE id IN (SELECT parent FROM spans)
            AND ({runtime} = sum.id) != ({runtime} IN (SELECT id FROM spans WHERE parent = sum.id))
            """).fetchall() == []


def gaps(report):
    return [line for line in report.objects if line["kind"] == "gap"]


class Historian:
    """@prefix goes before each command, such as to enter a mount namespace."""

    def __init__(self, processes, folder, state=None, prefix=()):
        self.processes, self.prefix = processes, prefix
        self.socket, self.state = folder / "socket", state or folder / "state"
        self.process = None

    def launch(self, *args, events=FAULTS):
        self.process = self.processes.start(
            *self.prefix, paths.CORETALLY, "serve", "--config", "/dev/null", "-e", events,
            "--listen", "127.0.0.1:0", "--socket", self.socket, "--state", self.state, *args)
        return self.process

    def start(self, *args, **options):
        self.launch(*args, **options).wait_for_text("coretally: counting")
        return self

    def stop(self):
        return self.process.stop(signal.SIGTERM).expect()

    def metric(self, name):
        """The sum of a metric's series."""
        url = re.search(r"http://127\.0\.0\.1:\d+/metrics", self.process.so_far().stderr)[0]
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as response:
            text = response.read().decode()
        values = re.findall(rf"^coretally_{name}(?:{{.*}})? (\S+)$", text, re.MULTILINE)
        assert values, name
        return sum(map(float, values))

    def ask(self, *args, by=()):
        return self.processes.run(*by, paths.CORETALLY, "query", "--json", "--socket", self.socket,
                                  *args).report

    def read(self, *args):
        return self.processes.run(*self.prefix, paths.CORETALLY, "query", "--json", "--state",
                                  self.state, *args).report
