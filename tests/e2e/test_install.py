# SPDX-License-Identifier: MIT
"""make install and make uninstall, from a clone of a git URL."""

import os
import shutil

import pytest

from support import paths, sandbox
from support.processes import Processes

pytestmark = [pytest.mark.matrix, pytest.mark.timeout(sandbox.BUILD_SECONDS)]


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    with Processes(tmp_path_factory.mktemp("output")) as processes:
        return sandbox.clone(processes, tmp_path_factory.mktemp("source"))


@pytest.fixture
def make(processes, clone):
    def run(*args, **options):
        return processes.run("make", "-C", clone, f"-j{os.cpu_count()}", *args,
                             env=sandbox.ENVIRONMENT, **options)
    return run


def files_under(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*")
            if path.is_symlink() or not path.is_dir()}


def test_installed_it_works_without_the_checkout(processes, make, clone, tmp_path):
    make()
    shutil.copy(paths.BUILD / "workloads/pages", tmp_path)
    system = sandbox.Sandbox(processes, tmp_path)
    system.run("make", "-C", clone, "install")
    system.hide(clone, paths.ROOT)
    assert system.shell("command -v coretally") == "/usr/local/bin/coretally\n"
    sandbox.check_counts(system, tmp_path)
    sandbox.check_library(system, tmp_path)
    assert "--core-type" in system.shell("man coretally-watch")
    system.run("coretally", "serve", "--check-config", "--config", "/etc/coretally.conf")


def test_uninstall_undoes_install(make, tmp_path):
    root = tmp_path / "a root"
    make("install", f"DESTDIR={root}", umask=0o077)
    assert files_under(root) >= {"etc/coretally.conf", *(f"usr/local/{name}" for name in (
        "bin/coretally", "bin/coretally-fetch-tables", "include/coretally.h", "lib/libcoretally.a",
        "lib/libcoretally.so", "lib/libcoretally.so.1", "lib/pkgconfig/coretally.pc",
        "lib/perf-core/dlfilters/coretally-cycles.so", "lib/systemd/system/coretally.service",
        "share/bash-completion/completions/coretally", "share/man/man1/coretally.1",
        "share/man/man3/libcoretally.3", "share/man/man5/coretally.conf.5",
        "share/doc/coretally/docs/install.md"))}
    assert all(path.stat().st_mode & 0o004 for path in root.rglob("*"))
    make("uninstall", f"DESTDIR={root}")
    assert not files_under(root)


def test_an_edited_configuration_is_never_lost(make, tmp_path):
    config = tmp_path / "etc/coretally.conf"
    config.parent.mkdir()
    config.write_text("# mine\n")
    for target in ("install", "uninstall"):
        assert f"Kept {config}" in make(target, f"DESTDIR={tmp_path}").stdout
        assert config.read_text() == "# mine\n"


def test_every_path_follows_a_private_prefix(processes, make, tmp_path):
    make("install", "PREFIX=/opt/tally", "LIBDIR=/opt/tally/lib64", f"DESTDIR={tmp_path}",
         "O=build/private", "CFLAGS=-O0")
    prefix = tmp_path / "opt/tally"
    assert all(name.startswith("opt/tally/") for name in files_under(tmp_path))
    unit = (prefix / "lib/systemd/system/coretally.service").read_text()
    assert "ExecStart=/opt/tally/bin/coretally " in unit
    assert "libdir=/opt/tally/lib64\n" in (prefix / "lib64/pkgconfig/coretally.pc").read_text()
    assert "\nprefix=/opt/tally\n" in (prefix / "bin/coretally-fetch-tables").read_text()
    stale = processes.run("grep", "-rlIE", "--exclude-dir=doc", "--exclude-dir=bin",
                          "/usr/local|@[A-Z_]{6,}@", prefix, status=1)
    assert not stale.stdout
    assert b"/usr/local" not in (prefix / "bin/coretally").read_bytes()


@pytest.mark.parametrize("prefix", ["here", "/two words"])
def test_a_prefix_that_cannot_work_is_refused(make, tmp_path, prefix):
    done = make("install", f"PREFIX={prefix}", f"DESTDIR={tmp_path}/", status=2)
    assert "PREFIX must be an absolute path" in done.stderr
    assert not files_under(tmp_path)
