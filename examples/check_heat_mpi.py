"""Checks that heat_mpi writes heat's bytes on 1 to 4 ranks.

usage: check_heat_mpi.py <heat> <heat_mpi> <cpu|gpu> <launcher, up to the number of ranks>...
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from check_heat import require
from checking import SKIPPED


def without_times(done):
    """The lines of the output. Of a line of progress, only the share that is done."""
    return [line.partition("%")[0] for line in done.stdout.splitlines()]


def main(directory, heat, heat_mpi, device, *launcher):
    source, expected, result = (directory / f"{name}.npy" for name in ("in", "one", "all"))

    def run(ranks, *arguments):
        program = [*launcher, ranks, heat_mpi] if ranks else [heat]
        command = map(str, [*program, "--device", device, *arguments])
        return subprocess.run(list(command), capture_output=True, text=True, check=False)

    def step(ranks, steps, start, end):
        done = run(ranks, "--steps", steps, "--input", start, "--output", end)
        require(done.returncode == 0 and done.stdout.count("Wrote") == 1, done)
        return end.read_bytes()

    alone = run(None, "--steps", 50)
    if device == "gpu" and "no usable GPU" in alone.stderr:
        return SKIPPED
    spread = run(3, "--steps", 50)
    require(spread.returncode == 0 and without_times(spread) == without_times(alone), spread)

    field = np.random.default_rng(1).normal(size=(67, 131))
    for initial, counts in [
        (np.asfortranarray(field.astype(">f4")), [4]),
        (field[:2, :1], [3]),
        (field[:0], [2]),
        (field, [1, 2, 3, 4]),
    ]:
        np.save(source, initial)
        wanted = step(None, 25, source, expected)
        for ranks in counts:
            if step(ranks, 25, source, result) != wanted:
                sys.exit(f"{ranks} ranks write other bytes for shape {initial.shape}")

    step(4, 10, source, result)
    if step(3, 15, result, result) != wanted:
        sys.exit("a restart on another number of ranks writes other bytes")

    source.write_bytes(source.read_bytes()[:-1])
    refused = run(2, "--input", source, "--output", result)
    require(refused.returncode == 1 and "cut short" in refused.stderr, refused)
    require(result.read_bytes() == wanted, refused)
    return 0


if __name__ == "__main__":
    if len(sys.argv) < 5:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(Path(scratch), *sys.argv[1:]))
