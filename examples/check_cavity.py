"""Checks the cavity example against NumPy: check_cavity.py <cavity program> <cpu|gpu>."""

import sys

import numpy as np

from checking import run_check, run_example


def around(a):
    return a[:-2, 1:-1] + a[2:, 1:-1] + a[1:-1, :-2] + a[1:-1, 2:]


def stream_function(size, reynolds, steps):
    h, viscosity = 1 / (size - 1), 1 / reynolds
    dt = 0.8 * min(h**2 / (4 * viscosity), 2 * viscosity)
    psi, omega = np.zeros((2, size, size))
    inner = np.s_[1:-1, 1:-1]
    for _ in range(steps):
        omega[:, [0, -1]] = -2 * psi[:, [1, -2]] / h**2
        omega[[0, -1]] = -2 * psi[[1, -2]] / h**2
        omega[-1] -= 2 / h
        u, minus_v = np.gradient(psi, h)
        along_y, along_x = np.gradient(omega, h)
        carried = (u * along_x - minus_v * along_y)[inner]
        omega[inner] += dt * (viscosity * (around(omega) - 4 * omega[inner]) / h**2 - carried)
        for _ in range(10):
            psi[inner] = (around(psi) + h**2 * omega[inner]) / 4
    return psi


def main(program, device, directory):
    result = directory / "psi.npy"
    for size, reynolds, steps in (33, 100, 1000), (70, 400.5, 201), (3, 1, 3):
        run = run_example(program, output=result, device=device, size=size, reynolds=reynolds,
                          steps=steps)
        expected = stream_function(size, reynolds, steps)
        np.testing.assert_allclose(np.load(result), expected, rtol=0, atol=1e-13, strict=True)
        if f"vortex: {expected.min():.6f}" not in run.stdout:
            sys.exit(f"{run.args} should report {expected.min():.6f}: {run.stdout}")
        result.unlink()
    return 0


if __name__ == "__main__":
    run_check(main, __doc__)
