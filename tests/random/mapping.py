"""The mapping that docs/reference/random.md states, written from that page in Python's integers and NumPy.

Each function takes the seed, the counter and an array of indices, and gives an array of that shape.
"""

import math

import numpy as np

WORD = 2**32


def philox(seed, counter, block):
    x = [block % WORD, block // WORD, counter % WORD, counter // WORD]
    key = [seed % WORD, seed // WORD]
    for _ in range(10):
        high0, low0 = divmod(0xD2511F53 * x[0], WORD)
        high1, low1 = divmod(0xCD9E8D57 * x[2], WORD)
        x = [high1 ^ x[1] ^ key[0], low1, high0 ^ x[3] ^ key[1], low0]
        key = [(key[0] + 0x9E3779B9) % WORD, (key[1] + 0xBB67AE85) % WORD]
    return sum(word * WORD**place for place, word in enumerate(x))


def field(seed, counter, bits, number):
    block, start = divmod(int(number) * bits, 128)
    return philox(seed, counter, block) >> start & (2**bits - 1)


def each(dtype, value, indices):
    return np.array([value(int(i)) for i in np.ravel(indices)], dtype).reshape(np.shape(indices))


def real_or_complex(dtype, part, indices):
    if np.dtype(dtype).kind == "f":
        return each(dtype, part, indices)
    return each(dtype, lambda i: complex(part(2 * i), part(2 * i + 1)), indices)


def unit(real, x):
    info = np.finfo(real)
    digits = info.nmant + 1
    return real((x >> (info.bits - digits)) / 2**digits)


def uniform(seed, counter, indices, dtype, low=0, high=1):
    info = np.finfo(dtype)
    real = info.dtype.type
    low, high = real(low), real(high)

    def part(j):
        u = unit(real, field(seed, counter, info.bits, j))
        return min(low + (high - low) * u, np.nextafter(high, low))

    return real_or_complex(dtype, part, indices)


def series(real, coefficient, x):
    terms = 5 if real is np.float32 else 10
    total = real(coefficient(terms - 1))
    for k in reversed(range(terms - 1)):
        total = real(coefficient(k)) + (x * x) * total
    return total


def polar_by_series(real, u, angle):
    m, e = np.frexp(u)
    if m < real(math.sqrt(0.5)):
        m, e = m + m, e - 1
    s = (m - 1) / (m + 1)
    log = real(e) * real(math.log(2)) + (s + s) * series(real, lambda k: 1 / (2 * k + 1), s)
    cosine = series(real, lambda k: (-1) ** k / math.factorial(2 * k), angle)
    sine = angle * series(real, lambda k: (-1) ** k / math.factorial(2 * k + 1), angle)
    return np.sqrt(abs(log + log)), cosine, sine


def polar_by_library(real, u, angle):
    return real(math.sqrt(-2 * math.log(u))), real(math.cos(angle)), real(math.sin(angle))


def normal(seed, counter, indices, dtype, mean=0, deviation=1, polar=polar_by_series):
    info = np.finfo(dtype)
    real, bits = info.dtype.type, info.bits
    is_complex = np.dtype(dtype).kind == "c"
    scale = real(deviation * math.sqrt(0.5) if is_complex else deviation)
    means = [real(mean.real), real(mean.imag if is_complex else mean)]
    used = 31 if bits == 32 else 53

    def part(j):
        pair, second = divmod(j, 2)
        x, y = (field(seed, counter, bits, 2 * pair + k) for k in (0, 1))
        u = real((x >> (bits - used) | 1) / 2**used)
        quarter, rest = divmod(4 * y, 2**bits)
        radius, *sides = polar(real, u, (unit(real, rest) - real(0.5)) * real(math.pi / 2))
        radius = -radius if quarter % 2 else radius
        return means[second] + scale * (radius * sides[second ^ (quarter // 2)])

    return real_or_complex(dtype, part, indices)


def integers(seed, counter, indices, dtype, low, high):
    bits = 128 if np.dtype(dtype).itemsize == 8 else 64
    return each(dtype, lambda i: low + (field(seed, counter, bits, i) * (high - low) >> bits), indices)
