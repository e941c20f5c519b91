"""The models of harness/written_models.hpp, as the users of torch.compile and JAX write them.

Each takes a library and a size. The library has the array module `xp`; `fused(f)`, which compiles a
function; `contiguous(a)`; and `scan(f, carry, rows, reverse)`, which stacks the carries.
"""

import math
from typing import Callable, NamedTuple

import numpy

# Those of harness/model_states.hpp.
MODULUS, SEED_SPACING, CHECKSUM_PERIOD = 1_000_003, 7919, 7


class Scheme(NamedTuple):
    constants: tuple
    state: tuple
    step: Callable  # takes the constants and the state, and gives the next state
    results: int = 1  # so many arrays, from the state's first on, are in the checksum
    repeats_itself: bool = False  # a step does not read the state, so a compiler may hoist it


def noise(shape, seed, stride=1):
    count = math.prod(shape)
    x = (stride * numpy.arange(min(count, MODULUS)) + SEED_SPACING * seed) % MODULUS
    return numpy.resize((31 * x + 17) * x % MODULUS / MODULUS, shape)


def checksum(arrays):
    values = abs(numpy.concatenate([each.ravel() for each in arrays]))
    return float(sum((1 + phase) * values[phase::CHECKSUM_PERIOD].sum(dtype="float64")
                     for phase in range(CHECKSUM_PERIOD)) / values.size)


def column(values):
    return numpy.array(values, dtype="float64").reshape(-1, 1, 1)


