"""Checks the heat example against NumPy: check_heat.py <heat program> <cpu|gpu>."""

import subprocess
import sys

import numpy as np

from checking import SKIPPED, run_check


def diffuse(field, steps):
    u = field.astype(np.float64)
    for _ in range(steps):
        neighbours = sum(np.roll(u, shift, axis) for axis in (0, 1) for shift in (1, -1))
        u = u + 0.2 * (neighbours - 4 * u)
    return u


def require(condition, run):
    if not condition:
        sys.exit(f"unexpected result of {run.args}: exit {run.returncode}\n{run.stdout}{run.stderr}")


def main(program, device, directory):
    source, result = directory / "in.npy", directory / "out.npy"
    files = ["--input", source, f"--output={result}"]

    def heat(*arguments):
        command = [program, "--device", device, *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    def check_refused(cause, *arguments):
        run = heat(*arguments)
        require(run.returncode == 1 and cause in run.stderr and not result.exists(), run)

    run = heat()
    if device == "gpu" and run.returncode == 1 and "no usable GPU" in run.stderr:
        print(run.stderr, end="")
        return SKIPPED
    require(run.returncode == 0 and f"on the {device.upper()}" in run.stdout, run)
    require("0.0210752151389" in run.stdout, run)

    field = np.random.default_rng(1).normal(size=(67, 131))
    for initial, steps in [
        (field, 25),
        (field, 0),
        (field.astype(np.float32), 10),
        (np.asfortranarray(field), 7),
        (field[:1], 3),
        (field[:2, :1], 3),
        (field[:0], 3),
    ]:
        np.save(source, initial)
        run = heat(*files, "--steps", steps)
        require(run.returncode == 0, run)
        expected = diffuse(initial, steps)
        np.testing.assert_allclose(np.load(result), expected, rtol=0, atol=1e-13, strict=True)
        result.unlink()

    check_refused("unknown option '--stpes'", "--stpes", 1)
    check_refused("--steps needs a value", "--steps")
    for number in "-1", "ten", "1.5", "99999999999":
        check_refused("--steps needs a whole number", "--steps", number)
    check_refused("cpu or gpu", "--device=tpu")
    check_refused("go together", "--input", source)
    for cause, bad in ("rank 2", field[0]), ("complex128", field * 1j):
        np.save(source, bad)
        check_refused(cause, *files)
    np.save(source, field)
    source.write_bytes(source.read_bytes()[:-1])
    check_refused("cut short", *files)
    source.unlink()
    check_refused(str(source), *files)
    return 0


if __name__ == "__main__":
    run_check(main, __doc__)
