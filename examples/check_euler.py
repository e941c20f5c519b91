"""Checks the euler example against Sod's exact solution: check_euler.py <program> <cpu|gpu>."""

import numpy as np

from checking import run_check, run_example

GAMMA = 1.4
TIME = 0.2
THIN_DENSITY, THIN_PRESSURE = 0.125, 0.1  # the dense gas has 1 for both


def exact_tube(x):
    """Density, speed and pressure: a fan runs into the dense gas, and a shock into the thin."""
    sound, ratio = np.sqrt(GAMMA), (GAMMA - 1) / (GAMMA + 1)

    def behind_fan(p):
        return 2 * sound / (GAMMA - 1) * (1 - p ** ((GAMMA - 1) / (2 * GAMMA)))

    def behind_shock(p):
        return (p - THIN_PRESSURE) * np.sqrt((1 - ratio) / THIN_DENSITY / (p + ratio * THIN_PRESSURE))

    # Between the two waves, both gases have one pressure and one speed.
    low, high = THIN_PRESSURE, 1
    while high - low > 1e-12:
        p = (low + high) / 2
        low, high = (p, high) if behind_fan(p) > behind_shock(p) else (low, p)
    u = behind_fan(p)
    shocked = THIN_DENSITY * (p + ratio * THIN_PRESSURE) / (ratio * p + THIN_PRESSURE)
    shock = u * shocked / (shocked - THIN_DENSITY)

    ray = (x - 0.5) / TIME
    fan_speed = np.clip(2 / (GAMMA + 1) * (sound + ray), 0, u)
    fan_density = (1 - (GAMMA - 1) / 2 * fan_speed / sound) ** (2 / (GAMMA - 1))
    regions = [ray < u, ray < shock]
    return np.array([np.select(regions, [fan_density, shocked], THIN_DENSITY),
                     np.select(regions, [fan_speed, u], 0),
                     np.select(regions, [fan_density**GAMMA, p], THIN_PRESSURE)])


def check_tube(density, along, across, energy):
    """The last axis of each field runs along the tube."""
    size = density.shape[-1]
    x = (np.arange(size) + 0.5) / size
    found = np.array([density, along / density, (GAMMA - 1) * (energy - along**2 / density / 2)])
    error = np.abs(found - exact_tube(x)[:, None])
    print("Mean errors of density, speed and pressure:", error.mean(axis=(1, 2)))
    # The scheme smears each jump over a few cells, and is far closer between them.
    np.testing.assert_array_less(error.mean(axis=(1, 2)), np.array([0.9, 1.6, 0.7]) / size)
    np.testing.assert_array_less(error[..., (abs(x - 0.59) < 0.01) | (abs(x - 0.78) < 0.01)], 0.005)
    np.testing.assert_allclose(across, 0, atol=1e-5)


def main(program, device, directory):
    fields, picture = directory / "fields.npy", directory / "density.png"
    results = {}
    for problem, size in ("sod-x", 100), ("sod-y", 100), ("quadrants", 12):
        run_example(program, output=picture, device=device, problem=problem, size=size,
                    fields=fields)
        results[problem] = np.load(fields)
        fields.unlink()
        picture.unlink()

    def mirrored(q):
        return q[[0, 2, 1, 3]].transpose(0, 2, 1)

    check_tube(*results["sod-x"])
    check_tube(*mirrored(results["sod-y"]))
    # The quadrants start symmetric about the diagonal.
    np.testing.assert_allclose(results["quadrants"], mirrored(results["quadrants"]), atol=1e-4)
    return 0


if __name__ == "__main__":
    run_check(main, __doc__)
