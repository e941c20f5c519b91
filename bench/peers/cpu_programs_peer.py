#!/usr/bin/env python3
"""Times the scientific models in NumPy on one core, and prints JSON lines with checksums."""

import statistics
import sys
import time

import numpy

from gpu_models_schemes import SCHEMES, checksum
from peer_processes import emit

# The schedule of cpu/programs.cpp.
STEPS_A_ROUND, ROUNDS = 2, 5


class NumPy:
    """The library that a scheme takes."""

    xp = numpy
    contiguous = staticmethod(numpy.ascontiguousarray)

    @staticmethod
    def fused(function):
        return function

    @staticmethod
    def scan(function, carry, rows, reverse):
        order, carries = slice(None, None, -1 if reverse else 1), []
        for row in list(zip(*rows))[order]:
            carry = function(*carry, *row)
            carries.append(carry)
        return [numpy.stack(each[order]) for each in zip(*carries)]


def measure(name, scheme):
    state, seconds, total = scheme.state, [], None
    for _ in range(1 + ROUNDS):
        start = time.process_time()
        for _ in range(STEPS_A_ROUND):
            state = scheme.step(*scheme.constants, *state)
        seconds.append((time.process_time() - start) / STEPS_A_ROUND)
        if total is None:
            total = checksum(state[:scheme.results])
    emit(table="cpu_models", row=name, seconds={"NumPy": statistics.median(seconds[1:])},
         checksum={"NumPy": total})


def main():
    emit(fact="NumPy", value=numpy.__version__)
    for name in sys.argv[1:]:
        model, _, size = name.rpartition("_")
        if model in SCHEMES:
            measure(name, SCHEMES[model](NumPy, int(size)))


if __name__ == "__main__":
    main()
