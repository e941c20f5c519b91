#!/usr/bin/env python3
"""Times a DMRG sweep in TeNPy and in Cytnx, on one thread, and prints JSON lines for run.py."""

import contextlib
import importlib.metadata
import importlib.util  # Cytnx uses it without importing it
import math
import os
import statistics
import sys
import time

from peer_processes import describe, emit

SITES = 32
LARGEST_BOND = 128
PRODUCTS_A_BOND = 6
UNTIMED_SWEEPS = 5
TIMED_SWEEPS = 3
GROUND_ENERGY = -13.9973156
LARGEST_ERROR = 1e-7
# Below this a Lanczos vector is only rounding, as happens next to the Neel state.
EXHAUSTED_RESIDUAL = 1e-10
# CPU time over wall time: more than this takes a second thread.
LARGEST_LOAD = 1.1
# There and back, with each of the two end bonds once.
UPDATES_A_SWEEP = 2 * (SITES - 2)


class TenpyChain:
    """TeNPy's two-site engine, on the open spin-1/2 Heisenberg chain from the Neel state."""

    def __init__(self, combine):
        from tenpy import MPS, SpinChain, TwoSiteDMRGEngine

        model = SpinChain({"L": SITES, "S": 0.5, "Jx": 1.0, "Jy": 1.0, "Jz": 1.0,
                           "conserve": "Sz", "bc_MPS": "finite"})
        state = MPS.from_lat_product_state(model.lat, [["up"], ["down"]])
        self.engine = TwoSiteDMRGEngine(state, model, {
            "combine": combine, "diag_method": "lanczos",
            "lanczos_params": {"N_min": PRODUCTS_A_BOND, "N_max": PRODUCTS_A_BOND,
                               "cutoff": EXHAUSTED_RESIDUAL},
            "trunc_params": {"chi_max": LARGEST_BOND, "svd_min": None, "trunc_cut": None}})

    def sweep(self):
        """The last energy, the largest bond, and the products that each update took."""
        updates = self.engine.update_stats
        earlier = len(updates["N_lanczos"])
        self.engine.sweep()  # unlike run(), with no mixer and no measurements
        # Only the first sweep exhausts its Krylov spaces. Later ones must not stop early.
        self.engine.lanczos_params["cutoff"] = 0.0
        return updates["E_total"][-1], max(self.engine.psi.chi), updates["N_lanczos"][earlier:]


class CytnxChain:
    """The same in Cytnx. A site's bonds are left, spin and right, and charges are twice Sz."""

    HAMILTONIAN = ["L: a, w, b", "state: b, s, t, d", "W: w, u, v, s, t, y", "R: c, y, d",
                   "TOUT: a, u; v, c", "ORDER: (((L,state),W),R)"]
    GROW_LEFT = ["E: a, w, b", "ket: b, s, d", "W: w, u, s, x", "bra: a, u, c",
                 "TOUT: c, x; d", "ORDER: (((E,ket),W),bra)"]
    GROW_RIGHT = ["E: a, w, b", "ket: d, s, b", "W: x, u, s, w", "bra: c, u, a",
                  "TOUT: c, x; d", "ORDER: (((ket,E),W),bra)"]

    def __init__(self):
        import cytnx

        def bond(*charges):
            return cytnx.Bond(cytnx.BD_IN, [[each] for each in charges], [1] * len(charges))

        def tensor(bonds, elements):
            made = cytnx.UniTensor(bonds)
            for place, value in elements.items():
                made.set_elem(place, value)
            return made

        def network(lines):
            made = cytnx.Network()
            made.FromString(lines)
            return made

        self.cytnx = cytnx
        self.hamiltonian = network(self.HAMILTONIAN)
        self.grow_left, self.grow_right = network(self.GROW_LEFT), network(self.GROW_RIGHT)

        # The operator's neutral states share one sector, which makes fewer and larger blocks.
        channel = cytnx.Bond(cytnx.BD_IN, [[0], [2], [-2]], [3, 1, 1])
        waiting, after_z, ended, raised, lowered = range(channel.dim())
        spin, up, down = bond(1, -1), 0, 1
        elements = {(waiting, up, down, raised): 0.5, (raised, down, up, ended): 1.0,
                    (waiting, down, up, lowered): 0.5, (lowered, up, down, ended): 1.0}
        for s, z in ((up, 0.5), (down, -0.5)):
            elements |= {(waiting, s, s, waiting): 1.0, (ended, s, s, ended): 1.0,
                         (waiting, s, s, after_z): z, (after_z, s, s, ended): z}
        self.operator = tensor([channel, spin, spin.redirect(), channel.redirect()], elements)
        # Contract fails on two tensors that share their blocks.
        pair = cytnx.Contract(self.operator.relabel(["w", "u", "s", "x"]),
                              self.operator.clone().relabel(["x", "v", "t", "y"]))
        self.hamiltonian.PutUniTensor("W", pair, ["w", "u", "v", "s", "t", "y"])

        self.sites = [tensor([bond(i % 2), spin, bond(1 - i % 2).redirect()],
                             {(0, (up, down)[i % 2], 0): 1.0}) for i in range(SITES)]
        # On each bond, of the sites on its side away from the centre.
        self.environments = [None] * (SITES + 1)
        end = bond(0)
        self.environments[0] = tensor([end, channel.redirect(), end.redirect()],
                                      {(0, waiting, 0): 1.0})
        self.environments[SITES] = tensor([end.redirect(), channel, end], {(0, ended, 0): 1.0})
        for i in range(SITES - 1, 1, -1):
            self.environments[i] = self.grown(self.grow_right, self.environments[i + 1], i)

    def grown(self, network, environment, site):
        ket = self.sites[site]
        network.PutUniTensors(["E", "ket", "W"], [environment, ket, self.operator])
        network.PutUniTensor("bra", ket.Dagger(), ket.labels())
        return network.Launch()

    def lowest(self, state):
        """The energy and the state after Lanczos, and its number of products."""
        cytnx, network, products = self.cytnx, self.hamiltonian, 0

        class Hamiltonian(cytnx.LinOp):
            def matvec(self, vector):
                nonlocal products
                products += 1
                network.PutUniTensor("state", vector)
                return network.Launch()

        size = sum(math.prod(block.shape()) for block in state.get_blocks_())
        # Cytnx refuses a tolerance of 0, and stops at any other if the energy repeats itself.
        energy, state = cytnx.linalg.Lanczos(Hamiltonian("mv", size), state, "Gnd",
                                             CvgCrit=math.nan, Maxiter=min(size, PRODUCTS_A_BOND))
        return energy.item(), state, products

    def update(self, i, rightwards):
        """Optimises the sites `i` and `i + 1`, and leaves the centre on one of them."""
        contract, sites, environments = self.cytnx.Contract, self.sites, self.environments
        self.hamiltonian.PutUniTensors(["L", "R"], [environments[i], environments[i + 2]])
        # With the labels of TOUT, a product needs no relabelling.
        state = contract(sites[i].relabel(["a", "u", "m"]), sites[i + 1].relabel(["m", "v", "c"]))
        energy, state, products = self.lowest(state.set_rowrank_(2))
        values, u, vh = self.cytnx.linalg.Svd_truncate(state, LARGEST_BOND)
        if rightwards:
            sites[i], sites[i + 1] = u, contract(values, vh)
            environments[i + 1] = self.grown(self.grow_left, environments[i], i)
        else:
            sites[i], sites[i + 1] = contract(u, values), vh
            environments[i + 1] = self.grown(self.grow_right, environments[i + 2], i + 1)
        return energy, products

    def sweep(self):
        """The last energy, the largest bond, and the products that each update took."""
        energies, products = zip(*[self.update(i, True) for i in range(SITES - 2)],
                                 *[self.update(i, False) for i in range(SITES - 2, 0, -1)])
        return energies[-1], max(site.shape()[0] for site in self.sites), products