def hdiff(library, n):
    xp = library.xp

    def limited(change, slope):
        return xp.where(change * slope > 0, 0.0, change)

    def step(u, coefficient, _out):
        laplacian = 4 * u[1:-1, 1:-1] - (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2])
        flux_x = limited(laplacian[1:, 1:-1] - laplacian[:-1, 1:-1], u[2:-1, 2:-2] - u[1:-2, 2:-2])
        flux_y = limited(laplacian[1:-1, 1:] - laplacian[1:-1, :-1], u[2:-2, 2:-1] - u[2:-2, 1:-2])
        outflow = flux_x[1:] - flux_x[:-1] + flux_y[:, 1:] - flux_y[:, :-1]
        return (u[2:-2, 2:-2] - coefficient * outflow,)

    shape = (n, n, n // 4)
    return Scheme((noise((n + 4, n + 4, n // 4), 1), noise(shape, 2)), (numpy.zeros(shape),),
                  library.fused(step), repeats_itself=True)


def lbm(library, n):
    xp, omega = library.xp, 1.2
    x, y = (0, 1, 0, -1, 0, 1, -1, -1, 1), (0, 0, 1, 0, -1, 1, 1, -1, -1)
    weights = (4 / 9, *[1 / 9] * 4, *[1 / 36] * 4)

    def step(x_column, y_column, f):
        density = f.sum(0)
        u, v = (f * x_column).sum(0) / density, (f * y_column).sum(0) / density

        def streamed(q):
            along = x[q] * u + y[q] * v
            equilibrium = weights[q] * density * (
                1 + 3 * along + 4.5 * along * along - 1.5 * (u * u + v * v))
            return xp.roll(f[q] + omega * (equilibrium - f[q]), (x[q], y[q]), (0, 1))

        return (xp.stack([streamed(q) for q in range(9)]),)

    return Scheme((column(x), column(y)), (column(weights) * (1 + 0.1 * noise((9, n, n), 1)),),
                  library.fused(step))


def euler(library, n):
    xp, gamma, courant = library.xp, 1.4, 0.1

    def outflow(q, flux, speed, axis):
        fastest = xp.maximum(speed, xp.roll(speed, -1, axis))
        face = 0.5 * (flux + xp.roll(flux, -1, axis)) - 0.5 * fastest * (xp.roll(q, -1, axis) - q)
        return face - xp.roll(face, 1, axis)

    def step(q):
        density, mx, my, energy = q[0], q[1], q[2], q[3]
        u, v = mx / density, my / density
        p = (gamma - 1) * (energy - 0.5 * (mx * mx + my * my) / density)
        sound = xp.sqrt(gamma * p / density)
        flux_x = mx, mx * u + p, my * u, (energy + p) * u
        flux_y = my, mx * v, my * v + p, (energy + p) * v
        return (xp.stack([q[k] - courant * (outflow(q[k], flux_x[k], abs(u) + sound, 0)
                                            + outflow(q[k], flux_y[k], abs(v) + sound, 1))
                          for k in range(4)]),)

    return Scheme((), (column([1, 0.2, -0.3, 2.5]) + 0.2 * noise((4, n, n), 1),),
                  library.fused(step))


def lorenz(library, n):
    """The coordinates are three arrays, so that a step needs no stacking and can be one kernel."""
    h = 0.005

    def slope(x, y, z):
        return 10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z

    def moved(s, by, k):
        return s[0] + by * k[0], s[1] + by * k[1], s[2] + by * k[2]

    def step(*s):
        k1 = slope(*s)
        k2 = slope(*moved(s, h / 2, k1))
        k3 = slope(*moved(s, h / 2, k2))
        k4 = slope(*moved(s, h, k3))
        return moved(s, h / 6, [k1[i] + 2 * k2[i] + 2 * k3[i] + k4[i] for i in range(3)])

    return Scheme((), tuple(1 + 10 * noise((3, n), 1)), library.fused(step), results=3)


def layernorm(library, n):
    xp, epsilon = library.xp, 1e-5

    def step(x, gain, bias, _y):
        centred = x - x.mean(1)[:, None]
        return (centred / xp.sqrt((centred * centred).mean(1)[:, None] + epsilon) * gain + bias,)

    constants = noise((n, n), 1), 1 + noise((n,), 2), noise((n,), 3)
    return Scheme(tuple(each.astype("float32") for each in constants),
                  (numpy.zeros((n, n), "float32"),), library.fused(step), repeats_itself=True)


def nbody(library, n):
    xp, dt, softening, stride = library.xp, 0.01, 0.1, 101

    def step(mass, velocity, position, acceleration):
        velocity = velocity + dt / 2 * acceleration
        position = position + dt * velocity
        dx, dy, dz = [position[None, :, axis] - position[:, None, axis] for axis in range(3)]
        inverse_cube = (dx * dx + dy * dy + dz * dz + softening * softening) ** -1.5
        acceleration = xp.stack([(apart * inverse_cube * mass).sum(1) for apart in (dx, dy, dz)], 1)
        return velocity + dt / 2 * acceleration, position, acceleration

    state = noise((n, 3), 2, stride) - 0.5, noise((n, 3), 1, stride), numpy.zeros((n, 3))
    return Scheme(((0.5 + noise((n,), 3)) / n,), state, library.fused(step))


def vadv(library, n):
    """Compiled in four pieces: torch.compile would unroll the levels, which takes minutes."""
    xp, rate = library.xp, 0.15

    @library.fused
    def system(*fields):
        """The outer diagonals and the right side, with the levels first."""
        stage, wind, u, forcing, tendency = [xp.moveaxis(each, 2, 0) for each in fields]
        wind = 0.25 * (wind[1:, 1:] + wind[1:, :-1])
        rise, none = stage[1:] - stage[:-1], xp.zeros_like(stage[:1])
        below, above = xp.concatenate([none, -0.5 * wind]), xp.concatenate([0.5 * wind, none])
        right = (rate * u + forcing + tendency + below * xp.concatenate([none, rise])
                 - above * xp.concatenate([rise, none]))
        return [library.contiguous(each) for each in (below, above, right)]

    @library.fused
    def eliminate(upper, x, below, above, right):
        scale = 1 / (rate - below - above - upper * below)
        return above * scale, (right - x * below) * scale

    @library.fused
    def substitute(solved, upper, x):
        return (x - upper * solved,)

    @library.fused
    def tendency_of(x, u):
        return library.contiguous(rate * (xp.moveaxis(x, 0, 2) - u))

    def step(stage, wind, u, forcing, tendency):
        rows = system(stage, wind, u, forcing, tendency)
        zeros = tuple(xp.zeros_like(each[0]) for each in rows[:2])
        rows = library.scan(eliminate, zeros, rows, reverse=False)
        (x,) = library.scan(substitute, zeros[:1], rows, reverse=True)
        return (tendency_of(x, u),)

    levels = 5 * n // 8
    shape = (n, n, levels)
    wind = 0.05 * noise((n + 1, n, levels), 3)
    constants = noise(shape, 2), wind, noise(shape, 4), noise(shape, 5)
    return Scheme(constants, (noise(shape, 1),), step)


SCHEMES = {each.__name__: each for each in (hdiff, lbm, euler, lorenz, layernorm, nbody, vadv)}
