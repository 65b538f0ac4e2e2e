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

    def bits_of(self, user):
        node = self.types[user.get("type-id")]
        if node.tag == "enum-decl":
            return self.bits_of(node.find("underlying-type"))
        return int(node.get("size-in-bits") or self.bits_of(node))

    def padding(self):
        """(struct, offset) of each byte of an options struct that no member covers."""
        for struct in self.public("class-decl"):
            if struct.get("name").endswith("_opts"):
                free = set(range(int(struct.get("size-in-bits", 0)) // 8))
                for member in struct.findall("data-member"):
                    start = int(member.get("layout-offset-in-bits"))
                    free -= set(range(start // 8, (start + self.bits_of(member[0])) // 8))
                yield from ((struct.get("name"), offset) for offset in free)

    def public(self, tag):
        return [node for node in self.root.iter(tag)
                if is_ours(node) and node.get("filepath", "").endswith("coretally.h")]

    def facts(self):
        facts = {"soname": self.root.get("soname")}
        # By name: abidw ties no symbol to a function that it first meets as a declaration.
        functions = {node.get("name"): node for node in self.root.iter("function-decl")}
        for symbol in self.root.find("elf-function-symbols"):
            name = symbol.get("name")
            if name not in functions:
                sys.exit(f"the library has no debug information on {name}: build it with -g")
            facts[f"function {name}@{symbol.get('version')}"] = self.signature(functions[name])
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


def breaks(old, corpus):
    new = corpus.facts()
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
    # An older library takes only zeros past the size that it knows, and padding may hold anything.
    for name in {name for name, offset in corpus.padding()
                 if offset >= int(old.get(f"size {name}", offset + 1))}:
        yield f"{name} has grown by padding"


def main(action, baseline, library):
    corpus = Corpus(library)
    if action == "record":
        facts = corpus.facts()
        Path(baseline).write_text("".join(f"{key}: {facts[key]}\n" for key in sorted(facts)))
        return
    old = dict(line.split(": ") for line in Path(baseline).read_text().splitlines())
    if found := list(breaks(old, corpus)):
        sys.exit("\n".join([*found, f"This breaks programs built against {baseline}: add a "
                            "function, or a member past the end of its struct, instead."]))


if __name__ == "__main__":
    if len(sys.argv) != 4 or sys.argv[1] not in ("check", "record"):
        sys.exit(__doc__)
    main(*sys.argv[1:])
