#!/usr/bin/env python3
"""Times the GPU rows in PyTorch, torch.compile, CuPy and JAX, and prints JSON lines for run.py."""

import argparse
import os
import statistics
import time
from typing import Callable, NamedTuple

from peer_processes import deal_out, emit, take_turns

M = 16_384
SAMPLES = 4096
ROUNDS = 7
# The libraries add long sums in different orders.
SUM_ULPS = 4096
# Compiling takes seconds a row, so those rows are dealt out. Each process needs up to 10 GB.
PROCESSES = {"torch": 1, "compiled": 4, "CuPy": 1, "JAX": 1}


class Row(NamedTuple):
    inputs: list  # (dtype, shape) of each operand
    shape: tuple  # of the result
    compute: Callable  # takes the operands; of several results, the first is checked
    # Takes index arrays and the operands, in which indexing fetches to NumPy.
    # None stands for `compute` on the elements at the same indices.
    reference: Callable | None = None
    # Few where results are large: a library may keep every queued result alive.
    calls: int = 8
    ulps: int = 64


def stencil(u):
    mid, lo, hi = slice(1, -1), slice(None, -2), slice(2, None)
    return (u[lo, mid, mid] + u[hi, mid, mid] + u[mid, lo, mid] + u[mid, hi, mid]
            + u[mid, mid, lo] + u[mid, mid, hi] - 6 * u[mid, mid, mid])


def stencil_at(at, u):
    i, j, k = (index + 1 for index in at)
    return (u[i - 1, j, k] + u[i + 1, j, k] + u[i, j - 1, k] + u[i, j + 1, k]
            + u[i, j, k - 1] + u[i, j, k + 1] - 6 * u[i, j, k])


def periodic_at(at, u):
    (i, j), n = at, u.shape[0]
    return (u[(i - 1) % n, j] + u[(i + 1) % n, j] + u[i, (j - 1) % n] + u[i, (j + 1) % n]
            - 4 * u[i, j])


