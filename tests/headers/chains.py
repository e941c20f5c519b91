"""Prints the headers that follow as chains, one a line: chains.py ROOT,ROOT BASE,BASE HEADER...

Each header of a chain includes those before it anyway. So a source that includes a chain in order
shows that each of them compiles alone, for the price of the last.

A line opens with the first BASE that all of its headers include, or with "none". For the same
reason that one may be precompiled.
"""

import re
import sys
from pathlib import Path


def includes_of(path, for_nvcc):
    """What a header always includes, and what it may."""
    always, maybe, holds = set(), set(), []
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith(("#el", "#endif")):
            holds.pop()
        if line.startswith(("#el", "#if")):
            holds.append(line == "#ifndef __CUDA_ARCH__" and not for_nvcc)
        elif found := re.match(r"#include <(weft/.*)>", line):
            maybe.add(found[1])
            if all(holds):
                always.add(found[1])
    return always, maybe


def reached(header, edges):
    seen, waiting = set(), [header]
    while waiting:
        fresh = edges.get(waiting.pop(), set()) - seen
        seen |= fresh
        waiting += fresh
    return seen


def main():
    roots, bases, *headers = sys.argv[1:]
    for_nvcc = headers[0].endswith(".cuh")
    always, maybe = {}, {}
    for root in map(Path, roots.split(",")):
        for path in root.rglob("*.*"):
            name = path.relative_to(root).as_posix()
            always[name], maybe[name] = includes_of(path, for_nvcc)
    below = {header: reached(header, always) for header in headers}

    def may_precede(first, second):
        # In a cycle the order of entry matters, so each way in gets a chain.
        return first in below[second] and second not in reached(first, maybe)

    base_of = {header: next((base for base in bases.split(",") if may_precede(base, header)), "none")
               for header in headers}
    left = sorted(headers, key=lambda header: -len(below[header]))
    while left:
        chain = [left[0]]
        for header in left[1:]:
            if base_of[header] == base_of[chain[0]] and may_precede(header, chain[0]):
                chain.insert(0, header)
        left = [header for header in left if header not in chain]
        print(base_of[chain[0]], *chain)


if __name__ == "__main__":
    main()
