# SPDX-License-Identifier: MIT
"""abi.py check|record BASELINE LIBRARY: compares a library's ABI with a baseline.

The baseline is a list of facts, taken from the debug information by abidw, and each must stay
true. abidiff would be lenient: it lets a double become an integer, and its rule for structs that
may grow also hides changes to their older members.
"""

import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

FIXED_SIZE = {"coretally_error", "coretally_count"}


def is_ours(node):
    return node.get("name", "").startswith("coretally_")


class Corpus:
    def __init__(self, library):
        self.root = ElementTree.fromstring(subprocess.check_output(["abidw", library]))
        self.types = {node.get("id"): node for node in self.root.iter() if node.get("id")}

    def signature(self, function):
        parameters = ", ".join(map(self.type_of, function.findall("parameter")))
        return f"{self.type_of(function.find('return'))} ({parameters})"

    def type_of(self, user):
        node = self.types[user.get("type-id")]
        if node.tag == "pointer-type-def":
            return f"{self.type_of(node)} *"
        if node.tag == "array-type-def":
            return f"{self.type_of(node)}[{node.find('subrange').get('length')}]"
        if node.tag == "function-type":
            return self.signature(node)
        if node.tag == "qualified-type-def" or (node.tag == "typedef-decl" and is_ours(node)):
            return self.type_of(node)
        return node.get("name").replace("_Bool", "bool")

    def public(self, tag):
        return [node for node in self.root.iter(tag)
                if is_ours(node) and node.get("filepath", "").endswith("coretally.h")]

    def facts(self):
        facts = {"soname": self.root.get("soname")}
        for function in self.root.iter("function-decl"):
            if function.get("elf-symbol-id"):
                name = function.get("elf-symbol-id").replace("@@", "@")
                facts[f"function {name}"] = self.signature(function)
        if len(facts) == 1:
            sys.exit("the library has no debug information: build it with -g")
        for enum in self.public("enum-decl"):
            facts.update({f"enumerator {item.get('name')}": item.get("value")
                          for item in enum.iter("enumerator")})
        for struct in self.public("class-decl"):
            if struct.get("size-in-bits"):
                facts[f"size {struct.get('name')}"] = str(int(struct.get("size-in-bits")) // 8)
            for member in struct.findall("data-member"):
                offset = int(member.get("layout-offset-in-bits")) // 8
                facts[f"member {struct.get('name')}.{member[0].get('name')}"] = (
                    f"{offset} {self.type_of(member[0])}")
        return facts


def breaks(old, new):
    for key, was in old.items():
        kind, _, name = key.partition(" ")
        now = new.get(key)
        may_grow = now and kind == "size" and name not in FIXED_SIZE
        if now != was and not (may_grow and int(now) > int(was)):
            yield f"{key} was {was}, and is {now or 'gone'}"
    for key in sorted(new.keys() - old.keys()):
        kind, _, name = key.partition(" ")
        # An older program may have left anything in its struct's padding.
        if kind == "member" and int(new[key].split()[0]) < int(
                old.get(f"size {name.split('.')[0]}", 0)):
            yield f"{key} is new, but lies within the old size"


def main(action, baseline, library):
    facts = Corpus(library).facts()
    if action == "record":
        Path(baseline).write_text("".join(f"{key}: {facts[key]}\n" for key in sorted(facts)))
        return
    old = dict(line.split(": ") for line in Path(baseline).read_text().splitlines())
    if found := list(breaks(old, facts)):
        sys.exit("\n".join([*found, f"This breaks programs built against {baseline}: add a "
                            "function, or a member past the end of its struct, instead."]))


if __name__ == "__main__":
    if len(sys.argv) != 4 or sys.argv[1] not in ("check", "record"):
        sys.exit(__doc__)
    main(*sys.argv[1:])
