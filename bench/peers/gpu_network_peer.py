#!/usr/bin/env python3
"""Times the dense rows of gpu/network.cu in PyTorch, in the same way, and prints JSON lines."""

import statistics
import time

from peer_processes import emit, report_rows

PEER = "torch"
SUBSCRIPTS = "awb,bstd,wxus,xyvt,cyd->auvc"
ROUNDS = 101


def measure(name):
    import torch

    emit(fact=PEER, value=str(torch.__version__))
    chi = int(name.rpartition("_")[2])
    shapes = [(chi, 5, chi), (chi, 2, 2, chi), (5, 5, 2, 2), (5, 5, 2, 2), (chi, 5, chi)]
    tensors = [torch.randn(shape, dtype=torch.float64, device="cuda") for shape in shapes]
    seconds = []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        torch.einsum(SUBSCRIPTS, *tensors)
        torch.cuda.synchronize()
        seconds.append(time.perf_counter() - start)
    return {"seconds": {PEER: statistics.median(seconds)}}


if __name__ == "__main__":
    report_rows("network", PEER, measure)
