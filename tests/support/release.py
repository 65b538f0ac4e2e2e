# SPDX-License-Identifier: MIT
"""The last release, built from git's history, and what it means to keep its output."""

import csv
import io
import os
import shlex
import shutil
import subprocess

from . import paths

COMMIT = "4b3c787"


def run(*argv, **options):
    done = subprocess.run(argv, capture_output=True, **options)
    assert done.returncode == 0, done.stderr.decode(errors="replace")
    return done.stdout


def released_text(path):
    """Git's complaint if it lacks the release, which build_release() then explains."""
    return subprocess.getoutput(f"git -C {shlex.quote(str(paths.ROOT))} show {COMMIT}:{path}")


def build_release():
    """Returns the top of its tree, which stays under build/ for the next run."""
    top = paths.BUILD / f"release-{COMMIT}"
    if not top.exists():
        archive = subprocess.run(["git", "-C", paths.ROOT, "archive", COMMIT], capture_output=True)
        assert archive.returncode == 0, (
            f"cannot get the last release, commit {COMMIT}: {archive.stderr.decode().strip()}\n"
            "Run this in a git clone with its history; 'git fetch --unshallow' completes one.")
        unpacking = top.with_suffix(".part")
        shutil.rmtree(unpacking, ignore_errors=True)
        unpacking.mkdir(parents=True)
        run("tar", "-x", "-C", unpacking, input=archive.stdout)
        unpacking.rename(top)
    # With none of the settings of the make that runs the tests.
    run("make", "-C", top, f"-j{len(os.sched_getaffinity(0))}", "CFLAGS=-O0",
        env={key: value for key, value in os.environ.items() if key in ("PATH", "HOME")})
    return top


def without_additions(new, old):
    """The JSON value @new, less the members that @old lacks."""
    if isinstance(new, dict) and isinstance(old, dict):
        return {key: without_additions(new[key], old[key]) for key in new if key in old}
    if isinstance(new, list) and isinstance(old, list):
        return [*map(without_additions, new, old), *new[len(old):]]
    return new


def csv_without_additions(new, old):
    """The rows of both texts, with only the columns that @old has."""
    new, old = (list(csv.reader(io.StringIO(text))) for text in (new, old))
    if not new or not old:
        return new, old
    kept = [index for index, heading in enumerate(new[0]) if heading in old[0]]
    return [[row[index] for index in kept] for row in new], old


def layout_of(value):
    """A JSON value with each scalar replaced by its type, and each list by its first item."""
    if isinstance(value, dict):
        return {key: layout_of(member) for key, member in value.items() if key != "dropped_by"}
    if isinstance(value, list):
        return [layout_of(item) for item in value[:1]]
    return type(value).__name__