# For each peer, its distribution and the settings of which the fastest counts.
PEERS = {"TeNPy": ("physics-tenpy", [lambda: TenpyChain(True), lambda: TenpyChain(False)]),
         "Cytnx": ("cytnx", [CytnxChain])}


def measure(chain):
    for _ in range(UNTIMED_SWEEPS):
        chain.sweep()
    seconds = []
    for _ in range(TIMED_SWEEPS):
        start, cpu_start = time.perf_counter(), time.process_time()
        energy, bond, products = chain.sweep()
        seconds.append(time.perf_counter() - start)
        if time.process_time() - cpu_start > LARGEST_LOAD * seconds[-1]:
            raise ValueError("it ran on more than one thread")
        if bond != LARGEST_BOND:
            raise ValueError(f"the largest bond is {bond}, not {LARGEST_BOND}")
        if list(products) != [PRODUCTS_A_BOND] * UPDATES_A_SWEEP:
            raise ValueError(f"a sweep took {sum(products)} products in {len(products)} updates, "
                             f"not {PRODUCTS_A_BOND} in each of {UPDATES_A_SWEEP}")
    if not abs(energy - GROUND_ENERGY) < LARGEST_ERROR:
        raise ValueError(f"the energy is {energy:.10f}, not {GROUND_ENERGY}")
    return statistics.median(seconds)


def main():
    if "sweep" not in sys.argv[1:]:
        return
    # A BLAS reads these when it is loaded.
    os.environ.update({f"{each}_NUM_THREADS": "1" for each in ("OMP", "OPENBLAS", "MKL")})
    os.environ["OMP_THREAD_LIMIT"] = "1"  # Cytnx takes every core despite OMP_NUM_THREADS
    os.environ["TENPY_OPTIMIZE"] = "3"  # skips the checks of arguments
    for peer, (distribution, settings) in PEERS.items():
        try:
            emit(fact=peer, value=importlib.metadata.version(distribution))
            with contextlib.redirect_stdout(sys.stderr):
                figures = {"seconds": {peer: min(measure(make()) for make in settings)}}
        except importlib.metadata.PackageNotFoundError:
            figures = {"missing": {peer: "it is not installed"}}
        except Exception as failure:  # the peers' errors share no narrower base
            figures = {"missing": {peer: describe(failure)}}
        emit(table="cpu_network", row="sweep", **figures)


if __name__ == "__main__":
    main()
