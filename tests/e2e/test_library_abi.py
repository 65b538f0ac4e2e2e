# SPDX-License-Identifier: MIT
"""What the libraries export, and whether the ABI check tells a break from growth."""

import re
import sys

import pytest

from support import paths

HEADER = (paths.ROOT / "user/include/coretally.h").read_text()
VERSION_SCRIPT = (paths.ROOT / "user/api/libcoretally.map").read_text()
PROTOTYPE = re.compile(r"^CORETALLY_API\s[^;(]*?(coretally_\w+)\([^;]*\)(?=;)", re.M)
FUNCTIONS = {match[1] for match in PROTOTYPE.finditer(HEADER)}


@pytest.mark.parametrize("library, flag", [("libcoretally.so", "-D"), ("libcoretally.a", "-g")])
def test_exports_are_the_headers_functions(processes, library, flag):
    listed = processes.run("nm", flag, "--defined-only", paths.BUILD / library).stdout
    assert set(re.findall(r"^\w+ [^A] (\w+)", listed, re.M)) == FUNCTIONS


def test_the_baseline_holds_every_function_of_its_version():
    released = set(re.findall(r"coretally_\w+", VERSION_SCRIPT.split("};")[0]))
    baseline = (paths.ROOT / "tests/abi/libcoretally.abi").read_text()
    assert set(re.findall(r"^function (\w+)@CORETALLY_1\.0:", baseline, re.M)) == released


def test_the_manual_names_every_function():
    manual = (paths.ROOT / "packaging/man/libcoretally.3").read_text()
    assert {name for name in FUNCTIONS if not re.search(rf"\b{name}\b", manual)} == set()


def test_the_library_neither_prints_nor_exits_nor_handles_signals(processes):
    listed = processes.run("nm", "-D", "--undefined-only", paths.BUILD / "libcoretally.so").stdout
    used = set(re.findall(r" U (\w+)", listed))
    assert "malloc" in used or "calloc" in used
    assert not used & {"stdout", "stderr", "printf", "puts", "perror", "exit", "_exit", "abort",
                       "signal", "sigaction", "setlocale", "setrlimit"}


def check_edited(processes, folder, old, new):
    """Checks a library of empty functions, built from the header with one edit."""
    header, edits = re.subn(old, new, HEADER, count=1, flags=re.S)
    assert edits == 1
    (folder / "coretally.h").write_text(header)
    (folder / "stub.map").write_text(
        VERSION_SCRIPT + "CORETALLY_NEXT { global: coretally_novelty; };\n")
    (folder / "stub.c").write_text('#include "coretally.h"\n' + "".join(
        f"{match[0]} {{}}\n" for match in PROTOTYPE.finditer(header)))
    processes.run("clang", "-w", "-g", "-shared", "-fPIC", "-o", "stub.so", "stub.c",
                  "-Wl,-soname,libcoretally.so.1,--version-script=stub.map", cwd=folder)
    return processes.run(sys.executable, paths.ROOT / "tests/abi/abi.py", "check",
                         paths.ROOT / "tests/abi/libcoretally.abi", folder / "stub.so",
                         status=None)


def end_of(struct):
    return rf"(struct coretally_{struct} \{{.*?\n)(\}};)"


ENTRY_VALUE = r"(struct coretally_entry \{.*?)double value;"
GROWTH = {
    "nothing": ("CORETALLY_H", "CORETALLY_H"),
    "function": (r"/\* Sessions \*/", "CORETALLY_API int coretally_novelty(void);"),
    "option": (end_of("session_opts"), r"\1 uint64_t novelty;\n\2"),
    "result": (end_of("entry"), r"\1 const char *novelty;\n\2"),
    "enumerator": (r"CORETALLY_BACKEND_PERF,", "CORETALLY_BACKEND_PERF, CORETALLY_NOVELTY,"),
}
BREAKS = {
    "function removed": (r"CORETALLY_API void coretally_reading_free[^;]*;", ""),
    "parameter added": (r"(coretally_session_fd\()", r"\1int flags, "),
    "result changed": (r"double (coretally_reading_total)", r"uint64_t \1"),
    "member inserted": (r"(struct coretally_target_opts \{\s*size_t sz;)", r"\1 long novelty;"),
    "member retyped": (ENTRY_VALUE, r"\1uint64_t value;"),
    "members swapped": (r"uint64_t switches;(.*?)uint64_t moves;",
                        r"uint64_t moves;\1uint64_t switches;"),
    "retyped beside growth": (ENTRY_VALUE + r"(.*?\n)\};",
                              r"\1uint64_t value;\2 long novelty;\n};"),
    "option in old padding": (r"bool from_exec;", "bool from_exec, novelty;"),
    "option with padding": (end_of("target_opts"), r"\1 bool novelty;\n\2"),
    "error grown": (end_of("error"), r"\1 long novelty;\n\2"),
    "count grown": (end_of("count"), r"\1 long novelty;\n\2"),
    "enumerators renumbered": (r"CORETALLY_BY_CPU,", "CORETALLY_NOVELTY, CORETALLY_BY_CPU,"),
}


@pytest.mark.parametrize("name", GROWTH)
def test_growth_passes(processes, tmp_path, name):
    check_edited(processes, tmp_path, *GROWTH[name]).expect(0)


@pytest.mark.parametrize("name", BREAKS)
def test_a_break_fails(processes, tmp_path, name):
    assert "This breaks programs" in check_edited(processes, tmp_path, *BREAKS[name]).stderr
