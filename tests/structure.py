# SPDX-License-Identifier: MIT
"""Checks how the files under user/ depend on each other. `make lint-structure` runs it.

usage: structure.py SOURCES OBJECTS FOLDER...

SOURCES is user/, and OBJECTS is the folder that mirrors it with object files. The FOLDERs are
those of SOURCES, lowest first.
"""

import re
import subprocess
import sys
from pathlib import Path

# Files that must not include some headers, even through others: who, what, and why.
FORBIDDEN_INCLUDES = [
    (r"top/", r"collect/", "top only shows snapshots"),
    (r"cli/watch\.", r"top/", "watch does not depend on top"),
    (r"(?!collect/|api/)", r"collect/(ledger|perf)/", "only the library knows its backends"),
]
OPENS_A_COUNTER = re.compile(r"syscall|perf_open\w*|coretally_session_open")
# The table of groupings checks the bounds of its own index. Anyone may loop up to nr_groupings.
MAY_ORDER_GROUPINGS = "tally/groupings."

INCLUDE = re.compile(r'^#\s*include\s+"([^"]+)"', re.M)
COMMENT_OR_STRING = re.compile(r"""//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""", re.S)


def read_includes(texts):
    """For each file, the files of the tree that it includes, however it spells their paths."""
    def find(name, header):
        beside = str(Path("/", name).parent.joinpath(header).resolve())[1:]
        return beside if beside in texts else header.removeprefix("user/")

    return {name: [found for header in INCLUDE.findall(text)
                   if (found := find(name, header)) in texts]
            for name, text in texts.items()}


def read_symbols(objects, names):
    """For each C file, the global symbols that it defines, and those that it needs."""
    paths = {str(objects / Path(name).with_suffix(".o")): name for name in names}
    defined, needed = {name: set() for name in names}, {name: set() for name in names}
    listing = subprocess.run(["nm", "--extern-only", "--print-file-name", "--portability", *paths],
                             check=True, stdout=subprocess.PIPE, text=True).stdout
    for line in listing.splitlines():
        path, _, rest = line.rpartition(": ")
        symbol, kind = rest.split()[:2]
        (needed if kind in "Uw" else defined)[paths[path]].add(symbol)
    return defined, needed


def reachable(edges, start):
    seen, pending = set(), [start]
    while pending:
        fresh = set(edges[pending.pop()]) - seen
        seen |= fresh
        pending += fresh
    return seen


def folder_of(name):
    return name.split("/")[0]


def check_folder_order(uses, verb, folders):
    for name, others in uses.items():
        if folder_of(name) in folders:
            later = folders[folders.index(folder_of(name)) + 1:]
            for other in others:
                if folder_of(other) in later:
                    yield (f"{name}: {verb} {other}, but {folder_of(other)}/ comes after "
                           f"{folder_of(name)}/ in the Makefile's FOLDERS")


def check_folders_are_listed(names, folders):
    for folder in sorted({folder_of(name) for name in names} - set(folders)):
        yield f"{folder}: is missing from the Makefile's FOLDERS"


def check_forbidden_includes(includes):
    for who, what, why in FORBIDDEN_INCLUDES:
        for name in includes:
            if re.match(who, name):
                for header in sorted(reachable(includes, name)):
                    if re.match(what, header):
                        yield f"{name}: includes {header}, but {why}"


def check_circles(calls):
    reaches = {name: reachable(calls, name) for name in calls}
    circles = {tuple(sorted(other for other in reaches[name] if name in reaches[other]))
               for name in calls}
    for circle in sorted(circles - {()}):
        steps = [f"\n    {name} -> {other}: {', '.join(sorted(calls[name][other]))}"
                 for name in circle for other in circle if other in calls[name]]
        yield f"{circle[0]}: is in a circle of calls{''.join(steps)}"


def check_top_opens_nothing(needed):
    for name, symbols in needed.items():
        if folder_of(name) == "top":
            for symbol in filter(OPENS_A_COUNTER.fullmatch, sorted(symbols)):
                yield f"{name}: calls {symbol}, but top opens no counter"


def check_groupings_are_unordered(texts):
    """A new grouping is appended to the enum, so its place there says nothing about it."""
    for name, text in texts.items():
        if name.startswith(MAY_ORDER_GROUPINGS):
            continue
        code = COMMENT_OR_STRING.sub(lambda match: "\n" * match[0].count("\n"), text)
        variables = re.findall(r"enum coretally_by\s+(\w+)", code)
        value = rf"\b(?:{'|'.join(['CORETALLY_BY_[A-Z_]+', 'by', *variables])})\b(?![.\[(]|->)"
        order = r"(?<![-<>])[<>]=?(?![<>])"
        owner = r"(?:\([\w ]+\))?\*?(?:\w+(?:\.|->))*"
        for match in re.finditer(rf"{value}\s*{order}(?! nr_groupings\b)|{order}\s*{owner}{value}|"
                                 rf"{value}\s*\.\.\.", code):
            line = code.count("\n", 0, match.start()) + 1
            yield (f"{name}:{line}: compares enum coretally_by by order; "
                   "ask tally/groupings.h what the grouping keeps")


def check(sources, objects, folders):
    texts = {str(path.relative_to(sources)): path.read_text()
             for path in sorted(sources.rglob("*.[ch]"))}
    unlisted = list(check_folders_are_listed(texts, folders))
    if unlisted:
        return unlisted
    includes = read_includes(texts)
    defined, needed = read_symbols(objects, [name for name in texts if name.endswith(".c")])
    calls = {name: {other: used for other in defined if (used := needed[name] & defined[other])}
             for name in needed}
    return [*check_folder_order(includes, "includes", folders),
            *check_folder_order(calls, "calls", folders),
            *check_forbidden_includes(includes),
            *check_circles(calls),
            *check_top_opens_nothing(needed),
            *check_groupings_are_unordered(texts)]


def main():
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    sources, objects, *folders = sys.argv[1:]
    faults = check(Path(sources), Path(objects), folders)
    for fault in faults:
        print(f"{sources}/{fault}", file=sys.stderr)
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