def kron_at(at, a, b):
    (i, j), n = at, b.shape[0]
    return a[i // n, j // n] * b[i % n, j % n]


def distance_at(at, a, b):
    difference = a.whole() - b.whole()
    return (difference * difference).sum()


def colsum_at(at, a, b):
    return (a.whole() * b.whole()).sum(0, dtype="float64")[at].astype("float32")


def softmax(xp, a):
    powers = xp.exp(a - xp.amax(a, 1)[:, None])
    return powers / powers.sum(1)[:, None]


def softmax_at(at, a):
    import numpy

    return softmax(numpy, a[at[0]])[numpy.arange(SAMPLES), at[1]]


def cg_step(framed, p, x, r, rr):
    """Means stand for the sums, so that the step is of ordinary size for a random `rr`."""
    u = framed(p)
    q = 4 * p - u[:-2, 1:-1] - u[2:, 1:-1] - u[1:-1, :-2] - u[1:-1, 2:]
    alpha = rr / (p * q).mean()
    x, r = x + alpha * p, r - alpha * q
    next_rr = (r * r).mean()
    return r + next_rr / rr * p, x, r, next_rr


def cg_at(at, *operands):
    import numpy

    return cg_step(lambda a: numpy.pad(a, 1), *(each.whole() for each in operands))[0][at]


def flat(dtypes, n, compute, **options):
    return Row([(dtype, (n,)) for dtype in dtypes], (n,), compute, **options)


def make_rows(xp=None, permuted=None, framed=None):
    """The rows in the array module `xp`.

    `permuted(a, axes)` makes a row-major copy, and `framed(a)` puts zeros around a matrix.
    """
    f32, f64 = "float32", "float64"
    return {
        "triad": flat([f64] * 2, 2**27, lambda b, c: b + 0.4 * c),
        "chain": flat([f32] * 4, 2**28, lambda a, b, c, d: (a + b) * (c - d) + a * d - b / c),
        "mixed": flat(["complex64", f64], 2**26, lambda z, r: z * r + z),
        "modcmp": flat(["int32"] * 3, 2**28, lambda a, b, c: (a + b) % c == 3),
        "bytes": flat(["int8"] * 2, 2**30, lambda a, b: a + b),
        "small": flat([f64] * 2, 1024, lambda b, c: b + 0.4 * c, calls=500),
        "broadcast": Row(
            [(f32, (M, M)), (f32, (M,)), (f32, (M, 1))], (M, M),
            lambda a, row, column: a * row + column,
            lambda at, a, row, column: a[at] * row[at[1]] + column[at[0], 0 * at[1]]),
        "transpose": Row(
            [(f32, (M, M))] * 2, (M, M),
            lambda a, b: a + b.T,
            lambda at, a, b: a[at] + b[at[::-1]]),
        "permute": Row(
            [(f64, (128, 128, 128, 64))], (64, 128, 128, 128),
            lambda a: permuted(a, (3, 1, 0, 2)),
            lambda at, a: a[at[2], at[1], at[3], at[0]]),
        "kron": Row(
            [(f64, (128, 128))] * 4, (M, M),
            lambda a, b, c, d: xp.kron(a, b) + xp.kron(c, d),
            lambda at, a, b, c, d: kron_at(at, a, b) + kron_at(at, c, d)),
        "kron2": Row(
            [(f64, (M // 2, M // 2)), (f64, (2, 2))], (M, M), lambda a, b: xp.kron(a, b), kron_at),
        "outer": Row(
            [(f32, (M,))] * 2, (M, M),
            lambda a, b: xp.outer(a, b),
            lambda at, a, b: a[at[0]] * b[at[1]]),
        "stencil": Row([(f64, (512,) * 3)], (510,) * 3, stencil, stencil_at),
        "periodic": Row(
            [(f64, (8192, 8192))], (8192, 8192),
            lambda u: (xp.roll(u, 1, 0) + xp.roll(u, -1, 0) + xp.roll(u, 1, 1) + xp.roll(u, -1, 1)
                       - 4 * u),
            periodic_at),
        "distance": Row(
            [(f32, (2**28,))] * 2, (), lambda a, b: ((a - b) * (a - b)).sum(), distance_at,
            ulps=SUM_ULPS),
        "colsum": Row(
            [(f32, (M, M))] * 2, (M,), lambda a, b: (a * b).sum(0), colsum_at, ulps=SUM_ULPS),
        "softmax": Row(
            [(f32, (262_144, 1024))], (262_144, 1024), lambda a: softmax(xp, a), softmax_at),
        "cg": Row(
            [(f64, (8192, 8192))] * 3 + [(f64, (1,))], (8192, 8192),
            lambda p, x, r, rr: cg_step(framed, p, x, r, rr), cg_at, calls=4, ulps=SUM_ULPS),
    }


class Library(NamedTuple):
    version: str
    rows: dict
    prepare: Callable  # a function -> what is called
    uniform: Callable  # a shape -> float32 in [0, 1)
    cast: Callable  # an array, a dtype's name -> an array
    fetch: Callable  # an array, a tuple of NumPy indices -> a NumPy array
    whole: Callable  # an array -> a NumPy array
    wait: Callable  # returns when a row's results are computed
    release: Callable  # gives cached device memory back


def load_torch(compiled):
    # The processes are the parallelism; a pool of compilers in each would only take time to start.
    os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
    import torch

    return Library(
        torch.__version__,
        make_rows(torch, lambda a, axes: a.permute(axes).contiguous(),
                  lambda a: torch.nn.functional.pad(a, (1, 1, 1, 1))),
        prepare=lambda f: torch.compile(f, dynamic=False) if compiled else f,
        uniform=lambda shape: torch.rand(shape, device="cuda"),
        cast=lambda a, dtype: a.to(getattr(torch, dtype)),
        fetch=lambda a, at: a[tuple(torch.as_tensor(i, device="cuda") for i in at)].cpu().numpy(),
        whole=lambda a: a.cpu().numpy(),
        wait=lambda a: torch.cuda.synchronize(),
        release=torch.cuda.empty_cache)


def load_cupy():
    import cupy

    return Library(
        cupy.__version__,
        make_rows(cupy, lambda a, axes: cupy.ascontiguousarray(a.transpose(axes)),
                  lambda a: cupy.pad(a, 1)),
        prepare=lambda f: f,
        uniform=lambda shape: cupy.random.random_sample(shape, dtype=cupy.float32),
        cast=lambda a, dtype: a.astype(dtype),
        fetch=lambda a, at: a[tuple(cupy.asarray(i) for i in at)].get(),
        whole=lambda a: a.get(),
        wait=lambda a: cupy.cuda.runtime.deviceSynchronize(),
        release=lambda: cupy.get_default_memory_pool().free_all_blocks())


def load_jax():
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    import jax

    jax.config.update("jax_enable_x64", True)
    seeds = iter(range(1 << 30))
    gather = jax.jit(lambda a, at: a[at])

    def uniform(shape):
        # Otherwise JAX would quietly time the CPU.
        if jax.default_backend() == "cpu":
            raise RuntimeError("JAX finds no GPU")
        return jax.random.uniform(jax.random.key(next(seeds)), shape, jax.numpy.float32)

    return Library(
        jax.__version__,
        make_rows(jax.numpy, jax.numpy.transpose, lambda a: jax.numpy.pad(a, 1)),
        prepare=jax.jit,
        uniform=uniform,
        cast=lambda a, dtype: a.astype(dtype),
        fetch=lambda a, at: jax.device_get(gather(a, at)),
        whole=jax.device_get,
        wait=jax.block_until_ready,
        release=lambda: None)


LOADERS = {"torch": lambda: load_torch(False), "compiled": lambda: load_torch(True),
           "CuPy": load_cupy, "JAX": load_jax}


def random_array(library, dtype, shape):
    """Reals in [1, 2] and integers from 1 to about 100, so that any of them can be a divisor."""
    values = library.uniform(shape)
    if dtype.startswith("int"):
        values *= 100
    values += 1
    values = library.cast(values, dtype)
    if dtype.startswith("complex"):
        values += 1j * library.uniform(shape)
    return values


class Fetching:
    """A device array whose elements come to NumPy when it is indexed."""

    def __init__(self, library, array):
        self.library, self.array, self.shape = library, array, tuple(array.shape)

    def __getitem__(self, at):
        return self.library.fetch(self.array, at if isinstance(at, tuple) else (at,))

    def whole(self):
        return self.library.whole(self.array)


def check(library, row, function):
    """Raises unless sampled elements of the result agree with NumPy."""
    import numpy

    inputs = [random_array(library, *each) for each in row.inputs]
    results = function(*inputs)
    result = Fetching(library, results[0] if isinstance(results, tuple) else results)
    if result.shape != row.shape:
        raise ValueError(f"the result has shape {result.shape}, not {row.shape}")
    generator = numpy.random.default_rng(0)
    at = tuple(generator.integers(extent, size=SAMPLES) for extent in row.shape)
    operands = [Fetching(library, each) for each in inputs]
    if row.reference:
        want = row.reference(at, *operands)
    else:
        want = row.compute(*(each[at] for each in operands))
    got = result[at]
    if got.dtype != want.dtype:
        raise ValueError(f"the result has type {got.dtype}, not {want.dtype}")
    if want.dtype.kind in "fc":
        tolerance = row.ulps * numpy.finfo(want.dtype).eps
        agrees = numpy.allclose(got, want, rtol=tolerance, atol=tolerance)
    else:
        agrees = numpy.array_equal(got, want)
    if not agrees:
        raise ValueError("the result differs from NumPy's")


def seconds_a_call(library, row, function):
    inputs = [random_array(library, *each) for each in row.inputs]

    def batch(calls):
        start = time.perf_counter()
        for _ in range(calls - 1):
            function(*inputs)
        library.wait(function(*inputs))
        return time.perf_counter() - start

    batch(1 + row.calls)
    # The difference leaves out the latency of the first launch and of the wait.
    differences = [batch(1 + row.calls) - batch(1) for _ in range(ROUNDS)]
    return statistics.median(differences) / row.calls


SCATTERS = [f"scatter_{dtype}_{bins}_{order}{rows}" for dtype in ("f32", "f64")
            for rows in ("", "_rows") for bins in ("few", "many") for order in ("random", "sorted")]


def scatter_seconds(library, name):
    """Checks and times PyTorch's `index_add_` in the case that `name` says, as scatters.cu does."""
    import numpy
    import torch

    width = 64 if "rows" in name else 1
    bins, count = (1024 if "few" in name else 2**22) // width, 2**24 // width
    indices = (torch.arange(count, device="cuda") * bins // count if "sorted" in name
               else torch.randint(bins, (count,), device="cuda"))
    row = (width,) if width > 1 else ()
    dtype = torch.float32 if "f32" in name else torch.float64
    values = torch.randint(1, 101, (count, *row), device="cuda").to(dtype)
    sums = torch.zeros((bins, *row), dtype=dtype, device="cuda").index_add_(0, indices, values)
    first = [library.whole(each.reshape(-1, width)[:, 0]) for each in (sums, values)]
    if not numpy.array_equal(first[0], numpy.bincount(library.whole(indices), first[1], bins)):
        raise ValueError("the result differs from NumPy's")
    return seconds_a_call(library, Row([], (), None), lambda: sums.index_add_(0, indices, values))


def work(names, peer, lock_path):
    library = LOADERS[peer]()
    emit(fact=peer, value=str(library.version))

    def prepare(name):
        if name in SCATTERS:
            return None
        function = library.prepare(library.rows[name].compute)
        check(library, library.rows[name], function)
        return function

    def measure(name, function):
        if name in SCATTERS:
            return {"seconds": {peer: scatter_seconds(library, name)}}
        return {"seconds": {peer: seconds_a_call(library, library.rows[name], function)}}

    take_turns("gpu", peer, names, lock_path, prepare, measure, library.release)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help="default: all; rows with no peer are passed over")
    parser.add_argument("--worker", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    names, scatters = ([name for name in rows if not options.rows or name in options.rows]
                       for rows in (make_rows(), SCATTERS))
    if options.worker:
        work(names + scatters, *options.worker)
    else:
        deal_out("gpu", [__file__], PROCESSES, names)
        deal_out("gpu", [__file__], {"torch": 1}, scatters)


if __name__ == "__main__":
    main()
