"""Compares dmrg's energies with exact ones: check_dmrg.py PROGRAM cpu|gpu small|large"""

import math
import subprocess
import sys

TOLERANCE = 1e-8


def free_spins(sites):
    return 2 - 2 / math.sin(math.pi / (2 * sites + 2))


# The model, the sites, chi, further flags, and the energy. All but the closed forms are from exact
# diagonalisation.
CASES = {
    "small": [("heisenberg", 2, 4, [], -0.75),
              ("heisenberg", 3, 4, [], -1),
              ("xx", 6, 8, [], free_spins(6)),
              ("hubbard", 4, 16, [], -1.953145308685),
              ("hubbard", 4, 16, ["--dense"], -1.953145308685)],
    "large": [("heisenberg", 12, 64, [], -5.142090632841),
              ("heisenberg", 12, 64, ["--dense"], -5.142090632841),
              ("heisenberg", 16, 64, [], -6.911737145575),
              ("heisenberg", 20, 96, [], -8.682473334399),
              ("xx", 20, 96, [], free_spins(20)),
              ("xx", 12, 64, ["--dense"], free_spins(12)),
              ("hubbard", 6, 64, [], -3.092565319505),
              ("hubbard", 6, 64, ["--dense"], -3.092565319505)],
}


def main():
    program, device, size = sys.argv[1:]
    failures = 0
    for model, sites, chi, flags, exact in CASES[size]:
        arguments = ["--model", model, "--sites", str(sites), "--chi", str(chi), *flags]
        lines = subprocess.run([program, *arguments, "--device", device], check=True,
                               stdout=subprocess.PIPE, text=True).stdout.splitlines()
        word, energy = lines[-1].split()
        error = float(energy) - exact
        failures += not (word == "energy" and abs(error) < TOLERANCE)
        print(*arguments, f"is off by {error:.1e} after", lines[-2])
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
