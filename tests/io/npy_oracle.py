"""Writes, with NumPy, the files that npy.cpp loads and that it compares its own with."""

import string
import sys
import warnings
from pathlib import Path

import numpy as np

TYPES = (
    "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 "
    "float16 float32 float64 complex64 complex128"
).split()


def sample(dtype):
    """Shape (2, 3, 4): the type's edge values, then seeded random ones."""
    random = np.random.default_rng(1)
    if dtype.kind == "b":
        return random.random((2, 3, 4)) < 0.5
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        values = random.integers(limits.min, limits.max, 24, dtype)
        values[:3] = limits.min, limits.max, 0
    else:
        limits = np.finfo(dtype)
        parts = random.normal(size=48 if dtype.kind == "c" else 24).astype(limits.dtype)
        parts[:6] = limits.min, limits.max, limits.smallest_subnormal, -0.0, np.inf, np.nan
        values = parts.view(dtype)
    return values.reshape(2, 3, 4)


def is_lossless(source, target):
    """NumPy's safe casts, less those that round a 64-bit integer."""
    rounds = source.kind in "iu" and source.itemsize == 8 and target.kind in "fc"
    return np.can_cast(source, target, "safe") and not rounds


def spellings():
    """Lines with a spelling, and the usual one for it; or "-" unless it is a type that loads."""
    sized = [kind + str(size) for kind in "biufcd" for size in (0, 1, 2, 3, 4, 8, "08", 16, 32)]
    for code in *string.ascii_letters, "?", *sized, *np.sctypeDict, "Float64", "int7", "f8x":
        for order in "", *"<>=|":
            try:
                with warnings.catch_warnings():
                    warnings.simplefilter("ignore")
                    dtype = np.dtype(order + code)
            except TypeError:
                dtype = np.dtype(object)
            yield f"{order}{code} {dtype.str if dtype.name in TYPES else '-'}\n"


def main(directory):
    def save(name, array, version=None):
        with open(directory / f"{name}.npy", "wb") as file:
            if version is None:
                np.save(file, array)
            else:
                np.lib.format.write_array(file, array, (version, 0))

    for source in map(np.dtype, TYPES):
        values = sample(source)
        for version in 1, 2, 3:
            for endian, mark in ("little", "<"), ("big", ">"):
                for order in "CF":
                    stored = values.astype(source.newbyteorder(mark), order=order)
                    save(f"{source}-{version}-{endian}-{order}", stored, version)
        for target in map(np.dtype, TYPES):
            if is_lossless(source, target):
                save(f"{source}-as-{target}", values.astype(target))

    (directory / "spellings.txt").write_text("".join(spellings()))

    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    save("halves", halves)
    with np.errstate(invalid="ignore"):
        save("halves-as-float32", halves.astype(np.float32))

    large = np.arange(37 * 41 * 43).reshape(37, 41, 43)
    for order in "CF":
        save(f"large-{order}", large.astype(">i4", order=order))

    # Between them these headers have every length modulo the alignment.
    for rank in range(33):
        for extent in 0, 1, 10, 100:
            shape = ((1,) * rank + (extent,))[1:]
            save(f"zeros-{rank}-{extent}", np.zeros(shape, np.int16))

    grid = np.arange(12.0).reshape(3, 4)
    save("grid", grid)
    save("grid-transposed", grid.T)
    save("grid-rows", grid[1:])
    save("grid-strided", grid[::-1, ::2])
    save("grid-none", grid[:0].T)
    save("grid-doubled", grid + grid)

    save("structured", np.zeros(2, [("x", "f4"), ("y", "i8")]))
    save("object", np.array([None, 1]))
    save("unicode", np.array(["weft"]))
    save("bytes", np.array([b"weft"]))
    save("dates", np.zeros(2, "datetime64[s]"))
    save("rank-33", np.zeros((1,) * 33))
    np.savez(directory / "archive.npz", grid)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
