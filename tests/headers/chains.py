"""Prints the headers that follow as chains, one a line: chains.py ROOT,ROOT HEADER...

Each header of a chain includes those before it anyway. So a source that includes a chain in order
shows that each of them compiles alone, for the price of the last.
"""

import re
import sys
from pathlib import Path


def includes_of(path):
    """What a header always includes, and what it may."""
    always, maybe, depth = set(), set(), 0
    for line in path.read_text(encoding="utf-8").splitlines():
        depth += line.startswith("#if") - line.startswith("#endif")
        if found := re.match(r"#include <(weft/.*)>", line):
            maybe.add(found[1])
            if depth == 0:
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
    roots, *headers = sys.argv[1:]
    always, maybe = {}, {}
    for root in map(Path, roots.split(",")):
        for path in root.rglob("*.*"):
            name = path.relative_to(root).as_posix()
            always[name], maybe[name] = includes_of(path)
    below = {header: reached(header, always) for header in headers}
    left = sorted(headers, key=lambda header: -len(below[header]))
    while left:
        chain = [left[0]]
        for header in left[1:]:
            # In a cycle the order of entry matters, so each way in gets a chain.
            if header in below[chain[0]] and chain[0] not in reached(header, maybe):
                chain.insert(0, header)
        left = [header for header in left if header not in chain]
        print(*chain)


if __name__ == "__main__":
    main()
