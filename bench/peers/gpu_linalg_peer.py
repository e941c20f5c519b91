#!/usr/bin/env python3
"""Times the rows of gpu/linalg.cu in PyTorch, in the same way, and prints JSON lines for run.py."""

import statistics
import time

from peer_processes import emit, report_rows

PEER = "torch"
LARGEST_ERROR = 1e-11
SECONDS_A_ROW = 0.25
FEWEST_ROUNDS = 5


def make_rows(torch):
    """For each operation, a function from a size to a call and the errors of its result."""
    linalg, options = torch.linalg, {"dtype": torch.float64, "device": "cuda"}

    def centred(*shape):
        return 2 * torch.rand(shape, **options) - 1

    def graded(n):
        values = torch.logspace(0, -15, n, **options)
        return (linalg.qr(centred(n, n)).Q * values) @ linalg.qr(centred(n, n)).Q

    def relative_error(got, want):
        return (got - want).norm() / want.norm()

    def departure_from_orthogonal(q):
        return relative_error(q.T @ q, torch.eye(len(q), **options))

    def svd(a):
        u, s, vh = linalg.svd(a, full_matrices=False)
        return (lambda: linalg.svd(a, full_matrices=False),
                [relative_error((u * s) @ vh, a), *map(departure_from_orthogonal, (u, vh))])

    def qr(n):
        a = centred(n, n)
        q, r = linalg.qr(a)
        return lambda: linalg.qr(a), [relative_error(q @ r, a), departure_from_orthogonal(q)]

    def eigh(n):
        half = centred(n, n)
        a = half + half.T
        values, vectors = linalg.eigh(a)
        return (lambda: linalg.eigh(a),
                [relative_error(a @ vectors, vectors * values), departure_from_orthogonal(vectors)])

    def solve(n):
        a, b = centred(n, n), centred(n, 1)
        x = linalg.solve(a, b)
        return lambda: linalg.solve(a, b), [(a @ x - b).norm() / (a.norm() * x.norm())]

    return {"svd": lambda n: svd(centred(n, n)), "svd_graded": lambda n: svd(graded(n)),
            "qr": qr, "eigh": eigh, "solve": solve}


def measure(name):
    import torch

    emit(fact=PEER, value=str(torch.__version__))
    torch.manual_seed(0)
    operation, _, size = name.rpartition("_")
    call, errors = make_rows(torch)[operation](int(size))
    residual = torch.stack(errors).max().item()
    if not residual < LARGEST_ERROR:
        raise ValueError(f"the residual is {residual:.1e}")
    seconds = []
    while sum(seconds) < SECONDS_A_ROW or len(seconds) < FEWEST_ROUNDS:
        start = time.perf_counter()
        call()
        torch.cuda.synchronize()
        seconds.append(time.perf_counter() - start)
    return {"seconds": {PEER: statistics.median(seconds)}, "residual": {PEER: residual}}


if __name__ == "__main__":
    report_rows("linalg", PEER, measure)
