#!/usr/bin/env python3
"""Times the scientific models in torch.compile and JAX, and prints JSON lines with checksums."""

import argparse
import os
import statistics
import time

from peer_processes import deal_out, emit, take_turns

TABLE = "models"
# The schedule of gpu/models.cuh.
STEPS_A_RUN = 20
ROUNDS = 5
SMALL_RUNS_A_ROUND = 16
SMALL_ROWS = {"hdiff_64", "lbm_256", "euler_256", "lorenz_65536", "layernorm_256", "nbody_256",
              "vadv_48"}
# torch.compile takes far longer than JAX to compile, so it has a process for each row.
PROCESSES = {"compiled": 14, "JAX": 3}


class Torch:
    """Compiles a step, and captures a whole run as one CUDA graph."""

    def __init__(self):
        # The processes are the parallelism.
        os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
        import torch

        self.xp, self.version = torch, str(torch.__version__)

    def fused(self, function):
        return self.xp.compile(function, dynamic=False, fullgraph=True)

    @staticmethod
    def contiguous(a):
        return a.contiguous()

    def scan(self, function, carry, rows, reverse):
        order, carries = slice(None, None, -1 if reverse else 1), []
        for row in list(zip(*rows))[order]:
            carry = function(*carry, *row)
            carries.append(carry)
        return [self.xp.stack(each[order]) for each in zip(*carries)]

    def prepare(self, scheme):
        torch = self.xp
        constants, first = ([torch.tensor(each, device="cuda") for each in arrays]
                            for arrays in (scheme.constants, scheme.state))

        def stepped(count):
            state = first
            for _ in range(count):
                state = scheme.step(*constants, *state)
            return state

        # Nothing may be compiled during the capture.
        stepped(3)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            last = stepped(STEPS_A_RUN)

        def run(_kept_alive=stepped):
            graph.replay()
            return last

        return run

    def wait(self, _state):
        self.xp.cuda.synchronize()

    def fetch(self, a):
        return a.cpu().numpy()


class Jax:
    """Compiles a whole run as a `fori_loop`, which may overwrite the state that it is given."""

    def __init__(self):
        os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
        import jax

        jax.config.update("jax_enable_x64", True)
        # Otherwise JAX would quietly time the CPU.
        if jax.default_backend() == "cpu":
            raise RuntimeError("JAX finds no GPU")
        self.jax, self.xp, self.version = jax, jax.numpy, jax.__version__
        self.wait, self.fetch = jax.block_until_ready, jax.device_get
        self.fused = self.contiguous = lambda same: same

    def scan(self, function, carry, rows, reverse):
        def body(before, row):
            after = function(*before, *row)
            return after, after

        return self.jax.lax.scan(body, carry, rows, reverse=reverse)[1]

    def prepare(self, scheme):
        jax = self.jax

        def body(_, arrays):
            if scheme.repeats_itself:
                arrays = jax.lax.optimization_barrier(arrays)
            return arrays[0], scheme.step(*arrays[0], *arrays[1])

        steps = jax.jit(lambda *arrays: jax.lax.fori_loop(0, STEPS_A_RUN, body, arrays)[1],
                        donate_argnums=1)
        constants, state = jax.device_put((scheme.constants, scheme.state))

        def run():
            nonlocal state
            state = steps(constants, state)
            return state

        return run


LOADERS = {"compiled": Torch, "JAX": Jax}


def work(names, peer, lock_path):
    from gpu_models_schemes import SCHEMES, checksum

    library = LOADERS[peer]()
    emit(fact=peer, value=library.version)

    def prepare(name):
        """What to time, and the checksum of its first run."""
        model, _, size = name.rpartition("_")
        scheme = SCHEMES[model](library, int(size))
        run = library.prepare(scheme)
        return run, checksum([library.fetch(each) for each in run()[:scheme.results]])

    def measure(name, prepared):
        run, total = prepared
        runs, seconds = SMALL_RUNS_A_ROUND if name in SMALL_ROWS else 1, []
        # The first round is a warm-up.
        for _ in range(1 + ROUNDS):
            start = time.perf_counter()
            for _ in range(runs):
                state = run()
            library.wait(state)
            seconds.append(time.perf_counter() - start)
        return {"seconds": {peer: statistics.median(seconds[1:]) / runs / STEPS_A_RUN},
                "checksum": {peer: total}}

    take_turns(TABLE, peer, names, lock_path, prepare, measure)
    # The next worker waits for this one's end, and the libraries are slow to shut down.
    os._exit(0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="+")
    parser.add_argument("--worker", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.worker:
        work(options.rows, *options.worker)
    else:
        deal_out(TABLE, [__file__], PROCESSES, options.rows)


if __name__ == "__main__":
    main()
